package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// briefTotal is the guest time, in seconds, that a command is sampled for at
	// least. Brief calls are cheap, and only many of them show a rare cost.
	briefTotal = 1.0
	// mostSetups bounds the set-ups of one unit, since each costs a guest.
	mostSetups = 16
	// mostOfOneProcess bounds the wall-clock samples from one QEMU process, which
	// can be a little faster than another all its life.
	mostOfOneProcess = 3
)

// A request asks for more samples from one set-up of a unit.
type request struct {
	unit  plan.Unit
	setup int
	count int
}

func (r request) key() string { return fmt.Sprint(r.unit.Key(), "\x00", r.setup) }

func total(requests []request) int { return seq.Sum(requests, func(r request) int { return r.count }) }

// toNextLook returns how many samples lead from have to the next look, or 0 at
// the end of the budget.
func toNextLook(budget plan.Samples, have int) int {
	return max(seq.Find(verdict.Looks(budget), func(look int) bool { return look > have })-have, 0)
}

// A side is a unit and its samples so far. It decides which set-ups the next ones come from.
type side struct {
	cell    record.Cell
	samples []record.Sample // those that count
	budget  plan.Samples
	counted bool // on the instruction clock
	confirm int  // the independent samples that a step still needs
}

// newSide returns a unit's subject, which is to be judged in a metric.
func newSide(run *record.Run, u plan.Unit, metric plan.Metric) side {
	cell := run.Cell(u.Cell(plan.Subject))
	return side{cell, cell.Samples, run.Plan.Samples, run.Plan.Clock.Repeatable(),
		max(1, verdict.Confirmations(cell, verdict.MetricOf(metric, cell))-verdict.Credit(cell.Samples))}
}

// judged returns the cell with only the samples that count.
func (s side) judged() record.Cell {
	s.cell.Samples = s.samples
	return s.cell
}

func (s side) room() int {
	if exhausted(s.counted, s.cell) && (s.cell.Failure != nil || len(s.samples) > 0) {
		return 0
	}
	return s.budget.Max - len(s.samples)
}

// oneSetup reports whether all samples may come from the same set-up.
func (s side) oneSetup() bool {
	return !s.cell.Manifest.Plan.HasSetup(s.cell.Unit) || verdict.Steady(s.cell.Samples)
}

func (s side) unusedSetup() int {
	if len(s.cell.Samples) == 0 {
		return 0
	}
	return slices.Max(verdict.Setups(s.cell.Samples)) + 1
}

// firstShare is the most that the first set-up gets: others must be able to confirm it.
func (s side) firstShare() int {
	return max(1, min(s.budget.Max-s.confirm+1, (2*s.budget.Max+2)/3))
}

// spread asks for up to count samples, from the set-ups that will tell most.
func (s side) spread(count int) []request {
	if count <= 0 {
		return nil
	}
	u, setups := s.cell.Unit, verdict.Setups(s.samples)
	switch {
	case !s.counted:
		r := request{u, s.unusedSetup(), min(count, mostOfOneProcess, max(1, s.budget.Max/s.confirm))}
		if s.oneSetup() {
			r.setup = 0
		}
		return []request{r}
	case s.oneSetup() || s.room() == 0: // with no room, it is the control that lacks samples
		return []request{{u, 0, count}}
	case len(setups) == 0:
		return []request{{u, s.unusedSetup(), min(count, s.firstShare())}}
	case len(setups) == 1 && len(s.samples) < s.firstShare():
		return []request{{u, setups[0], min(count, s.firstShare()-len(s.samples))}}
	case len(setups) < mostSetups: // each set-up gives one figure, so a new one tells most
		return s.fromNewSetups(min(count, mostSetups-len(setups)))
	}
	return seq.Map(setups[max(len(setups)-count, 1):], func(setup int) request { return request{u, setup, 1} })
}

func (s side) fromNewSetups(count int) (requests []request) {
	for i := range min(count, s.room()) {
		requests = append(requests, request{s.cell.Unit, s.unusedSetup() + i, 1})
	}
	return requests
}

func (s side) fromFirstSetup(count int) []request {
	if count = min(count, s.room()); count <= 0 {
		return nil
	}
	return []request{{s.cell.Unit, s.samples[0].Setup, count}}
}

func (s side) forNextLook() []request {
	return s.spread(min(toNextLook(s.budget, len(s.samples)), s.room()))
}

// forBrief asks for a brief command's extra samples, all from the guest that it has.
func (s side) forBrief() []request {
	if len(s.samples) == 0 || !s.counted {
		return nil
	}
	cheapest := slices.MinFunc(s.samples, byTime)
	return s.fromFirstSetup(int(min(math.Ceil(briefTotal/cheapest.Real), float64(s.firstShare()))) - len(s.samples))
}

// forConfirmation asks for the independent samples that a counted step needs.
func (s side) forConfirmation() []request {
	if s.oneSetup() {
		return s.spread(min(s.confirm-len(s.samples), s.room()))
	}
	return s.fromNewSetups(s.confirm - len(verdict.Setups(s.samples)))
}

// even reports whether all calls took the same time, within the threshold.
func (s side) even() bool {
	limit := slices.MinFunc(s.samples, byTime).Real * (1 + s.cell.Definition().Threshold)
	return slices.MaxFunc(s.samples, byTime).Real <= limit
}

func byTime(a, b record.Sample) int { return cmp.Compare(a.Real, b.Real) }
