// Package verdict turns samples into cells, steps and drifts. It is pure: no guest,
// no files and no wording. Its stance is that "undecided" is always better than a
// wrong answer. docs/verdicts.md gives the rule and the measurements behind it.
package verdict

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

const (
	// apartFloor stands for a host's load changing between two runs.
	apartFloor = 0.4
	// tiny stands in for zero, which has no logarithm. Any figure that is not zero is a step from it.
	tiny = 1e-12
)

// Compare decides whether b is worse than a in a metric that both have. It is the
// one rule, for neighbours, variants, bisections, baselines and history alike: one
// figure for each independent set-up, one interval, and then the table of doubts.
// The same is done with the samples on the real processor, which may overrule the count.
func Compare(a, b record.Cell, m Metric) Comparison { return compare(a, b, m, standardFor(a, b, m)) }

func compare(a, b record.Cell, m Metric, s standard) Comparison {
	c := newPair(a, b, m, s, a.Manifest.Plan.Clock).verdict()
	if c.DecidedBy == Instructions && a.Manifest == b.Manifest && a.Case == plan.Subject {
		return crossCheck(c, a, b, m, s)
	}
	return c
}

// A pair is two cells on their way to a verdict.
type pair struct {
	Metric
	standard
	cells [2]record.Cell
	// drifts is set if the figures follow the host's load, so that only samples that were taken side by side compare.
	drifts bool
	apart  bool // they drift, and none were taken side by side

	a, b       []record.Sample // the samples that count
	aOut, bOut bool            // that side's median is hidden by the time limit
	groups     [2]grouping     // empty for samples that were taken in pairs

	medians [2]float64 // as a report prints them
	byMeans bool       // they are geometric means instead

	// These are logarithms of b over a.
	centre, floor float64
	span          span
	change        Change // what the interval alone says
}

func newPair(a, b record.Cell, m Metric, s standard, clock plan.Clock) *pair {
	p := &pair{Metric: m, standard: s, cells: [2]record.Cell{a, b}, drifts: m.Clocked && !clock.Repeatable(),
		a: m.having(a.Samples), b: m.having(b.Samples)}
	if p.drifts {
		x, y := SideBySide(p.a, p.b)
		if p.apart = len(x) == 0; !p.apart {
			p.a, p.b = x, y
		}
	}
	p.aOut, p.bOut = TimedOut(p.a), TimedOut(p.b)
	x, y := max(m.Median(p.a), tiny), max(m.Median(p.b), tiny)
	p.centre, p.floor = math.Log(y/x), m.Floor.At(min(x, y))
	if p.apart {
		p.floor = apartFloor
	}
	if p.medians = [2]float64{m.Median(a.Samples), m.Median(b.Samples)}; a.Case == plan.Checked {
		p.medians = [2]float64{m.Median(p.a), m.Median(p.b)}
	}
	printed := math.Log(max(p.medians[1], tiny) / max(p.medians[0], tiny)) // the interval must hold it
	p.span = p.interval().widen(p.centre, p.floor).hull(span{printed, printed})
	p.change = m.judge(p.span)
	p.sameByMeans()
	return p
}

// interval returns the confidence interval for the shift between the two sides' figures.
func (p *pair) interval() span {
	x, y := logs(p.Values(p.a)), logs(p.Values(p.b))
	if p.drifts && min(len(x), len(y)) < leastDriftingCalls {
		return unbounded
	}
	pooled := p.cells[0].Manifest.PooledCalls && p.cells[1].Manifest.PooledCalls
	if p.drifts && !p.apart && !pooled { // the host's drift reaches both sides of a round alike, and so drops out
		x, y = group(x, p.b, true).figures(p.confirm), group(y, p.b, true).figures(p.confirm)
		for i := range y {
			y[i] -= x[i]
		}
		return pairedSpan(y, p.alpha)
	}
	p.groups = [2]grouping{group(x, p.a, p.drifts), group(y, p.b, p.drifts)}
	if !pooled {
		x, y = p.groups[0].figures(p.confirm), p.groups[1].figures(p.confirm)
	} else if slices.ContainsFunc(p.groups[:], grouping.farApart) {
		// Such a run's release trimmed the set-ups first, which asked for about this much more evidence.
		return meanSpan(p.groups[0].figures(0), p.groups[1].figures(0), p.alpha/100)
	}
	// Counted instructions would reach the limit again, so a time-out is not repeated.
	// It stands for as many figures as the other side has.
	if p.aOut {
		x = slices.Repeat([]float64{median(x)}, len(y))
	} else if p.bOut {
		y = slices.Repeat([]float64{median(y)}, len(x))
	}
	return shiftSpan(x, y, p.alpha)
}

