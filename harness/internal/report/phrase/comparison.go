package phrase

import (
	"fmt"
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Ratio gives a ratio such as 1.28x. Near 1 it has a digit more, for thresholds of 1%.
func Ratio(r float64) string {
	if r >= 0.9995 && r < 1.1 {
		return fmt.Sprintf("%.3fx", r)
	}
	return digits(r, 3) + "x"
}

// Factor returns how many times the larger of two figures holds the smaller.
// People read "124x faster" at a glance, and "0.00807x the time" not at all.
func Factor(ratio float64) float64 { return max(ratio, 1/ratio) }

// Change words a ratio of times: "1.28x slower", or "4.00x faster" for a quarter.
func Change(ratio float64) string {
	switch {
	case Factor(ratio) < 1.0005:
		return "unchanged"
	case ratio < 1:
		return Ratio(1/ratio) + " faster"
	}
	return Ratio(ratio) + " slower"
}

// Delta gives a ratio without calling it slower or faster: "-0.4%", or "66.0x".
func Delta(ratio float64) string {
	if ratio >= 2 {
		return Ratio(ratio)
	}
	return fmt.Sprintf("%+.1f%%", math.Round(1000*(ratio-1))/10+0) // adding 0 turns -0 into 0
}

// Word names a verdict on a metric: for memory, "more" and "less".
func Word(m plan.Metric, c verdict.Change) string {
	if m == plan.Memory && c.Moved() {
		return map[verdict.Change]string{verdict.Slower: "more", verdict.Faster: "less"}[c]
	}
	return string(c)
}

// shown reports whether a ratio means anything: that of two machines does not.
func shown(c verdict.Comparison) bool { return c.Ratio != nil && c.Doubt != verdict.OtherMachine }

// Short is ShortOn for time.
func Short(c verdict.Comparison) string { return ShortOn(plan.Time, c) }

// ShortOn gives a comparison as a table shows it: "1.28x slower", ">= 40.0x faster" or "+0.2% same".
func ShortOn(m plan.Metric, c verdict.Comparison) string {
	word := Word(m, c.Change)
	switch {
	case !shown(c) || c.AtLeast && !c.Change.Moved():
		return word
	case !c.Change.Moved():
		return Delta(*c.Ratio) + " " + word
	case c.AtLeast:
		return ">= " + Ratio(Factor(*c.Ratio)) + " " + word
	}
	return Ratio(Factor(*c.Ratio)) + " " + word
}

// VerdictOn gives a comparison with its interval: "124x faster (123x to 125x)",
// "3.08x more memory (3.01x to 3.15x)" or "the same (-0.4% to +0.4%)".
func VerdictOn(m plan.Metric, c verdict.Comparison) string {
	text := Word(m, c.Change)
	if c.Change == verdict.Same {
		text = "the same"
	}
	if m == plan.Memory && c.Change != verdict.Undecided {
		text += " memory"
	}
	if !shown(c) {
		return text
	}
	if c.Change.Moved() {
		if text = Ratio(Factor(*c.Ratio)) + " " + text; c.AtLeast {
			text = "at least " + text
		}
	}
	switch {
	case c.Interval == nil:
		return text
	case c.Change.Moved():
		a, b := Factor(c.Interval[0]), Factor(c.Interval[1])
		return fmt.Sprintf("%s (%s to %s)", text, Ratio(min(a, b)), Ratio(max(a, b)))
	}
	return fmt.Sprintf("%s (%s to %s)", text, Delta(c.Interval[0]), Delta(c.Interval[1]))
}

// Predicate is a verdict with its verb, and a change without its interval: "is 1.50x slower" or "needs 3.08x more memory".
func Predicate(m plan.Metric, c verdict.Comparison) string {
	if c.Change.Moved() {
		if c.Interval = nil; m == plan.Memory {
			return "needs " + VerdictOn(m, c)
		}
	}
	return "is " + VerdictOn(m, c)
}

// Finding is the end of a sentence about two cells, without its full stop: "is 1.50x
// slower (1.49x to 1.51x), from 200.0 ms to 300.0 ms, counting instructions".
func Finding(clock plan.Clock, m plan.Metric, c verdict.Comparison, before, after verdict.Cell) string {
	text := "is " + VerdictOn(m, c)
	if m == plan.Memory {
		if text = "needs " + VerdictOn(m, c); c.Change == verdict.Undecided {
			text = "has a peak memory that is " + VerdictOn(m, c)
		}
	}
	if c.Change != verdict.Same && shown(c) {
		text += fmt.Sprintf(", from %s to %s", Spoken(m, before), Spoken(m, after))
	}
	if m == plan.Memory {
		return text
	}
	return text + Counting(clock)
}

// Counting is the clause that ends a verdict on the instruction clock. Instructions
// differ in cost, and a verdict is often quoted without the report around it.
func Counting(clock plan.Clock) string {
	if clock.Repeatable() {
		return ", counting instructions"
	}
	return ""
}

// Figure gives a cell's time or peak memory as a table shows it.
func Figure(m plan.Metric, c verdict.Cell) string {
	switch {
	case m != plan.Memory:
		return Time(c)
	case c.MaxRSS == nil:
		return ""
	}
	return Size(*c.MaxRSS)
}

// Spoken is Figure for a sentence.
func Spoken(m plan.Metric, c verdict.Cell) string {
	if m != plan.Memory && c.Status == verdict.Timeout {
		return "a time-out at " + Seconds(*c.Limit)
	}
	return Figure(m, c)
}
