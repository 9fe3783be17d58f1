package verdict

import "math"

// A Change is the verdict on a pair of cells.
type Change string

// The verdicts. Of any metric, Slower means worse and Faster better.
const (
	Slower    Change = "slower"
	Faster    Change = "faster"
	Same      Change = "same"
	Undecided Change = "undecided"
)

// Moved reports whether the verdict is slower or faster.
func (c Change) Moved() bool { return c == Slower || c == Faster }

// A Basis is the measurement that a verdict rests on.
type Basis string

// The bases of a verdict on the instruction clock. One in a metric that follows no clock has none.
const (
	Instructions Basis = "instructions"
	Processor    Basis = "processor" // it overruled the count
)

// A Comparison is the verdict on a pair, and its evidence.
type Comparison struct {
	Change   Change      `json:"change"`
	Ratio    *float64    `json:"ratio"`    // later over earlier; nil if both timed out, or the earlier is zero
	Interval *[2]float64 `json:"interval"` // nil if the samples are too few, or one side timed out or is zero
	// AtLeast marks a ratio bounded by a time-out: the true one is further from 1.
	AtLeast   bool    `json:"at_least"`
	ByMeans   bool    `json:"by_means,omitempty"` // the ratio is that of the means, and not of the medians
	Higher    bool    `json:"higher_is_better,omitempty"`
	DecidedBy Basis   `json:"decided_by,omitempty"`
	Doubt     Doubt   `json:"doubt,omitempty"`
	Evidence  *Remark `json:"-"`                // the figures behind the doubt, if there are any
	Detail    string  `json:"detail,omitempty"` // Evidence as a report words it

	Processor *CrossCheck `json:"processor,omitempty"` // nil unless instructions were counted, in one run
	Counted   *Comparison `json:"counted,omitempty"`   // the count's own verdict, if the processor overruled it

	suspected Change // what the interval alone says of an undecided pair
}

// Factor returns how many times the larger figure holds the smaller. It is infinite if one is zero.
func (c Comparison) Factor() float64 {
	if c.Ratio == nil {
		return math.Inf(1)
	}
	return max(*c.Ratio, 1 / *c.Ratio)
}

// Count returns the verdict as it was before the cross-check.
func (c Comparison) Count() Comparison {
	if c.Counted != nil {
		return *c.Counted
	}
	return c
}

// Tentative takes a step that lacks nothing but its confirmation for a step. That
// is good enough to steer a search, and is never reported as a verdict.
func (c Comparison) Tentative() Comparison {
	if c.Doubt == Unconfirmed {
		c.Change, c.Doubt = c.suspected, ""
	}
	return c
}
