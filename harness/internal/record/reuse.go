package record

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// Inputs are all that the instruction clock's times of a unit depend on.
type Inputs struct {
	Recipe plan.Recipe // with the files that a commit's build made
	Image  string      // its digest
	QEMU   string
	Tool   string // slowsince's version
	Rule   int
	Agent  string // its digest
}

// Digest identifies the inputs on any host. It leaves out how the samples are
// judged and what else the matrix holds, since neither changes a sample.
func (in Inputs) Digest() string {
	r := &in.Recipe
	r.Image = r.Image.Portable()
	r.Layers = slices.Clone(r.Layers)
	for i, l := range r.Layers {
		r.Layers[i] = plan.NamedLayer{Name: l.Name, Layer: l.Portable()}
	}
	w := r.Workload
	w.Files = plan.Layer{Files: w.Files}.Portable().Files // which keeps a folder's times
	w.Only, w.Params, w.Size, w.Threshold, w.MemoryThreshold = nil, nil, "", 0, 0
	w.OutputMayDiffer = false
	r.Workload = w
	return plan.Digest(in)[:32]
}

// Reusable returns a unit's samples, marked as reused, and the invocations that
// took them. It returns none if a case failed, or any sample had other inputs.
func (r *Run) Reusable(u plan.Unit, digest string) (records []Record, from []Invocation) {
	for _, which := range []plan.Case{plan.Subject, plan.Control, plan.Checked} {
		cell := r.Cell(u.Cell(which))
		if cell.Failure != nil && which != plan.Checked {
			return nil, nil
		}
		for _, sample := range cell.Samples {
			took := func(i Invocation) bool { return i.ID == sample.Invocation }
			if !slices.ContainsFunc(from, took) {
				i := slices.IndexFunc(r.Invocations, took)
				if i < 0 || !slices.Contains(r.Invocations[i].Inputs, digest) {
					return nil, nil
				}
				from = append(from, r.Invocations[i])
			}
			sample.Reused = true
			records = append(records, Record{CellID: cell.CellID, Sample: &sample})
		}
	}
	return records, from
}
