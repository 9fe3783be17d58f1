// Package baseline compares the cells of a run with the same cells of an earlier
// run, by the rule that compares releases. It is pure.
package baseline

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Result is a run against its baseline. Its JSON is public.
type Result struct {
	Dir     string  `json:"dir"`
	QEMU    *Change `json:"qemu,omitempty"`
	Cells   []Cell  `json:"cells"`
	Skipped []Skip  `json:"not_compared"`
}

// A Cell is the verdict on one cell. Its ratio is the run over the baseline.
type Cell struct {
	plan.CellID
	verdict.Comparison
	Changes Changes `json:"changed"`
}

// A Skip is a cell that was measured, but not compared.
type Skip struct {
	plan.CellID
	Reason Reason `json:"reason"`
}

// A Reason is why a cell was not compared.
type Reason string

// NoTiming means that the baseline lacks the cell, or that it failed there.
const NoTiming Reason = "no-timing"

// Compare holds the cells of run against old.
func Compare(old, run *record.Run, cells []verdict.Cell) (*Result, error) {
	if err := usable(old, run); err != nil {
		return nil, err
	}
	res := &Result{Dir: old.Dir, QEMU: otherQEMU(old, run), Cells: []Cell{}, Skipped: []Skip{}}
	for _, cell := range cells {
		switch id := cell.CellID; {
		case cell.Status == verdict.Failed:
		case !verdict.Measured(old.Cell(id)):
			res.Skipped = append(res.Skipped, Skip{id, NoTiming})
		default:
			rule := verdict.BetweenRuns(run, id.Workload, len(cells))
			res.Cells = append(res.Cells, Cell{id, rule.Across(old, id, run, id), Changed(old, run, id.Unit)})
		}
	}
	return res, nil
}

// usable refuses a baseline that timed something else. Releases may differ in
// anything but their names: to catch what that does is the point.
func usable(old, run *record.Run) error {
	if err := Comparable(old, run); err != nil {
		return err
	}
	for _, w := range run.Plan.Workloads {
		if was := old.Plan.Workload(w.Name); was != nil && !SameWork(*was, w) {
			return fmt.Errorf("workload %q differs between the baseline %s and %s, so their times cannot be compared", w.Name, old.Dir, run.Dir)
		}
	}
	planned := map[string]bool{}
	for _, unit := range old.Plan.Units() {
		planned[unit.Key()] = true
	}
	if !slices.ContainsFunc(run.Plan.Units(), func(u plan.Unit) bool { return planned[u.Key()] }) {
		return fmt.Errorf("the baseline %s and %s have no workload on a release of the same name in common", old.Dir, run.Dir)
	}
	return nil
}
