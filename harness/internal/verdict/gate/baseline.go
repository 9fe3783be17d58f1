package gate

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// against compares each cell with the same cell of an earlier run.
func (r *Result) against(baseline, run *record.Run, cells []verdict.Cell) error {
	if err := usable(baseline, run); err != nil {
		return err
	}
	if versions := history.OtherQEMU(baseline, run); versions != "" {
		r.warn(fmt.Sprintf("Warning: the baseline ran on another QEMU (%s), which can move times by itself.", versions))
	}
	var lacking, controls []string
	var doubts []verdict.Doubt
	doubted := map[verdict.Doubt][]string{}
	compared := 0
	for _, cell := range cells {
		id := cell.CellID
		if cell.Status == verdict.Failed {
			continue
		}
		if !verdict.Measured(baseline.Cell(id)) {
			lacking = append(lacking, phrase.Cell(id))
			continue
		}
		compared++
		c := history.Rule(run, id.Workload, len(cells)).Across(baseline, id, run, id)
		text := fmt.Sprintf("%s: against the baseline, %s is %s.", phrase.Row(id), id.Release, phrase.Verdict(c))
		switch c.Change {
		case verdict.Slower:
			r.add(Slowdown, text, history.Changes(baseline, run, id.Unit)...)
		case verdict.Faster:
			r.add(Pass, text, history.Changes(baseline, run, id.Unit)...)
		case verdict.Undecided:
			// A control is often too short to decide, and no run takes more samples for its sake.
			if id.Case == plan.Control {
				controls = append(controls, id.Series.Label()+" on "+id.Release)
				continue
			}
			if doubted[c.Doubt] == nil {
				doubts = append(doubts, c.Doubt)
			}
			doubted[c.Doubt] = append(doubted[c.Doubt], phrase.Cell(id))
		}
	}
	for _, doubt := range doubts {
		r.add(Undecided, "Undecided against the baseline: "+phrase.List(doubted[doubt])+".", phrase.Sentence(phrase.Advice(doubt)))
	}
	if len(controls) > 0 {
		r.warn("Left open, which does not hold up the gate: whether the control moved for " + phrase.List(controls) + ".")
	}
	if len(lacking) > 0 {
		r.warn("The baseline has no timing for " + phrase.List(lacking) + ".")
	}
	outcome := Pass
	if compared == 0 {
		outcome = Undecided
	}
	r.add(outcome, fmt.Sprintf("Compared %s with the baseline %s.", phrase.Count(compared, "cell"), baseline.Dir))
	return nil
}

// usable refuses a baseline that timed something else. Releases may differ in
// anything but their names: to catch what that does is the point.
func usable(baseline, run *record.Run) error {
	if err := history.Comparable(baseline, run); err != nil {
		return err
	}
	for _, w := range run.Plan.Workloads {
		if old := baseline.Plan.Workload(w.Name); old != nil && !history.SameWork(*old, w) {
			return fmt.Errorf("workload %q differs between the baseline %s and %s, so their times cannot be compared", w.Name, baseline.Dir, run.Dir)
		}
	}
	planned := map[string]bool{}
	for _, unit := range baseline.Plan.Units() {
		planned[unit.Key()] = true
	}
	if !slices.ContainsFunc(run.Plan.Units(), func(u plan.Unit) bool { return planned[u.Key()] }) {
		return fmt.Errorf("the baseline %s and %s have no workload on a release of the same name in common", baseline.Dir, run.Dir)
	}
	return nil
}
