package phrase

import (
	"fmt"
	"math"
	"strings"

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

// shown reports whether a ratio means anything: that of two machines does not, nor one with zero.
func shown(c verdict.Comparison) bool {
	return !math.IsInf(c.Factor(), 0) && c.Doubt != verdict.OtherMachine
}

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
		return ">= " + Ratio(c.Factor()) + " " + word
	}
	return Ratio(c.Factor()) + " " + word
}

// VerdictOn gives a comparison with its interval: "124x faster (123x to 125x)",
// "3.08x more memory (3.01x to 3.15x)" or "the same (-0.4% to +0.4%)".
func VerdictOn(m plan.Metric, c verdict.Comparison) string {
	text := Direction(m, c.Change)
	switch {
	case c.Change == verdict.Undecided:
		text = "undecided" + For(m).In
	case c.Change == verdict.Same:
		text = "the " + text
	case shown(c) && c.AtLeast:
		text = "at least " + Ratio(c.Factor()) + " " + text
	case shown(c):
		text = Ratio(c.Factor()) + " " + text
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

func withVerb(m plan.Metric, c verdict.Comparison) string {
	if c.Change == verdict.Undecided {
		return "is " + VerdictOn(m, c)
	}
	return For(m).Is + " " + VerdictOn(m, c)
}

// Lead returns the figures that a verdict leads with: the processor's, if it agrees with the count.
func Lead(c verdict.Comparison) verdict.Comparison {
	if agrees(c) {
		return c.Processor.Comparison()
	}
	return c
}

// OnProcessor reports whether the real processor has given a verdict, by itself or with the count.
func OnProcessor(c verdict.Comparison) bool { return c.Counted != nil || agrees(c) }

func agrees(c verdict.Comparison) bool {
	return c.Counted == nil && c.Processor != nil && c.Processor.Change == c.Change && c.Change != verdict.Undecided
}

// Predicate is a verdict with its verb, and a change without its interval: "is 1.50x slower"
// or "needs 3.08x more memory".
func Predicate(m plan.Metric, c verdict.Comparison) string {
	if c.Change.Moved() {
		c.Interval = nil
	}
	return withVerb(m, c)
}

// Finding is the end of a sentence about two cells, without its full stop: "is 1.50x slower (1.49x to 1.51x),
// from 200.0 ms to 300.0 ms, counting instructions". After a cross-check it gives the processor's ratio first.
func Finding(m plan.Metric, c verdict.Comparison, before, after verdict.Cell) string {
	return FindingWith(m, c, Spoken(m, before), Spoken(m, after))
}

// FindingWith is Finding for two counted figures that are given.
func FindingWith(m plan.Metric, c verdict.Comparison, before, after string) string {
	count, figures := c.Count(), ""
	if count.Change.Moved() || count.Change == verdict.Undecided && shown(count) {
		figures = fmt.Sprintf(", from %s to %s", before, after)
	}
	if !OnProcessor(c) {
		if c.DecidedBy == verdict.Instructions {
			figures += Counting(plan.Instructions)
		}
		return withVerb(m, c) + figures
	}
	text := withVerb(m, Lead(c)) + " on the processor"
	if c.Change.Moved() && m == plan.Time {
		text += fmt.Sprintf(", from %s to %s", Seconds(c.Processor.Before), Seconds(c.Processor.After))
		figures = "" // the table has them
	}
	count.Interval = nil
	counted := strings.Replace(VerdictOn(m, count), For(m).In, "", 1)
	switch {
	case c.Counted != nil:
		return text + ", though it is " + counted + " when counting instructions"
	case c.Change == verdict.Same:
		return text + ", and also when counting instructions"
	}
	return text + ", and " + counted + " when counting instructions" + figures
}

// Counting is the clause that ends a verdict on the instruction clock. Instructions
// differ in cost, and a verdict is often quoted without the report around it.
func Counting(clock plan.Clock) string {
	if clock.Repeatable() {
		return ", counting instructions"
	}
	return ""
}