// verdict is the interval's, unless one of the doubts applies.
func (p *pair) verdict() Comparison {
	c := Comparison{Change: p.change, Higher: p.Higher, ByMeans: p.byMeans}
	if p.Clocked && !p.drifts {
		c.DecidedBy = Instructions
	}
	x, y := p.medians[0], p.medians[1]
	switch timedOut := p.aOut || p.bOut; {
	case timedOut && (p.aOut == p.bOut || p.Name != plan.Time):
	case timedOut:
		c.Ratio, c.AtLeast = new(y/x), true
	case x == y || x > 0:
		c.Ratio = new(max(y, tiny) / max(x, tiny))
		if y == 0 && x > 0 {
			c.Ratio = new(0.)
		} else if p.span.bounded() {
			c.Interval = &[2]float64{math.Exp(max(p.span.lo, -99)), math.Exp(min(p.span.hi, 99))}
		}
	}
	for _, d := range doubts {
		if evidence, applies := d.test(p); applies {
			c.Change, c.Doubt, c.Evidence, c.suspected = Undecided, d.Doubt, evidence, p.change
			break
		}
	}
	if c.Doubt == OtherMachine {
		c.Interval = nil
	}
	return c
}

// judge asks the whole interval to lie on one side of the threshold.
func (m Metric) judge(s span) Change {
	if m.Higher {
		s = span{-s.hi, -s.lo}
	}
	limit := math.Log1p(m.Threshold)
	switch {
	case s.lo > limit:
		return Slower
	case s.hi < -limit:
		return Faster
	case s.lo >= -limit && s.hi <= limit:
		return Same
	}
	return Undecided
}

// Imprecise reports whether more samples would help a cell's time to be compared with another like it,
// such as itself in a later run. They would not if over a quarter of its calls lie far from the rest.
func Imprecise(c record.Cell) bool {
	m := Time(c)
	limit, usual := math.Log1p(m.Threshold), m.Median(c.Samples)
	near := slices.DeleteFunc(m.Values(c.Samples), func(x float64) bool {
		return math.Abs(math.Log(x/usual)) > 2*limit
	})
	if TimedOut(c.Samples) || blind(c.Samples) || timesItself(c) ||
		len(c.Samples) >= agreeing && 4*len(near) < 3*len(c.Samples) {
		return false
	}
	s := newPair(c, c, m, standardFor(c, c, m), c.Manifest.Plan.Clock).interval()
	return s.hi-s.lo >= limit/2
}

// leastForMeans is how many independent calls make a mean follow the normal curve closely enough, if the
// calls have two costs at odds of up to one in three. It is the first count of samples past a dozen at which a
// verdict is tried.
const leastForMeans = 18

// sameByMeans settles a counted pair whose calls have several costs on both sides. A garbage collector does
// that, since its last cycle fits in before the exit in one call and not in the next. If two such costs lie more
// than the threshold apart, ranks and medians jump between them however many calls there are, while the
// means come to rest.
func (p *pair) sameByMeans() {
	if p.change != Undecided || !p.counted() || p.cells[0].Manifest.PooledCalls ||
		min(len(p.groups[0]), len(p.groups[1])) < leastForMeans {
		return
	}
	x, y := logs(p.Values(p.a)), logs(p.Values(p.b))
	shift := stats.Mean(y) - stats.Mean(x)
	s := meanSpan(p.groups[0].levels(), p.groups[1].levels(), p.alpha).widen(shift, p.floor)
	if p.judge(s) == Same {
		p.span, p.change, p.byMeans = s, Same, true
		p.medians = [2]float64{math.Exp(stats.Mean(x)), math.Exp(stats.Mean(y))}
	}
}
