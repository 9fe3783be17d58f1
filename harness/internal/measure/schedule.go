package measure

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A request asks for more samples of a unit.
type request struct {
	unit  plan.Unit
	setup int
	count int
}

func (r request) key() string { return fmt.Sprint(r.unit.Key(), r.setup) }

// toNextLook returns how many samples lead from have to the next look, or 0 at
// the end of the budget.
func toNextLook(budget plan.Samples, have int) int {
	for _, look := range verdict.Looks(budget) {
		if look > have {
			return look - have
		}
	}
	return 0
}

// exhausted reports whether another sample of a cell would tell nothing: it has
// failed, or has run into the time limit on a clock that would do so again.
func exhausted(clock plan.Clock, c record.Cell) bool {
	return c.Failure != nil || clock.Repeatable() && len(c.Samples) > 0 && verdict.TimedOut(c.Samples)
}

// pairRequests returns what it takes to look at an open pair once more.
func pairRequests(p *plan.Plan, a, b plan.Unit, x, y []record.Sample) []request {
	if p.Clock.Repeatable() {
		return []request{{unit: a, count: toNextLook(p.Samples, len(x))}, {unit: b, count: toNextLook(p.Samples, len(y))}}
	}
	shared, _ := verdict.SideBySide(x, y)
	count := min(toNextLook(p.Samples, len(shared)), p.Samples.Max-max(len(x), len(y)))
	return []request{{unit: a, count: count}, {unit: b, count: count}}
}

// next returns the samples to take before the verdicts are tried again: the
// least that the budget asks of every unit, and after that more for open pairs.
func next(run *record.Run, units []plan.Unit) []request {
	p := &run.Plan
	wanted := map[string]int{}
	want := func(requests ...request) {
		for _, o := range requests {
			if !exhausted(p.Clock, run.Cell(o.unit.Cell(plan.Subject))) && o.count > wanted[o.unit.Key()] {
				wanted[o.unit.Key()] = o.count
			}
		}
	}
	samples := func(u plan.Unit) []record.Sample { return run.Cell(u.Cell(plan.Subject)).Samples }

	for _, u := range units {
		for _, c := range p.Workload(u.Workload).Cases() {
			if cell := run.Cell(u.Cell(c)); !exhausted(p.Clock, cell) && p.Samples.Min-len(cell.Samples) > wanted[u.Key()] {
				wanted[u.Key()] = p.Samples.Min - len(cell.Samples)
			}
		}
	}
	if len(wanted) == 0 {
		for _, pair := range openPairs(run) {
			want(pairRequests(p, pair[0], pair[1], samples(pair[0]), samples(pair[1]))...)
		}
		// Counted instructions will also be compared with other shards and nights.
		for _, u := range units {
			if x := samples(u); p.Clock.Repeatable() && len(x) > 0 && !verdict.RuleFor(&run.Manifest, u.Workload).Precise(x) {
				want(request{unit: u, count: toNextLook(p.Samples, len(x))})
			}
		}
	}
	var requests []request
	for _, u := range units {
		if count := wanted[u.Key()]; count > 0 {
			requests = append(requests, request{unit: u, count: count})
		}
	}
	return requests
}

// openPairs returns the pairs whose verdict more samples could settle.
func openPairs(run *record.Run) [][2]plan.Unit {
	whole := *run
	whole.Shard = nil // a shard can judge the pairs within it
	result := verdict.Judge(&whole)
	var pairs [][2]plan.Unit
	for _, s := range slices.Concat(result.Steps, result.Drifts) {
		if needsMore(s.Doubt) {
			pairs = append(pairs, [2]plan.Unit{s.On(s.From), s.On(s.To)})
		}
	}
	for _, e := range result.Effects {
		if needsMore(e.Doubt) {
			pairs = append(pairs, [2]plan.Unit{plan.Series{Workload: e.Workload, Params: e.Params}.On(e.Release), e.Unit})
		}
	}
	return pairs
}

// needsMore includes a pair that has yet to be measured side by side.
func needsMore(d verdict.Doubt) bool {
	return d.Open() || d == verdict.Apart || d == verdict.OtherMachine
}

// A pairSchedule is the schedule for one pair of a bisection.
type pairSchedule struct {
	units [2]plan.Unit
	skip  [2]int // earlier samples that do not count
}

func newPairSchedule(run *record.Run, from, to plan.Unit, _ plan.Metric, afresh bool) pairSchedule {
	d := pairSchedule{units: [2]plan.Unit{from, to}}
	for i, u := range d.units {
		if afresh {
			d.skip[i] = len(run.Cell(u.Cell(plan.Subject)).Samples)
		}
	}
	return d
}

// next returns the verdict so far, and the samples to take if it is still open.
// There is neither if one side has failed.
func (d pairSchedule) next(run *record.Run) (c verdict.Comparison, requests []request) {
	p := &run.Plan
	var cells [2]record.Cell
	for i, u := range d.units {
		if cells[i] = run.Cell(u.Cell(plan.Subject)); cells[i].Failure != nil {
			return c, nil
		}
		cells[i].Samples = cells[i].Samples[d.skip[i]:]
	}
	x, y := cells[0].Samples, cells[1].Samples
	if !p.Clock.Repeatable() { // an end takes part in many pairs, and has a budget in each
		x, y = verdict.SideBySide(x, y)
	}
	looked := len(x) > 0 && len(y) > 0
	if looked {
		if c = verdict.RuleFor(&run.Manifest, d.units[0].Workload).Compare(x, y); !c.Doubt.Open() {
			return c, nil
		}
	}
	for i, o := range pairRequests(p, d.units[0], d.units[1], x, y) {
		waits := !looked && p.Clock.Repeatable() && len(cells[i].Samples) > 0 // for the other's first samples
		if o.count > 0 && !waits && !exhausted(p.Clock, cells[i]) {
			requests = append(requests, o)
		}
	}
	return c, requests
}
