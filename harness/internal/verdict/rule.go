// Package verdict turns samples into cells, steps and drifts. It is pure: no
// guest, no files. Its stance is that "undecided" is always better than a wrong
// answer; docs/verdicts.md gives the rule and the measurements behind it.
package verdict

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Change is the verdict on a pair of cells.
type Change string

// The verdicts.
const (
	Slower    Change = "slower"
	Faster    Change = "faster"
	Same      Change = "same"
	Undecided Change = "undecided"
)

// Moved reports whether the verdict is slower or faster.
func (c Change) Moved() bool { return c == Slower || c == Faster }

// A Doubt is why a verdict is undecided.
type Doubt string

// The doubts. More samples can settle only the first two.
const (
	FewSamples   Doubt = "few-samples"
	Noise        Doubt = "noise"
	AtThreshold  Doubt = "at-threshold" // the noise floor alone reaches across the threshold
	Waited       Doubt = "waited"
	ReadDisk     Doubt = "read-disk"
	TimeLimit    Doubt = "time-limit"
	Apart        Doubt = "apart"
	OtherMachine Doubt = "other-machine"
)

// Open reports whether more samples could settle the doubt.
func (d Doubt) Open() bool { return d == FewSamples || d == Noise }

// A Comparison is the verdict on a pair, and its evidence.
type Comparison struct {
	Change   Change      `json:"change"`
	Ratio    *float64    `json:"ratio"`    // later over earlier; nil if both timed out
	Interval *[2]float64 `json:"interval"` // nil if the samples are too few, or one side timed out
	// AtLeast marks a ratio bounded by a time-out: the true one is further from 1.
	AtLeast bool   `json:"at_least"`
	Doubt   Doubt  `json:"doubt,omitempty"`
	Detail  string `json:"detail,omitempty"` // a clause with the figures behind the doubt
}

const (
	// familyAlpha is the chance of any wrong interval in a whole run.
	familyAlpha = 0.01
	// apartFloor stands for a host's load changing between two runs.
	apartFloor = 0.4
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

// A Rule decides pairs for one workload.
type Rule struct {
	Clock     plan.Clock
	Threshold float64
	Metric    plan.Metric // "" for time
	Alpha     float64     // for one look at one pair
}

// NewRule shares the run's error rate out among its pairs and their looks.
func NewRule(p *plan.Plan, workload string, pairs int) Rule {
	return Rule{Clock: p.Clock, Threshold: p.Workload(workload).Threshold,
		Alpha: familyAlpha / float64(max(pairs, 1)*len(Looks(p.Samples)))}
}

// BetweenRuns returns the rule for so many comparisons of a run with earlier ones.
// Their samples are all taken, so it does not pay for repeated looks.
func BetweenRuns(run *record.Run, workload string, comparisons int) Rule {
	rule := NewRule(&run.Plan, workload, comparisons)
	rule.Alpha *= float64(len(Looks(run.Plan.Samples)))
	return rule
}

// For returns the rule for a metric.
func (r Rule) For(m plan.Metric) Rule {
	r.Metric = m
	return r
}

// Compare decides whether b is slower than a. Neither may be empty.
//
// Under the wall clock only the rounds that both took part in count. If there
// are none, the caller must have seen to it that they come from one host.
func (r Rule) Compare(a, b []record.Sample) Comparison {
	apart := false
	if !r.Clock.Repeatable() {
		if x, y := SideBySide(a, b); len(x) > 0 {
			a, b = x, y
		} else {
			apart = true
		}
	}
	aOut, bOut := TimedOut(a), TimedOut(b)
	if aOut && bOut {
		return Comparison{Change: Undecided, Doubt: TimeLimit}
	}
	x, y := reals(a), reals(b)
	ratio := median(y) / median(x)
	floor := r.Clock.NoiseFloor(min(median(x), median(y)))
	if apart {
		floor = apartFloor
	}
	centre := math.Log(ratio)
	s := r.span(x, y, aOut, bOut).widen(centre, floor)
	c := Comparison{Change: r.judge(s), Ratio: &ratio, AtLeast: aOut || bOut}
	if s.bounded() && !c.AtLeast {
		c.Interval = &[2]float64{math.Exp(max(s.lo, -99)), math.Exp(min(s.hi, 99))}
	}

	// What the verdict would be if the samples left no doubt but the floor.
	best := r.judge(span{centre - floor, centre + floor})
	switch {
	case !r.Clock.Repeatable() && a[0].Engine != b[0].Engine:
		c.Doubt = OtherMachine
	case aOut && best != Faster, bOut && best != Slower:
		c.Doubt = TimeLimit
	case r.Clock.Repeatable() && !c.AtLeast && (readDisk(a) || readDisk(b)):
		c.Doubt = ReadDisk
	case r.Clock.Repeatable() && !c.AtLeast && (waited(a) || waited(b)):
		c.Doubt = Waited
	case c.Change != Undecided:
		if c.Detail = mixDoubt(r, c, a, b); c.Detail == "" {
			return c
		}
		c.Doubt = Hardware
	case apart:
		c.Doubt = Apart
	case !s.bounded():
		c.Doubt = FewSamples
	case best == Undecided && s.hi-s.lo < 2.5*floor:
		c.Doubt = AtThreshold
	default:
		c.Doubt = Noise
	}
	c.Change = Undecided
	return c
}

func (r Rule) span(x, y []float64, xOut, yOut bool) span {
	a, b := sortedLogs(x), sortedLogs(y)
	if s := rankSpan(a, b, r.Alpha); s.bounded() || !r.Clock.Repeatable() {
		return s
	}
	// Counted instructions would reach the limit again, so a time-out is not
	// repeated: it stands for as many samples as the other side has.
	if xOut {
		a = slices.Repeat([]float64{median(a)}, len(b))
	} else if yOut {
		b = slices.Repeat([]float64{median(b)}, len(a))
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
	if TimedOut(samples) || waited(samples) || readDisk(samples) {
		return true
	}
	x := reals(samples)
	s := r.span(x, x, false, false)
	return s.hi-s.lo < math.Log1p(r.Threshold)/2
}
