// Package gate decides whether a run should fail a CI job. It is pure. It passes
// a run only on evidence: what was not measured, or not decided, is no pass.
package gate

import (
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// A Status is the gate's answer. Of several, the greatest counts.
type Status int

// The statuses.
const (
	Pass Status = iota
	Undecided
	Failed
	Slowdown
)

// A Result is the gate's answer, with what it needs beyond the verdicts to give its reasons.
type Result struct {
	Status Status
	Unused []Unused // the known entries that covered nothing
}

// Check holds a run's verdicts against the known steps. Against is nil without a baseline.
func Check(run *record.Run, judged verdict.Result, known []plan.Known, against *baseline.Result) Result {
	var res Result
	used := make([]bool, len(known))
	count := func(ruling Ruling) {
		res.Status = max(res.Status, ruling.Status)
		for _, i := range ruling.Entries {
			used[i] = true
		}
	}
	for _, step := range judged.Steps {
		count(OnStep(&run.Plan, known, step))
	}
	for _, drift := range judged.Drifts {
		count(OnDrift(&run.Plan, known, drift))
	}
	for i, k := range known {
		if !used[i] {
			res.Unused = append(res.Unused, Unused{k, fate(run, k)})
		}
	}
	if against != nil {
		for _, cell := range against.Cells {
			res.Status = max(res.Status, OnBaseline(cell))
		}
	}
	if !run.Complete || len(Missing(run)) > 0 || against != nil && len(against.Cells) == 0 {
		res.Status = max(res.Status, Undecided)
	}
	for _, cell := range judged.Cells {
		if cell.Status == verdict.Failed {
			res.Status = max(res.Status, Failed)
		}
	}
	return res
}

// OnBaseline rules on a cell against the baseline. A control is often too short
// to decide, and no run takes more samples for its sake, so it may stay open.
func OnBaseline(c baseline.Cell) Status {
	switch {
	case c.Change == verdict.Slower:
		return Slowdown
	case c.Change == verdict.Undecided && c.Case != plan.Control:
		return Undecided
	}
	return Pass
}

// Missing returns the subjects that a run set out to measure, and has no record of.
func Missing(run *record.Run) (missing []plan.CellID) {
	if run.Bisection != nil {
		return nil
	}
	for _, unit := range run.Plan.Units() {
		cell := run.Cell(unit.Cell(plan.Subject))
		if cell.Failure == nil && len(cell.Samples) == 0 && (run.Shard == nil || run.Shard.Holds(&run.Plan, unit.Release)) {
			missing = append(missing, cell.CellID)
		}
	}
	return missing
}
