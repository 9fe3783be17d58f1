package measure

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// exhausted reports whether another sample of a cell would tell nothing: it has
// failed, or has run into the time limit on a clock that would do so again.
func exhausted(clock plan.Clock, c record.Cell) bool {
	return c.Failure != nil || clock.Repeatable() && len(c.Samples) > 0 && verdict.TimedOut(c.Samples)
}

// next returns the samples to take before the verdicts are tried again. First
// comes the least that the budget asks of every unit, then more of brief
// commands, and then more for the pairs that are still open.
func next(run *record.Run, units []plan.Unit) []request {
	for _, phase := range []func(*record.Run, []plan.Unit, func(...request)){wantLeast, wantBrief, wantOpen} {
		wanted := map[string][]request{}
		phase(run, units, func(requests ...request) {
			if total(requests) > 0 && total(requests) > total(wanted[requests[0].unit.Key()]) {
				wanted[requests[0].unit.Key()] = requests
			}
		})
		var requests []request
		for _, u := range units {
			requests = append(requests, wanted[u.Key()]...)
		}
		if len(requests) > 0 {
			return requests
		}
	}
	return nil
}

func wantLeast(run *record.Run, units []plan.Unit, want func(...request)) {
	for _, u := range units {
		for _, c := range run.Plan.Workload(u.Workload).Cases() {
			if cell := run.Cell(u.Cell(c)); !exhausted(run.Plan.Clock, cell) && len(cell.Samples) < run.Plan.Samples.Min {
				want(newSide(run, u, plan.Time, 0).spread(run.Plan.Samples.Min - len(cell.Samples))...)
			}
		}
	}
}

func wantBrief(run *record.Run, units []plan.Unit, want func(...request)) {
	for _, u := range units {
		want(newSide(run, u, plan.Time, 0).forBrief()...)
	}
}

func wantOpen(run *record.Run, units []plan.Unit, want func(...request)) {
	whole := *run
	whole.Shard = nil // a shard can judge the pairs within it
	result := verdict.Judge(&whole)
	pair := func(from, to plan.Unit, metric plan.Metric, doubt verdict.Doubt) {
		for _, requests := range forPair(newSide(run, from, metric, 0), newSide(run, to, metric, 0), doubt) {
			want(requests...)
		}
	}
	for _, s := range slices.Concat(result.Steps, result.Drifts) {
		pair(s.On(s.From), s.On(s.To), plan.Time, s.Doubt)
		// Outputs may differ, and raise a warning, only because each set-up made other data.
		if len(s.Warnings) > 0 {
			want(newSide(run, s.On(s.From), plan.Time, 0).forSetups(2)...)
			want(newSide(run, s.On(s.To), plan.Time, 0).forSetups(2)...)
		}
	}
	for _, s := range result.MemorySteps {
		if s.Doubt == verdict.Unconfirmed || run.Plan.Workload(s.Workload).MemoryThreshold > 0 {
			pair(s.On(s.From), s.On(s.To), plan.Memory, s.Doubt)
		}
	}
	for _, e := range result.Effects {
		pair(plan.Series{Workload: e.Workload, Params: e.Params}.On(e.Release), e.Unit, plan.Time, e.Doubt)
	}
	if !run.Plan.Clock.Repeatable() {
		return
	}
	// Counted instructions will also be compared with other shards and nights.
	for _, u := range units {
		switch s := newSide(run, u, plan.Time, 0); {
		case len(s.samples) == 0:
		case !s.rule.Precise(s.samples):
			want(s.forNextLook()...)
		case comparedElsewhere(run, u):
			want(s.forConfirmation()...)
		}
	}
}

// comparedElsewhere reports whether a unit's steps will show only when no more
// samples can be taken: against another shard, or if it has no neighbour, another night.
func comparedElsewhere(run *record.Run, u plan.Unit) bool {
	line := run.Plan.Line(u.Series)
	if run.Shard == nil {
		return len(line) == 1 && u.Variant == ""
	}
	i := slices.Index(line, u.Release)
	return slices.ContainsFunc(line[max(i-1, 0):min(i+2, len(line))], func(name string) bool { return !run.Shard.Holds(&run.Plan, name) })
}

