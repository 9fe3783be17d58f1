package evidence

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Cure is a variant, tried on the slower side's release.
type Cure struct {
	Variant  string             `json:"variant"`
	Setup    string             `json:"setup,omitempty"` // its script, if that is all there is to it
	Seconds  float64            `json:"seconds"`         // the limit, if it timed out
	TimedOut bool               `json:"timed_out,omitempty"`
	Effect   verdict.Comparison `json:"effect"` // against the slower side
	Left     verdict.Comparison `json:"left"`   // against the faster side
	// Beside is the same variant on the faster side's release, if it was measured there.
	Beside *Beside `json:"beside,omitempty"`
}

// Beside compares a variant on the two releases.
type Beside struct {
	Seconds float64            `json:"seconds"` // on the faster side's release
	Step    verdict.Comparison `json:"step"`    // from there to the slower side's
}

// Levels reports whether the slower release is no longer slower when both have the variant.
func (b *Beside) Levels() bool {
	return b.Step.Change == verdict.Same || b.Step.Change == verdict.Faster
}

// Reduces reports whether a variant makes the step smaller. One that halves
// both sides' times leaves their ratio as it was, and that is what a step is.
func (e *Explanation) Reduces(c Cure) bool {
	fast, slow := e.Sides()
	return e.Comparison.Change.Moved() && c.Effect.Change == verdict.Faster && (c.Beside == nil || c.Beside.Levels() ||
		math.Log(c.Seconds/c.Beside.Seconds) < Most*math.Log(e.Usage[slow].Real/e.Usage[fast].Real))
}

// A Saving is where a variant that cures the step saves its time. Its two sides run the same
// programs, so their code can be paired by name where that of two releases cannot.
type Saving struct {
	Cells   [2]plan.CellID `json:"cells"` // one release with the variant, and without
	Profile Profile        `json:"profile"`
}
