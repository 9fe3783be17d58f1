package measure

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// exhausted reports whether another sample of a cell would tell nothing: it has
// failed, or has run into the time limit on a clock that would do so again.
func exhausted(counted bool, c record.Cell) bool {
	return c.Failure != nil || counted && len(c.Samples) > 0 && verdict.TimedOut(c.Samples)
}

// A phase of a schedule passes what it wants of each unit to want. Of several wishes for one unit the largest counts.
type phase func(run *record.Run, units []plan.Unit, want func(...request))

// firstPhases give every cell its own samples, whatever its pairs need.
var firstPhases = []phase{wantLeast, wantBrief, wantConfirmed}

// largestWishes returns the samples to take before the verdicts are tried again: those of the first phase that
// wants any.
func largestWishes(run *record.Run, units []plan.Unit, phases ...phase) []request {
	for _, phase := range phases {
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
		s := newSide(run, u, plan.Time)
		for _, c := range run.Plan.Workload(u.Workload).Cases() {
			if cell := run.Cell(u.Cell(c)); !exhausted(s.counted, cell) {
				want(s.spread(s.budget.Min - len(cell.Samples))...)
			}
		}
	}
}

func wantBrief(run *record.Run, units []plan.Unit, want func(...request)) {
	for _, u := range units {
		want(newSide(run, u, plan.Time).forBrief()...)
	}
}

// wantConfirmed makes each counted cell fit to be one side of a step. Its steps against
// another shard, a baseline or a later night show only when it can take no more samples.
func wantConfirmed(run *record.Run, units []plan.Unit, want func(...request)) {
	for _, u := range units {
		switch s := newSide(run, u, plan.Time); {
		case !s.counted || len(s.samples) == 0:
		case len(s.forConfirmation()) > 0:
			want(s.forConfirmation()...)
		case verdict.Imprecise(s.cell):
			want(s.forNextLook()...)
		}
	}
}

// A judgedPair is a step, a drift or an effect as it stands.
type judgedPair struct {
	units  [2]plan.Unit
	metric plan.Metric
	verdict.Comparison
}

// judgedPairs returns the pairs that are worth samples. One in an advisory metric is only if it looks like a step.
func judgedPairs(run *record.Run) (pairs []judgedPair) {
	whole := *run
	whole.Shard = nil // a shard can judge the pairs within it
	result := verdict.Judge(&whole)
	for _, s := range slices.Concat(result.AllSteps(), result.Drifts) {
		if !s.Advisory || s.Doubt == verdict.Unconfirmed {
			pairs = append(pairs, judgedPair{[2]plan.Unit{s.On(s.From), s.On(s.To)}, s.Metric, s.Comparison})
		}
	}
	for _, e := range result.Effects {
		pairs = append(pairs, judgedPair{[2]plan.Unit{e.Stock(), e.Unit}, plan.Time, e.Comparison})
	}
	return pairs
}

func wantOpen(run *record.Run, _ []plan.Unit, want func(...request)) {
	for _, p := range judgedPairs(run) {
		if p.Change == verdict.Undecided {
			a, b := newSide(run, p.units[0], p.metric), newSide(run, p.units[1], p.metric)
			for _, requests := range forPair(a, b, p.Count().Doubt) {
				want(requests...)
			}
		}
	}
}

// forPair returns, for each side, what it takes to look at a pair once more.
func forPair(a, b side, doubt verdict.Doubt) [2][]request {
	apart := doubt == verdict.Apart || doubt == verdict.OtherMachine // they have yet to be measured side by side
	switch {
	case !doubt.Open() && !apart:
		return [2][]request{}
	case !a.counted:
		count := min(mostOfOneProcess, a.room(), b.room()) // a process of one sample would give a poor figure
		return [2][]request{a.spread(count), b.spread(count)}
	case doubt == verdict.Unconfirmed:
		return [2][]request{a.forConfirmation(), b.forConfirmation()}
	case doubt == verdict.Uneven: // a new set-up would start the cycle of calls again
		more := func(s side) []request { return s.fromFirstSetup(s.firstShare() - len(s.samples)) }
		return [2][]request{more(a), more(b)}
	}
	return [2][]request{a.forNextLook(), b.forNextLook()}
}
