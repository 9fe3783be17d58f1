package verdict

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// A grouping is one side's values, as logarithms, by what they have in common. Those
// of one set-up share whatever its scripts chose at random, and on the wall clock those
// of one QEMU process share its luck. So only the groups are independent evidence.
type grouping [][]float64

// group sorts values by the samples that they come from.
func group(values []float64, samples []record.Sample, drifts bool) grouping {
	type key struct {
		invocation string
		number     int
	}
	var g grouping
	index, steady := map[key]int{}, Steady(samples)
	for i, s := range samples {
		k := key{number: i}
		if drifts && s.Engine != record.HostEngine {
			k = key{s.Invocation, s.Guest}
		} else if !steady {
			k.number = s.Setup
		}
		if _, seen := index[k]; !seen {
			index[k], g = len(g), append(g, nil)
		}
		g[index[k]] = append(g[index[k]], values[i])
	}
	return g
}

// figures returns one figure for each group. Until there are enough groups to confirm a
// step, it returns the single values, which can show only that two sides are the same.
func (g grouping) figures(enough int) []float64 {
	if len(g) < max(enough, 3) {
		return slices.Concat(g...)
	}
	return g.levels()
}

// levels returns the value a third of the way up each group: noise only adds, so the low ones are the truer.
func (g grouping) levels() []float64 {
	return seq.Map(g, func(values []float64) float64 { return sorted(values)[(len(values)-1)/3] })
}

// spread returns how far the groups lie apart.
func (g grouping) spread() float64 { return width(g.levels()) }

// farApart reports whether the groups lie much further apart than the values within any of them.
// By noise alone a dozen values span about twice as much as three do.
func (g grouping) farApart() bool {
	const further, least = 5, 0.01
	within, repeats := 0.0, false
	for _, values := range g {
		within, repeats = max(within, width(values)), repeats || len(values) > 1
	}
	return repeats && g.spread() > least+further*within
}

func width(xs []float64) float64 {
	if len(xs) == 0 {
		return 0
	}
	return slices.Max(xs) - slices.Min(xs)
}

// Steady reports whether further set-ups would tell nothing about these samples.
func Steady(samples []record.Sample) bool {
	return slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Steady })
}

// Setups returns the numbers of the set-ups that samples come from, in order.
func Setups(samples []record.Sample) []int {
	return seq.Distinct(seq.Map(samples, func(s record.Sample) int { return s.Setup }))
}

// independent returns how many of the samples count towards confirming a step.
func independent(samples []record.Sample, drifts bool) int {
	if TimedOut(samples) {
		return math.MaxInt // each one more would cost the whole time limit
	}
	n := len(group(make([]float64, len(samples)), samples, drifts))
	if !Steady(samples) { // several QEMU processes may share one set-up
		n = min(n, len(Setups(samples)))
	}
	return n + Credit(samples)
}

// agreeing is how many independent samples must agree for a cell to be remembered as steady.
const agreeing = 5

// Credit returns the independent samples that an earlier run has taken on behalf of these.
func Credit(samples []record.Sample) int {
	if slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Agreed }) {
		return agreeing
	}
	return 0
}

// SetupsAgree reports whether enough independent samples of a cell gave the same figures and output
// to be remembered. From then on one set-up stands for all, and a step needs fewer samples.
func SetupsAgree(c record.Cell) bool {
	const within = 0.005 // a tenth of the default threshold
	setups := Setups(c.Samples)
	if !c.Manifest.Plan.Clock.Repeatable() || Credit(c.Samples) > 0 || TimedOut(c.Samples) ||
		independent(c.Samples, false) < agreeing {
		return false
	}
	for _, m := range Metrics(c) {
		if !m.In(c) {
			continue
		}
		samples := m.having(c.Samples)
		if group(logs(m.Values(samples)), samples, false).spread() > within+2*m.Floor.At(m.Median(samples)) {
			return false
		}
	}
	// Lines that vary within the first set-up will be seen to do so in any.
	first := slices.DeleteFunc(slices.Clone(c.Samples), func(s record.Sample) bool { return s.Setup != setups[0] })
	return !outputVaries(c.Samples) || outputVaries(first)
}
