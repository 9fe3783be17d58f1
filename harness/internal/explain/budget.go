package explain

import (
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// Explaining a pair may take about ten times as long as measuring it did. The
// sweep and a trace get a share of that, and the experiment gets what is left.
const (
	explainRuns = 10
	sweepRuns   = 3
	traceRuns   = 2

	// leastTrials are made even if no time is left, since the culprit is what is wanted most.
	// They are enough for two parts that act together.
	leastTrials = 3
	// mostTrials lets the search halve its way to two culprits among thirty parts.
	mostTrials = 20
)

// Costs are the seconds that an idle host takes under emulation. They are worked
// out from the guests' figures, so that the real host's load does not change the page.
const (
	openCost    = 1.5 // restoring a guest and setting it up
	bootCost    = 14
	scriptCost  = 1.5 // a script of ours, with its SSH login
	profileCost = 5   // beside one call of the command
	agentCost   = 0.1 // of starting a call and reading its result
)

// callCost is that of one call of a command that takes so long in the guest.
func (x *Explainer) callCost(seconds float64) float64 {
	return agentCost + x.Run.Plan.Clock.HostSeconds(seconds)
}

// guestCost is that of opening, warming up and sampling a guest whose command takes so long.
func (x *Explainer) guestCost(seconds float64) float64 {
	var samples []record.Sample
	for !x.enough(samples) {
		samples = append(samples, record.Sample{Real: seconds})
	}
	return openCost + float64(1+len(samples))*x.callCost(seconds)
}

// rebootCost is that of the reboots that a recipe's layers ask for.
func rebootCost(r plan.Recipe) (cost float64) {
	for _, l := range r.Layers {
		if l.Reboot {
			cost += bootCost
		}
	}
	return cost
}

// bootOf is equal for recipes that share the snapshot of a boot.
func bootOf(r plan.Recipe) string {
	r.Unit, r.Layers, r.Workload = plan.Unit{}, nil, plan.Workload{}
	return plan.Digest(r)
}

// ownCost is the least that the run can have spent on the side.
func (s *side) ownCost() float64 {
	const opens = 3 // a boot counts for more than these
	cost := opens*openCost + rebootCost(s.recipe) + s.callCost(s.usage.Real)
	for _, sample := range s.samples() {
		cost += s.callCost(sample.Real)
	}
	return cost
}

// overlap is how much of the two sides' work is done at the same time. It does
// not go by Together, so that the number of jobs does not change the page.
func (x *Explainer) overlap(a, b float64) float64 {
	if x.Run.Plan.Clock.Repeatable() {
		return min(a, b)
	}
	return 0
}

// left is what explaining the pair may still cost.
func (x *Explainer) left(sides [2]*side) float64 {
	a, b := sides[0].ownCost(), sides[1].ownCost()
	return explainRuns*(a+b-x.overlap(a, b)) - sides[0].spent - sides[1].spent
}

// samples returns the run's samples of the side.
func (s *side) samples() []record.Sample { return s.Run.Cell(s.cell).Samples }
