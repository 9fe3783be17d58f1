// Package gate decides whether a run should fail a CI job. It is pure. It passes
// a run only on evidence: what was not measured, or not decided, is no pass.
package gate

import (
	"slices"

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

// MarshalText gives the status's name in the JSON.
func (s Status) MarshalText() ([]byte, error) {
	return []byte([]string{"pass", "undecided", "failed", "regression"}[s]), nil
}

// A Gap is a way for a run to hold no evidence.
type Gap string

// The gaps.
const (
	NoPairs    Gap = "no-pairs"         // and there is no baseline
	OnlyEnds   Gap = "only-ends"        // of a bisection, with releases between them
	NoBaseline Gap = "nothing-compared" // there is a baseline, but none of its cells was of use
)

// A Result is the gate's answer, with what it needs beyond the verdicts to give its reasons.
type Result struct {
	Status     Status
	NoEvidence Gap           // set if the run would otherwise pass
	Tripped    []plan.Metric // those that have a regression
	Unused     []Unused      // the known entries that covered nothing
}

// Check holds a run's verdicts against its known steps. Against is nil without a baseline.
func Check(run *record.Run, judged verdict.Result, against *baseline.Result) Result {
	p, used := &run.Plan, make([]bool, len(run.Plan.Known))
	res := Result{Status: completeness(run, judged.Cells)}
	count := func(m plan.Metric, ruling Ruling) {
		res.Status = max(res.Status, ruling.Status)
		if ruling.Status == Slowdown && !slices.Contains(res.Tripped, m) {
			res.Tripped = append(res.Tripped, m)
		}
		for _, i := range ruling.Entries {
			used[i] = true
		}
	}
	for _, step := range judged.AllSteps() {
		count(step.Metric, OnStep(p, step))
	}
	for _, drift := range judged.Drifts {
		count(drift.Metric, OnDrift(p, drift))
	}
	if against != nil {
		for _, cell := range against.Cells {
			count(cell.Metric, Ruling{Status: OnBaseline(cell)})
		}
	}
	if gap := noEvidence(run, judged.Pairs(), against); res.Status == Pass && gap != "" {
		res.Status, res.NoEvidence = Undecided, gap
	}
	for i, k := range p.Known {
		if !used[i] {
			res.Unused = append(res.Unused, Unused{k, whyUnused(run, k)})
		}
	}
	return res
}

func completeness(run *record.Run, cells []verdict.Cell) Status {
	switch {
	case slices.ContainsFunc(cells, func(c verdict.Cell) bool { return c.Status == verdict.Failed }):
		return Failed
	case !run.Complete || len(Missing(run)) > 0 || len(WithoutMemory(&run.Plan, cells)) > 0:
		return Undecided
	}
	return Pass
}

func noEvidence(run *record.Run, steps []verdict.Step, against *baseline.Result) Gap {
	switch {
	case run.Bisection != nil && len(steps) == 1 && len(steps[0].Skipped) > 0:
		return OnlyEnds
	case against != nil && len(against.Cells) == 0:
		return NoBaseline
	case against == nil && len(steps) == 0:
		return NoPairs
	}
	return ""
}

func onChange(c verdict.Change, advisory bool) Status {
	if advisory {
		return Pass
	}
	return map[verdict.Change]Status{verdict.Slower: Slowdown, verdict.Undecided: Undecided}[c]
}

// OnBaseline rules on a cell against the baseline. A control is often too short
// to decide, and no run takes more samples for its sake, so it may stay open.
func OnBaseline(c baseline.Cell) Status {
	return onChange(c.Change, c.Advisory || c.Case == plan.Control && c.Change == verdict.Undecided)
}

// WithoutMemory returns the subjects that have a memory_threshold and a time, but no peak
// memory. FreeBSD looks at memory only at each timer tick, which a brief command can miss.
func WithoutMemory(p *plan.Plan, cells []verdict.Cell) (ids []plan.CellID) {
	for _, c := range cells {
		if c.Case == plan.Subject && c.Status == verdict.OK && c.MaxRSS == nil &&
			p.Workload(c.Workload).MemoryThreshold > 0 {
			ids = append(ids, c.CellID)
		}
	}
	return ids
}

// Missing returns the subjects that a run set out to measure, and has no record of.
func Missing(run *record.Run) (missing []plan.CellID) {
	if run.Bisection != nil {
		return nil
	}
	for _, unit := range run.Plan.Units() {
		cell := run.Cell(unit.Cell(plan.Subject))
		if cell.Failure == nil && len(cell.Samples) == 0 &&
			(run.Shard == nil || run.Shard.Holds(&run.Plan, unit.Release)) {
			missing = append(missing, cell.CellID)
		}
	}
	return missing
}
