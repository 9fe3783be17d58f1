package measure

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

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
	if !c.Doubt.Open() {
		return c, nil
	}
	more := forPair(a, b, c.Doubt)
	return c, slices.Concat(more[0], more[1])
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
