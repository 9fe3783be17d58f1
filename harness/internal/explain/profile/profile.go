// Package profile samples a whole guest while a command runs, names the code
// that it finds there, and compares two such profiles. Its calls of the command
// are no timings: the samples are scaled to the time that a run measured.
package profile

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Guest is set up and warmed up, as a *provision.Guest is.
type Guest interface {
	perf.Reader
	Record(context.Context, plan.Case, perf.Options) (*perf.Recording, error)
	Watch(context.Context, plan.Case, func(*qemu.VM, <-chan struct{})) error
	Stream(ctx context.Context, script string, limit time.Duration, stdout io.Writer) error
}

// Unavailable is why a guest that is otherwise sound gives no profile.
type Unavailable = perf.Unavailable

// A Request says what to profile.
type Request struct {
	Case    plan.Case
	Seconds float64 // what one call was measured to take
	CPUTime bool    // Seconds leave waiting out
	Engine  plan.Engine
	OS      string       // image.OSLinux or image.OSFreeBSD
	Cache   *cache.Cache // keeps kernels' symbols
}

// A Profile is where one call of a command spends its time.
type Profile struct {
	sampling evidence.Sampling
	ticked   bool // as evidence.Profile has it
	seconds  float64
	// drift is the share by which a function's time may be off, however many the samples.
	drift float64
	// clumped is set if the samples vary more than independent ones would.
	clumped bool
	count   int      // of all samples, idle ones too
	samples []sample // the busy ones
	files   []*file
	suite   string
}

type sample struct {
	seconds float64
	process string
	stack   []*place // the sampled instruction first
}

// A place is an instruction.
type place struct {
	file    *file
	offset  uint64
	address uint64          // in the file's table
	symbol  *symbols.Symbol // nil if it has no name
	// inlined are the calls that the compiler has merged into symbol here, the innermost first.
	inlined []*place
}

// A file holds code.
type file struct {
	path  string
	inode uint64 // 0 if it is not known
	pkg   string
	symbols.Table
	stem string // once key has been called
}

// Take profiles a case. An error is a *record.Failure, an *Unavailable, or the host's.
func Take(ctx context.Context, g Guest, r Request) (*Profile, error) {
	take := takeInside
	if r.OS == image.OSFreeBSD {
		take = takeOutside
	}
	p, err := take(ctx, g, r)
	if err != nil {
		return nil, err
	} else if p.count == 0 {
		return nil, &Unavailable{Err: errors.New("the command ended before the first sample")}
	}
	return p, nil
}

// NamesUserCode reports whether a third of the time lies in or under a named function outside the kernel.
// With less, no comparison could find such a caller.
func (p *Profile) NamesUserCode() bool {
	named := 0.0
	for _, s := range p.samples {
		if slices.ContainsFunc(s.stack, func(at *place) bool { return at.symbol != nil && at.file.onDisk() }) {
			named += s.seconds
		}
	}
	return named > ofStep*p.busy()
}

// ScaleTo makes the profile stand for so many seconds of the same work.
func (p *Profile) ScaleTo(seconds float64) {
	p.scale(seconds / p.seconds)
	p.seconds = seconds
}

// scale multiplies the time that each sample stands for.
func (p *Profile) scale(factor float64) {
	for i := range p.samples {
		p.samples[i].seconds *= factor
	}
}

func (p *Profile) busy() float64 {
	return seq.Sum(p.samples, func(s sample) float64 { return s.seconds })
}

// name finds the place's function, given its address in the file's table.
func (p *place) name(address uint64, isReturn bool) {
	if isReturn { // a call that never returns can be a function's last instruction
		address--
	}
	p.address, p.symbol = address, p.file.Find(address)
	for _, call := range p.file.Inlined(address) {
		p.inlined = append(p.inlined, &place{file: p.file, offset: p.offset, address: address, symbol: call})
	}
}

func (f *file) onDisk() bool { return strings.HasPrefix(f.path, "/") }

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
