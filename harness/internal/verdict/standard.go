package verdict

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// familyAlpha is the chance of any wrong interval in a whole run.
const familyAlpha = 0.01

// A standard is how much evidence one comparison needs, for a whole run to keep to familyAlpha.
type standard struct {
	alpha   float64 // the chance that its interval is wrong
	confirm int     // the independent samples that each side of a step needs
}

func standardFor(a, b record.Cell, m Metric) standard {
	s := standard{familyAlpha / float64(comparisons(b.Manifest)*max(m.family, 1)),
		min(Confirmations(a, m), Confirmations(b, m))}
	if a.Manifest == b.Manifest { // another run's samples are all taken, so it is looked at only once
		s.alpha /= float64(len(Looks(b.Manifest.Plan.Samples)))
	}
	return s
}

// Looks returns the sample counts at which a verdict is tried. Each is half as many again as the last.
func Looks(budget plan.Samples) []int {
	looks := []int{budget.Min}
	for n := budget.Min; n < budget.Max; {
		n = min(n+(n+1)/2, budget.Max)
		looks = append(looks, n)
	}
	return looks
}

// Confirmations returns how many independent samples a cell needs to be one side of a step.
//
// A cost with two modes can put all n samples of one side in one mode, and all of the other
// side's in the other, which no interval can tell from a step. At even odds, the worst, that
// has a chance of 2/4^n. Half of familyAlpha goes to this, so two releases need five.
func Confirmations(c record.Cell, m Metric) int {
	count, most := comparisons(c.Manifest), c.Manifest.Plan.Samples.Max
	if c.Manifest.Bisection != nil {
		count = 1 // only its last pair is reported, and that is measured anew
	}
	if c.Manifest.MaxConfirmations > 0 {
		most = min(most, c.Manifest.MaxConfirmations)
	}
	chances := float64(count * max(m.family, 1))
	return min(most, int(math.Ceil(math.Log(2*chances/(familyAlpha/2))/math.Log(4))))
}

// comparisons bounds the number of a run's steps and effects. A shard counts those
// of the whole plan, so that merging changes no verdict.
func comparisons(m *record.Manifest) int {
	if m.Bisection != nil {
		n := 2 * int(math.Ceil(math.Log2(float64(m.Plan.Length()))+1))
		if m.Bisection.All {
			n *= 4 // a few searches, and the probes between them
		}
		return n
	}
	n := 0
	for _, w := range m.Plan.Workloads {
		points := 1
		for _, param := range w.Params {
			points *= len(param.Values)
		}
		n += points * max(len(m.Plan.Releases)*(1+2*len(m.Plan.Variants))-1, 1) // one release alone meets a baseline
	}
	return n
}
