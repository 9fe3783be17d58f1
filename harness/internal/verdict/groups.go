package verdict

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A grouping is one side's samples by what they have in common. Those of one
// set-up share whatever its scripts chose at random, and on the wall clock those
// of one QEMU process share its luck. So groups are the independent evidence.
type grouping struct {
	logs   [][]float64 // of each group's figures
	levels []float64   // the lower median of each of those, since noise only adds
}

// groupings are those of both sides, or empty where the rule does not look at groups.
type groupings [2]grouping

func isSteady(samples []record.Sample) bool {
	return slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Steady })
}

func (m metric) group(samples []record.Sample) grouping {
	type key struct {
		invocation string
		number     int
	}
	g, index, steady := grouping{}, map[key]int{}, isSteady(samples)
	for i, s := range samples {
		k := key{number: i}
		if !m.repeatable {
			k = key{s.Invocation, s.Guest}
		} else if !steady {
			k.number = s.Setup
		}
		if _, seen := index[k]; !seen {
			index[k], g.logs = len(g.logs), append(g.logs, nil)
		}
		g.logs[index[k]] = append(g.logs[index[k]], math.Log(m.of(s)))
	}
	for _, logs := range g.logs {
		g.levels = append(g.levels, sorted(logs)[(len(logs)-1)/2])
	}
	return g
}

// paired turns guests that were measured side by side into their differences,
// against a first side of zero. The host's drift reaches both alike, and so drops out.
func (gs groupings) paired() groupings {
	a, b := gs[0], gs[1]
	if !slices.EqualFunc(a.logs, b.logs, func(x, y []float64) bool { return len(x) == len(y) }) {
		return gs
	}
	for i := range b.logs {
		b.levels[i] -= a.levels[i]
		for j := range b.logs[i] {
			b.logs[i][j] -= a.logs[i][j]
		}
	}
	return groupings{{levels: make([]float64, len(b.levels))}, b}
}

