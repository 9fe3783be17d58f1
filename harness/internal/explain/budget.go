package explain

import "github.com/slowsince/slowsince/harness/internal/record"

// Explaining a pair may take about ten times as long as measuring it did. The
// sweep, a trace and the swaps have no natural end, so they get these multiples of it.
// Costs are in guest seconds, so that the host's load does not change the page.
const (
	sweepRuns = 3
	traceRuns = 3
	swapRuns  = 4
	// openCost is restoring a guest and setting it up: about 2 s on the host, in
	// which an emulated guest computes for about this long.
	openCost = 0.3
	// mostTrials lets the search halve its way to two culprits among thirty parts.
	mostTrials = 20
)

// ownCost is the least that the run can have spent on the side.
func (s *side) ownCost() float64 {
	const opens = 3 // a boot counts for more than these
	return opens*openCost + s.usage.Real + reals(s.samples()).Sum()
}

// guestCost is that of opening, warming up and sampling a guest whose command takes so long.
func (x *Explainer) guestCost(seconds float64) float64 {
	if !x.Run.Plan.Clock.Repeatable() {
		return openCost + (1+wallSamples)*seconds
	}
	return openCost + seconds + max(seconds, min(enoughSeconds, instructionSamples*seconds))
}

// samples returns the run's samples of the side.
func (s *side) samples() []record.Sample { return s.Run.Cell(s.cell).Samples }
