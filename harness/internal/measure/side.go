package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// briefTotal is the guest time, in seconds, that a command is sampled for at
	// least. Brief calls are cheap, and only many of them show a rare cost.
	briefTotal = 1.0
	// mostSetups bounds the set-ups of one unit, since each costs a guest.
	mostSetups = 12
	// mostOfOneProcess bounds the wall-clock samples from one QEMU process, which
	// can be a little faster than another all its life.
	mostOfOneProcess = 4
)

// A request asks for more samples from one set-up of a unit.
type request struct {
	unit  plan.Unit
	setup int
	count int
}

func (r request) key() string { return fmt.Sprint(r.unit.Key(), "\x00", r.setup) }

func total(requests []request) (n int) {
	for _, r := range requests {
		n += r.count
	}
	return n
}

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

// A side is a unit and its samples so far. It decides which set-ups the next ones come from.
type side struct {
	cell     record.Cell
	samples  []record.Sample // those that count
	budget   plan.Samples
	rule     verdict.Rule
	scripted bool // it has a setup script
}

func newSide(run *record.Run, u plan.Unit, metric plan.Metric, skip int) side {
	cell := run.Cell(u.Cell(plan.Subject))
	p := &run.Plan
	scripted := p.Workload(u.Workload).Setup != "" || p.Variant(u.Variant).Setup != "" || p.Release(u.Release).Setup != ""
	return side{cell, cell.Samples[skip:], run.Plan.Samples, verdict.RuleFor(&run.Manifest, u.Workload).For(metric).Strict(), scripted}
}

func (s side) room() int {
	if s.cell.Failure != nil || len(s.samples) > 0 && exhausted(s.rule.Clock, s.cell) {
		return 0
	}
	return s.budget.Max - len(s.samples)
}

// oneSetup reports whether all samples may come from the same set-up.
func (s side) oneSetup() bool {
	return s.rule.Confirm == 0 || !s.scripted || slices.ContainsFunc(s.cell.Samples, func(x record.Sample) bool { return x.Steady })
}

func (s side) unusedSetup() int {
	if len(s.cell.Samples) == 0 {
		return 0
	}
	return slices.Max(verdict.Setups(s.cell.Samples)) + 1
}

// firstShare is the most that the first set-up gets: others must be able to confirm it.
func (s side) firstShare() int {
	return max(1, min(s.budget.Max-s.rule.Confirm+1, (2*s.budget.Max+2)/3))
}

// spread asks for up to count samples, from the set-ups that will tell most.
func (s side) spread(count int) []request {
	if count <= 0 {
		return nil
	}
	u, setups := s.cell.Unit, verdict.Setups(s.samples)
	switch {
	case !s.rule.Clock.Repeatable():
		r := request{u, s.unusedSetup(), min(count, mostOfOneProcess, max(1, s.budget.Max/max(s.rule.Confirm, 1)))}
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
	}
	var requests []request
	if odd, found := s.rule.OddSetup(s.samples); found && len(setups) >= s.rule.Confirm {
		requests = []request{{u, odd, min(2, s.room())}}
	}
	// New set-ups get an even share, and after the last of them the old ones do.
	left, fresh := count-total(requests), min(s.rule.Confirm, mostSetups-len(setups))
	for i := 0; i < fresh && left > 0; i++ {
		requests = append(requests, request{u, s.unusedSetup() + i, (left + fresh - i - 1) / (fresh - i)})
		left -= requests[len(requests)-1].count
	}
	for i := 0; i < len(setups) && left > 0; i++ {
		if r := (request{u, setups[len(setups)-1-i], (left + len(setups) - i - 1) / (len(setups) - i)}); !slices.ContainsFunc(requests, func(q request) bool { return q.setup == r.setup }) {
			requests, left = append(requests, r), left-r.count
		}
	}
	return requests
}

func (s side) forNextLook() []request {
	return s.spread(min(toNextLook(s.budget, len(s.samples)), s.room()))
}

// forBrief asks for a brief command's extra samples, all from the guest that it has.
func (s side) forBrief() []request {
	if len(s.samples) == 0 || s.rule.Confirm == 0 || !s.rule.Clock.Repeatable() {
		return nil
	}
	cheapest := slices.MinFunc(s.samples, byTime)
	return s.fromFirstSetup(int(min(math.Ceil(briefTotal/cheapest.Real), float64(s.firstShare()))) - len(s.samples))
}

func (s side) fromFirstSetup(count int) []request {
	if count = min(count, s.room()); count <= 0 {
		return nil
	}
	return []request{{s.cell.Unit, s.samples[0].Setup, count}}
}

// forConfirmation asks for the independent samples that a step needs.
func (s side) forConfirmation() []request {
	if !s.oneSetup() {
		return s.forSetups(s.rule.Confirm)
	}
	return s.spread(min(s.rule.Confirm-len(s.samples), s.room()))
}

// forSetups asks for one sample from each of as many new set-ups as it takes to have n.
func (s side) forSetups(n int) (requests []request) {
	if s.oneSetup() || !s.rule.Clock.Repeatable() {
		return nil
	}
	for i := range min(n-len(verdict.Setups(s.samples)), s.room()) {
		requests = append(requests, request{s.cell.Unit, s.unusedSetup() + i, 1})
	}
	return requests
}

// even reports whether all calls took the same time, within the threshold.
func (s side) even() bool {
	return slices.MaxFunc(s.samples, byTime).Real <= slices.MinFunc(s.samples, byTime).Real*(1+s.rule.Threshold)
}

func byTime(a, b record.Sample) int { return cmp.Compare(a.Real, b.Real) }