// Setups returns the numbers of the set-ups that samples come from, in order.
func Setups(samples []record.Sample) []int {
	var numbers []int
	for _, s := range samples {
		numbers = append(numbers, s.Setup)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Independent returns how many of the samples count towards confirming a step.
func (r Rule) Independent(samples []record.Sample) int {
	if TimedOut(samples) {
		return math.MaxInt // each one more would cost the whole time limit
	}
	n := len(r.metric().group(samples).logs)
	if !r.metric().repeatable && !isSteady(samples) { // several QEMU processes may share one set-up
		n = min(n, len(Setups(samples)))
	}
	return n
}

// differ is the Kruskal-Wallis test of whether groups differ within a side by
// more than their own noise. Ranks keep the odd slow sample from hiding that.
func (gs groupings) differ() bool {
	const level = 0.02 // a bias too small to show here is still caught by holds
	if gs[0].plainlyDiffers() || gs[1].plainlyDiffers() {
		return true
	}
	h, freedom := 0.0, 0.0
	for _, g := range gs {
		all := sorted(slices.Concat(g.logs...))
		n := float64(len(all))
		if len(g.logs) < 2 || len(g.logs) == len(all) { // groups of one cannot tell bias from noise
			continue
		}
		for _, logs := range g.logs {
			offset := 0.0 // of the group's ranks from the middle one
			for _, x := range logs {
				offset += (float64(sort.SearchFloat64s(all, x)+sort.SearchFloat64s(all, math.Nextafter(x, math.Inf(1)))) - n) / 2
			}
			h += 12 / (n * (n + 1)) * offset * offset / float64(len(logs))
		}
		freedom += float64(len(g.logs) - 1)
	}
	// Wilson and Hilferty's approximation of the chi-squared distribution.
	v := 2 / (9 * freedom)
	return freedom > 0 && h > freedom*math.Pow(1-v+stats.StdNormal.InvCDF(1-level)*math.Sqrt(v), 3)
}

// plainlyDiffers reports whether repeats within groups all but agree, and most
// groups do not. Ranks are too coarse to show that with few samples.
func (g grouping) plainlyDiffers() bool {
	const far, least = 10, 0.01
	within, repeats := 0.0, 0
	for _, logs := range g.logs {
		within, repeats = max(within, slices.Max(logs)-slices.Min(logs)), repeats+len(logs)-1
	}
	if repeats < 2 {
		return false
	}
	centre, apart := median(g.levels), 0
	for _, level := range g.levels {
		if math.Abs(level-centre) > far*within+least {
			apart++
		}
	}
	return 2*apart > len(g.levels)
}

// span returns Welch's interval for the shift between the groups' levels. One side must have several.
func (gs groupings) span(alpha float64) span {
	var means [2]float64
	var variance, parts float64
	for i, g := range gs {
		mean, v, freedom := trimmed(g.levels)
		if freedom == 0 { // one group may be as far off as the other side's are
			_, v, freedom = trimmed(gs[1-i].levels)
			v *= freedom + 1
		}
		means[i], variance, parts = mean, variance+v, parts+v*v/freedom
	}
	shift := means[1] - means[0]
	if variance == 0 {
		return span{shift, shift}
	}
	half := criticalT(variance*variance/parts, alpha) * math.Sqrt(variance)
	return span{shift - half, shift + half}
}

// trimmed returns the mean of xs, its variance and its degrees of freedom. Where
// there are enough, it leaves the outermost out as Yuen's test does.
func trimmed(xs []float64) (mean, variance, freedom float64) {
	xs = sorted(xs)
	n, cut := len(xs), 0
	if n >= 7 {
		cut = n / 5
	}
	kept := float64(n - 2*cut)
	if mean = stats.Mean(xs[cut : n-cut]); n < 2 {
		return mean, 0, 0
	}
	for i := range cut {
		xs[i], xs[n-1-i] = xs[cut], xs[n-1-cut]
	}
	return mean, stats.Variance(xs) * float64(n-1) / (kept * (kept - 1)), kept - 1
}

// separate reports whether a step of at least margin holds from group to group,
// and not just in the largest of them.
func (gs groupings) separate(c Change, margin float64) bool {
	low, high := sorted(gs[0].levels), sorted(gs[1].levels)
	if c == Faster {
		low, high = high, low
	}
	if s := rankSpan(low, high, familyAlpha); s.bounded() {
		return s.lo > margin
	}
	return high[0]-low[len(low)-1] > margin
}

// holds reports whether a step is there from group to group. On the wall clock
// every guest is a little off, so the guests alone must also show it.
func (gs groupings) holds(r Rule, c Change) bool {
	if !gs.separate(c, math.Log1p(r.Threshold)/2) {
		return false
	}
	if r.metric().repeatable || r.Confirm < 3 || len(gs[1].levels) < r.Confirm {
		return true
	}
	s := gs.span(familyAlpha / 2)
	return s.lo > 0 || s.hi < 0
}

// spread returns the ratio of the dearest group to the cheapest, less 1.
func (g grouping) spread() float64 { return math.Expm1(slices.Max(g.levels) - slices.Min(g.levels)) }

// blame says whether it is the groups or the single samples that leave a pair open.
func (gs groupings) blame(r Rule) (Doubt, string) {
	if !gs.differ() {
		return Noise, ""
	}
	switch spread := max(gs[0].spread(), gs[1].spread()); {
	case spread <= r.Threshold:
		return Noise, ""
	case !r.metric().repeatable:
		return Noise, fmt.Sprintf("the ratio differs by up to %.0f%% from one pair of guests to another", 100*spread)
	default:
		return SetupVaries, fmt.Sprintf("set-ups of one release differ from each other by a factor of up to %.3g", 1+spread)
	}
}

// OddSetup returns the set-up of few samples that lies furthest from the others,
// if that is far enough to matter. It may only have met one slow call.
func (r Rule) OddSetup(samples []record.Sample) (setup int, found bool) {
	const enough = 3 // for a median
	m, furthest := r.metric(), math.Log1p(r.Threshold)
	centre := median(m.group(samples).levels)
	for _, number := range Setups(samples) {
		own := ofSetup(samples, number)
		if off := math.Abs(math.Log(m.median(own)) - centre); len(own) < enough && off > furthest {
			setup, found, furthest = number, true, off
		}
	}
	return setup, found
}

func ofSetup(samples []record.Sample, number int) []record.Sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s record.Sample) bool { return s.Setup != number })
}

// SetupsAgree reports whether enough set-ups gave the same time, memory and
// output for one of them to stand for all from now on.
func (r Rule) SetupsAgree(samples []record.Sample) bool {
	const enough, within = 5, 0.005
	setups := Setups(samples)
	if !r.Clock.Repeatable() || isSteady(samples) || len(setups) < enough {
		return false
	}
	for _, m := range []metric{r.metric(), r.For(plan.Memory).metric()} {
		if m.group(samples).spread() > within+2*m.floor(m.median(samples)) {
			return false
		}
	}
	// Lines that vary within the first set-up will be seen to do so in any.
	return !outputVaries(samples) || outputVaries(ofSetup(samples, setups[0]))
}
