// Package verdict turns samples into cells, steps and drifts. It is pure: no
// guest, no files. Its stance is that "undecided" is always better than a wrong
// answer; docs/verdicts.md gives the rule and the measurements behind it.
package verdict

import (
	"cmp"
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

const (
	// familyAlpha is the chance of any wrong interval in a whole run.
	familyAlpha = 0.01
	// DefaultMemoryThreshold is the smallest step in memory that is reported, unless the workload says.
	DefaultMemoryThreshold = 0.1
)

// Looks returns the sample counts at which a verdict is tried.
func Looks(budget plan.Samples) []int {
	looks := []int{budget.Min}
	for n := budget.Min; n < budget.Max; {
		n = min(n+(n+1)/2, budget.Max)
		looks = append(looks, n)
	}
	return looks
}

// A Rule decides pairs for one workload and one metric.
type Rule struct {
	Clock     plan.Clock
	Metric    plan.Metric // "" for time
	Threshold float64
	Alpha     float64 // for one look at one pair
	// Confirm is how many independent samples each side of a step needs. It is 0
	// in a provisional rule, which takes the samples as they are.
	Confirm int

	confirm         int // for Strict
	memoryThreshold float64
	// original is the rule of the oldest runs, which keep the verdicts that they had.
	original bool
}

func newRule(m *record.Manifest, workload string, comparisons int) Rule {
	w, comparisons := m.Plan.Workload(workload), max(comparisons, 1)
	r := Rule{Clock: m.Plan.Clock, Threshold: w.Threshold, Alpha: familyAlpha / float64(comparisons),
		memoryThreshold: cmp.Or(w.MemoryThreshold, DefaultMemoryThreshold), original: m.Rule < record.Rule}
	if m.Bisection != nil {
		comparisons = 1 // only its last pair is reported, and that is measured anew
	}
	// A cost with two modes can put all n samples of one side in one mode, and all
	// of the other side's in the other. At even odds, the worst, that has a chance of 2/4^n.
	for !r.original && r.confirm < m.Plan.Samples.Max && float64(comparisons)*2/math.Pow(4, float64(r.confirm)) > familyAlpha/2 {
		r.confirm++
	}
	return r
}

// RuleFor returns the provisional rule for a run's pairs. It shares the run's
// error rate out among them and their looks.
func RuleFor(m *record.Manifest, workload string) Rule {
	r := newRule(m, workload, pairs(m))
	r.Alpha /= float64(len(Looks(m.Plan.Samples)))
	return r
}

// BetweenRuns returns the rule for so many comparisons of a run with earlier ones.
// Their samples are all taken, so it does not pay for repeated looks.
func BetweenRuns(run *record.Run, workload string, comparisons int) Rule {
	return newRule(&run.Manifest, workload, comparisons)
}

// Strict returns the rule that a reported step has to meet.
func (r Rule) Strict() Rule {
	r.Confirm = r.confirm
	return r
}

// For returns the rule for a metric. Call it on a rule for time.
func (r Rule) For(m plan.Metric) Rule {
	if r.Metric = m; m == plan.Memory {
		r.Threshold = r.memoryThreshold
	}
	return r
}

// Compare decides whether b is slower, or larger, than a. Neither may be empty.
//
// Under the wall clock only the rounds that both took part in count. If there
// are none, the caller must have seen to it that they come from one host.
func (r Rule) Compare(a, b []record.Sample) Comparison {
	m := r.metric()
	ratio, apart := m.median(b)/m.median(a), false
	if !m.repeatable {
		if x, y := SideBySide(a, b); len(x) > 0 {
			a, b = x, y
		} else {
			apart = true
		}
	}
	aOut, bOut := TimedOut(a), TimedOut(b)
	if aOut && bOut || (aOut || bOut) && r.Metric == plan.Memory {
		return Comparison{Change: Undecided, Doubt: TimeLimit}
	}
	x, y := m.median(a), m.median(b)
	centre, floor := math.Log(y/x), m.floor(min(x, y))
	if apart {
		floor = apartFloor
	}
	s, groups := r.span(m.values(a), m.values(b), aOut, bOut), groupings{}
	if r.original {
		ratio = y / x
	} else if !aOut && !bOut {
		if groups = (groupings{m.group(a), m.group(b)}); !m.repeatable && !apart {
			groups = groups.paired()
		}
		if groups.differ() {
			s = s.hull(groups.span(r.Alpha))
		}
	}
	// The ratio is that of the two cells' medians, which a report prints beside it.
	s = s.widen(centre, floor).hull(span{math.Log(ratio), math.Log(ratio)})
	c := Comparison{Change: r.judge(s), Ratio: &ratio, AtLeast: aOut || bOut}
	if s.bounded() && !c.AtLeast {
		c.Interval = &[2]float64{math.Exp(max(s.lo, -99)), math.Exp(min(s.hi, 99))}
	}

	// What the verdict would be if the samples left no doubt but the floor.
	best, blind := r.judge(span{centre - floor, centre + floor}), r.blindSpot(a, b)
	switch {
	case aOut && best != Faster, bOut && best != Slower:
		c.Doubt = TimeLimit
	case blind != "":
		c.Doubt = blind
	case c.Change != Undecided:
		c.Doubt, c.Detail = r.challenge(c, a, b, groups)
	case apart:
		c.Doubt = Apart
	case !s.bounded():
		c.Doubt = FewSamples
	case best == Undecided && s.hi-s.lo < 2.5*floor:
		c.Doubt = AtThreshold
	default:
		c.Doubt, c.Detail = groups.blame(r)
	}
	if c.Doubt != "" {
		c.Change = Undecided
	}
	return c
}

// challenge returns what speaks against a verdict that the interval supports.
func (r Rule) challenge(c Comparison, a, b []record.Sample, groups groupings) (Doubt, string) {
	if r.original {
		return "", ""
	}
	if c.Change.Moved() && !c.AtLeast && !groups.holds(r, c.Change) {
		return groups.blame(r)
	}
	if c.Change.Moved() && min(r.Independent(a), r.Independent(b)) < r.Confirm {
		return Unconfirmed, ""
	}
	if r.Metric == plan.Memory || c.AtLeast {
		return "", ""
	}
	if detail := r.unevenCost(c.Change, a, b); detail != "" {
		return Uneven, detail
	}
	if !r.Clock.Repeatable() {
		return "", ""
	}
	if detail := r.firstCallsDiffer(a, b); detail != "" && c.Change == Same {
		return FirstCall, detail
	}
	if detail := mixDoubt(r, c, a, b); detail != "" {
		return Hardware, detail
	}
	return "", ""
}

func (r Rule) span(x, y []float64, xOut, yOut bool) span {
	a, b := sortedLogs(x), sortedLogs(y)
	if s := rankSpan(a, b, r.Alpha); s.bounded() || !r.metric().repeatable {
		return s
	}
	// Counted instructions would reach the limit again, so a time-out is not
	// repeated: it stands for as many samples as the other side has.
	if xOut {
		a = repeated(median(a), len(b))
	} else if yOut {
		b = repeated(median(b), len(a))
	}
	return studentSpan(a, b, r.Alpha)
}

// judge asks the whole interval to lie on one side of the threshold.
func (r Rule) judge(s span) Change {
	limit := math.Log1p(r.Threshold)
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

// Precise reports whether a cell would decide all but borderline pairs against
// another like it, such as itself in another run.
func (r Rule) Precise(samples []record.Sample) bool {
	if TimedOut(samples) || r.blindSpot(samples, samples) != "" {
		return true
	}
	x := r.metric().values(samples)
	s := r.span(x, x, false, false)
	return s.hi-s.lo < math.Log1p(r.Threshold)/2
}
