package profile

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

// worthNaming is the share of a step from which unnamed code could reach the answer, and so is worth a download.
const worthNaming = 0.2

// Suite returns the guest's release of Debian, such as "bookworm", or "" for any other system.
func (p *Profile) Suite() string { return p.suite }

// WantedSymbols returns the build ids of the stripped files of packages whose unnamed code holds much of a
// difference. A package's files go together, since code moves between them.
func (p *Profile) WantedSymbols(d *evidence.Profile) (ids []string) {
	for _, f := range p.files {
		blamed := func(row evidence.Share) bool {
			return row.Name == "" && math.Abs(row.Extra) >= worthNaming*d.Step() &&
				(row.Package == f.pkg || stem(row.File) == f.key())
		}
		if !f.Full && f.BuildID != "" && f.pkg != "" && slices.ContainsFunc(d.Functions.Rows, blamed) {
			ids = append(ids, f.BuildID)
		}
	}
	return ids
}

// AddSymbols names more of the code, from debug files by their build ids.
func (p *Profile) AddSymbols(tables map[string]*symbols.Table) {
	for _, f := range p.files {
		if debug := tables[f.BuildID]; debug != nil {
			f.Extend(debug)
		}
	}
	for _, s := range p.samples {
		for _, at := range s.stack {
			if tables[at.file.BuildID] != nil {
				at.symbol = at.file.Find(at.address)
			}
		}
	}
}
