// Package baseline compares the cells of a run with the same cells of an earlier
// run, by the rule that compares releases. It is pure.
package baseline

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Result is a run against its baseline. Its JSON is public.
type Result struct {
	Dir     string  `json:"dir"`
	QEMU    *Change `json:"qemu,omitempty"`
	Cells   []Cell  `json:"cells"`
	Skipped []Skip  `json:"not_compared"`
}

// A Cell is the verdict on one figure of a cell. Its ratio is the run over the baseline.
type Cell struct {
	plan.CellID
	Metric   plan.Metric `json:"metric"`
	Advisory bool        `json:"-"` // as its Metric is
	verdict.Comparison
	Before  verdict.Cell `json:"before"`
	After   verdict.Cell `json:"after"`
	Changes Changes      `json:"changed"`
	// Cautions are what could mislead, and Warnings the same as a report words it.
	Cautions []verdict.Remark `json:"-"`
	Warnings []string         `json:"warnings,omitempty"` // of a time that moved
}

// A Skip is a cell that was measured, but not compared.
type Skip struct {
	plan.CellID
	Reason Reason  `json:"reason"`
	CPU    *Change `json:"cpu,omitempty"`
}

// A Reason is why a cell was not compared.
type Reason string

// The reasons.
const (
	NoTiming    Reason = "no-timing" // the baseline lacks the cell, or it failed there
	OtherCPU    Reason = "other-cpu"
	SameSamples Reason = "same-samples" // the baseline is the run itself, or a copy
)

// Compare holds the cells of run against old, in each metric that both have.
func Compare(old, run *record.Run, cells []verdict.Cell) (*Result, error) {
	if err := usable(old, run); err != nil {
		return nil, err
	}
	res := &Result{Dir: old.Dir, QEMU: otherQEMU(&old.Manifest, &run.Manifest), Cells: []Cell{}, Skipped: []Skip{}}
	for _, after := range cells {
		id := after.CellID
		switch cpu := OtherCPUModel(&old.Manifest, &run.Manifest, id.Unit); {
		case after.Status == verdict.Failed:
		case !verdict.Measured(old.Cell(id)):
			res.Skipped = append(res.Skipped, Skip{id, NoTiming, nil})
		case cpu != nil:
			res.Skipped = append(res.Skipped, Skip{id, OtherCPU, cpu})
		case sameSamples(old, run, id):
			res.Skipped = append(res.Skipped, Skip{id, SameSamples, nil})
		default:
			res.compare(old.Cell(id), run.Cell(id), after)
		}
	}
	return res, nil
}

func (r *Result) compare(a, b record.Cell, after verdict.Cell) {
	before, _ := verdict.Summarize(a)
	changes := Changed(a.Manifest, b.Manifest, b.Unit)
	for _, m := range verdict.Metrics(b) {
		if !m.Between(a, b) {
			continue
		}
		c := Cell{CellID: after.CellID, Metric: m.Name, Advisory: m.Advisory, Comparison: verdict.Compare(a, b, m),
			Before: before, After: after, Changes: changes}
		if m.Name == plan.Time && c.Change.Moved() && !c.AtLeast {
			c.Cautions = verdict.WorkWarnings(c.Comparison, a, b)
		}
		r.Cells = append(r.Cells, c)
	}
}

// Compared returns the number of cells that were compared.
func (r *Result) Compared() int {
	return len(seq.Distinct(seq.Map(r.Cells, Cell.Key)))
}

// sameSamples reports whether two runs hold one measurement of a cell. A later run
// that reused it is still evidence, since it found all the cell's inputs unchanged.
func sameSamples(old, run *record.Run, id plan.CellID) bool {
	a, b := old.Cell(id).Samples[0], run.Cell(id).Samples[0]
	later := b.Reused && len(run.Invocations) > 0 &&
		!slices.ContainsFunc(old.Invocations, func(i record.Invocation) bool { return i.ID == run.Invocations[0].ID })
	return a.Invocation == b.Invocation && a.Real == b.Real && a.MaxRSS == b.MaxRSS && !later
}

// usable refuses a baseline that timed something else. Releases may differ in
// anything but their names: to catch what that does is the point.
func usable(old, run *record.Run) error {
	if err := Comparable(old, run); err != nil {
		return err
	}
	for _, w := range run.Plan.Workloads {
		if was := old.Plan.Workload(w.Name); was != nil && !SameWork(*was, w) {
			return fmt.Errorf("workload %q differs between the baseline %s and %s, so their times cannot be compared",
				w.Name, old.Dir, run.Dir)
		}
	}
	planned := map[string]bool{}
	for _, unit := range old.Plan.Units() {
		planned[unit.Key()] = true
	}
	if !slices.ContainsFunc(run.Plan.Units(), func(u plan.Unit) bool { return planned[u.Key()] }) {
		return fmt.Errorf("the baseline %s and %s have no workload on a release of the same name in common",
			old.Dir, run.Dir)
	}
	return nil
}
