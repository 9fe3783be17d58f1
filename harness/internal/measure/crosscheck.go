package measure

import (
	"context"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A ration is how many rounds a pair gets on the processor: as many as fit into
// some seconds of each side's time, within two bounds.
type ration struct {
	seconds      float64
	fewest, most int
}

var (
	// firstRation is for every pair. Eight rounds give an interval, and sixty show a cost on every 25th call twice.
	firstRation = ration{0.6, 8, 60}
	// steeringRation is for a pair that a search only passes by.
	steeringRation = ration{0, 8, 8}
	// openRation is for a pair that more rounds could settle.
	openRation = ration{4, 18, 200}
)

func (r ration) rounds(call float64) int {
	return int(min(max(r.seconds/call, float64(r.fewest)), float64(r.most)))
}

// crossCheck times the pairs that have been counted on the processor.
func (s *Sampler) crossCheck(ctx context.Context, units []plan.Unit) error {
	if s.checker == nil {
		return nil
	}
	return s.checker.follow(ctx, func(run *record.Run) []request { return largestWishes(run, units, wantChecked) })
}

func wantChecked(run *record.Run, _ []plan.Unit, want func(...request)) {
	for _, p := range judgedPairs(run) {
		if x := p.Processor; x != nil && (x.Why == nil || x.Why.Kind == verdict.NotAskedApart) {
			for _, r := range forCheck(run, p.units, firstRation, x.Doubt) {
				want(r)
			}
		}
	}
}

// forCheck returns what it takes to look at a pair on the processor once more, which may be nothing.
func forCheck(run *record.Run, units [2]plan.Unit, first ration, doubt verdict.Doubt) (requests []request) {
	a, b := run.Cell(units[0].Cell(plan.Checked)), run.Cell(units[1].Cell(plan.Checked))
	x, y := verdict.SideBySide(a.Samples, b.Samples)
	if a.Failure != nil || b.Failure != nil || len(x) > 0 && (verdict.TimedOut(x) || verdict.TimedOut(y)) {
		return nil
	}
	count, newSetup := mostOfOneProcess, false
	if len(x) > 0 {
		// The quickest call is the one that a busy host has lengthened least.
		call := (slices.MinFunc(x, byTime).Real + slices.MinFunc(y, byTime).Real) / 2
		setups := max(len(verdict.Setups(x)), len(verdict.Setups(y)))
		switch count = first.rounds(call) - len(x); {
		case count > 0 || !doubt.Open():
		case doubt == verdict.Unconfirmed || setups > 1:
			if newSetup = true; setups < mostSetups && len(x) < 2*openRation.most {
				count = mostOfOneProcess
			}
		default:
			count = min((len(x)+1)/2, openRation.rounds(call)-len(x))
		}
		if x[0].Engine != record.HostEngine {
			count = min(count, mostOfOneProcess)
		}
	}
	for _, c := range []record.Cell{a, b} {
		r := request{c.Unit, 0, count}
		if newSetup && run.Plan.HasSetup(c.Unit) {
			r.setup = slices.Max(verdict.Setups(c.Samples)) + 1
		}
		if count > 0 {
			requests = append(requests, r)
		}
	}
	return requests
}