// forPair returns, for each side, what it takes to look at a pair once more.
func forPair(a, b side, doubt verdict.Doubt) [2][]request {
	switch {
	case !doubt.Open() && doubt != verdict.Apart && doubt != verdict.OtherMachine: // those two have yet to be measured side by side
		return [2][]request{}
	case !a.rule.Clock.Repeatable():
		shared, _ := verdict.SideBySide(a.samples, b.samples)
		count := min(toNextLook(a.budget, len(shared)), a.room(), b.room())
		if doubt == verdict.Unconfirmed {
			count = min(count, 1)
		}
		return [2][]request{a.spread(count), b.spread(count)}
	case doubt == verdict.Unconfirmed:
		return [2][]request{a.forConfirmation(), b.forConfirmation()}
	case doubt == verdict.Uneven: // a new set-up would start the cycle of calls again
		return [2][]request{a.fromFirstSetup(a.firstShare() - len(a.samples)), b.fromFirstSetup(b.firstShare() - len(b.samples))}
	}
	return [2][]request{a.forNextLook(), b.forNextLook()}
}

// A pairSchedule is the schedule for one pair of a bisection.
type pairSchedule struct {
	units   [2]plan.Unit
	metric  plan.Metric
	confirm bool
	skip    [2]int // earlier samples that do not count
}

func newPairSchedule(run *record.Run, from, to plan.Unit, metric plan.Metric, confirm bool) pairSchedule {
	p := pairSchedule{units: [2]plan.Unit{from, to}, metric: metric, confirm: confirm}
	for i, u := range p.units {
		if confirm {
			p.skip[i] = len(run.Cell(u.Cell(plan.Subject)).Samples)
		}
	}
	return p
}

// next returns the verdict so far, and the samples to take if it is still open.
// There is neither if one side has failed.
func (p pairSchedule) next(run *record.Run) (c verdict.Comparison, requests []request) {
	a, b := newSide(run, p.units[0], p.metric, p.skip[0]), newSide(run, p.units[1], p.metric, p.skip[1])
	if a.cell.Failure != nil || b.cell.Failure != nil {
		return c, nil
	}
	if !run.Plan.Clock.Repeatable() { // an end takes part in many pairs, and has a budget in each
		a.samples, b.samples = verdict.SideBySide(a.samples, b.samples)
	}
	for _, s := range []side{a, b} {
		if p.confirm && run.Plan.Clock.Repeatable() {
			requests = append(requests, s.forConfirmation()...)
		}
	}
	if len(requests) == 0 {
		requests = slices.Concat(a.spread(a.budget.Min-len(a.samples)), b.spread(b.budget.Min-len(b.samples)))
	}
	if len(requests) == 0 && !p.confirm && !p.endsAreEven(run) {
		requests = slices.Concat(a.forBrief(), b.forBrief())
	}
	if len(requests) > 0 {
		return c, requests
	}
	rule := a.rule
	if !p.confirm {
		rule.Confirm = 0
	}
	c = rule.Compare(a.samples, b.samples)
	if !c.Doubt.Open() {
		return c, nil
	}
	more := forPair(a, b, c.Doubt)
	return c, slices.Concat(more[0], more[1])
}

// endsAreEven reports whether many calls on both ends of the search all cost the
// same. Then few will do for the releases in between.
func (p pairSchedule) endsAreEven(run *record.Run) bool {
	for _, release := range []string{run.Bisection.First, run.Bisection.Last} {
		s := newSide(run, p.units[0].On(release), plan.Time, 0)
		if len(s.samples) == 0 || len(s.forBrief()) > 0 || !s.even() {
			return false
		}
	}
	return true
}
