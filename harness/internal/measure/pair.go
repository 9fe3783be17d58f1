package measure

import (
	"context"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Compare measures two units until their pair is decided or the budget is spent.
// Without confirm the verdict is good enough to steer a search. With it, no
// earlier sample counts, and the verdict is fit to be reported.
func (s *Sampler) Compare(ctx context.Context, from, to plan.Unit, metric plan.Metric, confirm bool) (
	c verdict.Comparison, err error) {
	if confirm {
		s.pool.empty()
	}
	var pair pairSchedule
	s.Log.View(func(run *record.Run) { pair = newPairSchedule(run, from, to, metric, confirm) })
	follow := func(by *Sampler, schedule func(*record.Run) (verdict.Comparison, []request)) {
		if err == nil && by != nil {
			err = by.follow(ctx, func(run *record.Run) (requests []request) {
				c, requests = schedule(run)
				return requests
			})
		}
	}
	if follow(s.checker, pair.steer); c.Change.Moved() || c.Change == verdict.Same {
		return c, err
	}
	follow(s, pair.next)
	follow(s.checker, pair.check)
	return c, err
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
	a, b := newSide(run, p.units[0], p.metric), newSide(run, p.units[1], p.metric)
	if a.cell.Failure != nil || b.cell.Failure != nil {
		return c, nil
	}
	a.samples, b.samples = a.samples[p.skip[0]:], b.samples[p.skip[1]:]
	if !a.counted { // an end takes part in many pairs, and has a budget in each
		a.samples, b.samples = verdict.SideBySide(a.samples, b.samples)
	}
	if requests = p.beforeAVerdict(run, a, b); len(requests) > 0 {
		return c, requests
	}
	m := verdict.MetricOf(p.metric, a.cell, b.cell)
	if !m.In(a.judged()) || !m.In(b.judged()) {
		return verdict.Comparison{Change: verdict.Undecided}, nil
	}
	if c = verdict.Compare(a.judged(), b.judged(), m); !p.confirm {
		c = c.Tentative()
	} else if reported := verdict.Compare(a.cell, b.cell, m); c.Doubt == "" && reported.Change != c.Change {
		// The report judges all the samples, and a search must not claim more than it does.
		c.Change, c.Doubt = verdict.Undecided, reported.Doubt
	}
	if c.Change != verdict.Undecided || !c.Count().Doubt.Open() {
		return c, nil
	}
	more := forPair(a, b, c.Count().Doubt)
	return c, slices.Concat(more[0], more[1])
}

// check is next for the processor, once the count is done.
func (p pairSchedule) check(run *record.Run) (verdict.Comparison, []request) {
	c, _ := p.next(run)
	x := c.Processor
	if x == nil || x.Why != nil && x.Why.Kind != verdict.NotAskedApart {
		return c, nil
	}
	if !p.confirm && x.Doubt == verdict.Unconfirmed {
		x.Doubt = ""
	}
	return c, forCheck(run, p.units, firstRation, x.Doubt)
}

// steer is next without the count. It serves a search whose ends the processor tells
// apart, so that only the last pair needs the emulator.
func (p pairSchedule) steer(run *record.Run) (verdict.Comparison, []request) {
	subject := func(u plan.Unit) record.Cell { return run.Cell(u.Cell(plan.Subject)) }
	ends := [2]record.Cell{subject(p.units[0].On(run.Bisection.First)), subject(p.units[0].On(run.Bisection.Last))}
	if p.confirm || !verdict.Measured(ends[0]) || !verdict.Measured(ends[1]) {
		return verdict.Comparison{}, nil
	}
	m := verdict.MetricOf(p.metric, ends[:]...)
	if !m.In(ends[0]) || !m.In(ends[1]) {
		return verdict.Comparison{}, nil
	}
	whole := verdict.Compare(ends[0], ends[1], m).Tentative()
	if !whole.Change.Moved() || whole.Processor == nil || whole.Processor.Change != whole.Change {
		return verdict.Comparison{}, nil
	}
	c := verdict.OnProcessor(subject(p.units[0]), subject(p.units[1]), m, ends)
	return c, forCheck(run, p.units, steeringRation, c.Doubt)
}

func (p pairSchedule) beforeAVerdict(run *record.Run, a, b side) (requests []request) {
	if p.confirm && a.counted {
		requests = slices.Concat(a.forConfirmation(), b.forConfirmation())
	}
	if len(requests) == 0 {
		requests = slices.Concat(a.spread(a.budget.Min-len(a.samples)), b.spread(b.budget.Min-len(b.samples)))
	}
	if len(requests) == 0 && !p.confirm && !p.endsAreEven(run) {
		requests = slices.Concat(a.forBrief(), b.forBrief())
	}
	return requests
}

// endsAreEven reports whether many calls on both ends of the search all cost the
// same. Then few will do for the releases in between.
func (p pairSchedule) endsAreEven(run *record.Run) bool {
	for _, release := range []string{run.Bisection.First, run.Bisection.Last} {
		s := newSide(run, p.units[0].On(release), plan.Time)
		if len(s.samples) == 0 || len(s.forBrief()) > 0 || !s.even() {
			return false
		}
	}
	return true
}
