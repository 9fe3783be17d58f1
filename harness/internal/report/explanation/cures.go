package explanation

import (
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func (e writer) curesSection() section {
	s, names := e.newSection("What cures it", evidence.OfCures), e.names()
	fast, slow := e.Sides()
	table := doc.Table{Preformatted: true, Columns: []doc.Column{{Title: "variant"}, number("time"),
		number("against " + names[slow]), number("against " + names[fast])}}
	beside := slices.ContainsFunc(e.Cures, func(c evidence.Cure) bool { return c.Beside != nil })
	if beside {
		table.Columns = append(table.Columns, number("against the variant on "+e.Cells[fast].Release))
	}
	for _, c := range e.Cures {
		seconds := timeOf(evidence.Usage{Real: c.Seconds, TimedOut: c.TimedOut})
		row := []string{c.Variant, seconds, phrase.Short(c.Effect), phrase.Short(c.Left), ""}
		if e.isFastSide(c) {
			row[3] = ""
		}
		if c.Beside != nil {
			row[4] = phrase.Short(c.Beside.Step)
		}
		table.Add(row[:len(table.Columns)]...)
		sentence, reduces := e.cure(c)
		s.say(reduces && len(s.findings) == 0, sentence) // the quickest comes first
	}
	s.figures = doc.Doc{table}
	if len(s.findings) == 0 && e.Comparison.Change == verdict.Slower {
		s.say(true, e.nextStep())
	}
	return s
}

// nextStep says what to do about a slowdown that no variant cures.
func (e writer) nextStep() string {
	if e.Subject != "" { // the commit is what to look at
		return ""
	}
	if e.Swap == nil || e.Swap.Culprit() == nil {
		return `To test a guess at the cause or a remedy, add it under "variants" and run again.`
	}
	parts := e.blamed()
	for _, p := range parts {
		if p.Kind != evidence.PackagePart && p.Kind != evidence.KernelPart {
			return "" // the user's own
		}
	}
	return "Report the step to the maintainers of " + phrase.ListOf(parts, partName) +
		`, or try a remedy under "variants".`
}

func (e writer) isFastSide(c evidence.Cure) bool {
	fast, slow := e.Sides()
	return e.Cells[fast].Release == e.Cells[slow].Release && e.Cells[fast].Variant == c.Variant
}

// cure says what a variant that speeds the slower side up does to the difference.
func (e writer) cure(c evidence.Cure) (sentence string, reduces bool) {
	if !e.Comparison.Change.Moved() || c.Effect.Change != verdict.Faster {
		return "", false
	}
	fast, slow := e.Sides()
	from, to := e.Cells[fast].Release, e.Cells[slow].Release
	effect := fmt.Sprintf("%s+%s is %s", to, c.Variant, phrase.Short(c.Effect))
	if b := c.Beside; b != nil {
		times := fmt.Sprintf("with it, %s takes %s and %s takes %s",
			from, phrase.Seconds(b.Seconds), to, phrase.Seconds(c.Seconds))
		// A variant that halves both times leaves the ratio as it was, and that is what a step is.
		was, left := e.Usage[slow].Real/e.Usage[fast].Real, c.Seconds/b.Seconds
		switch {
		case b.Step.Change == verdict.Same || b.Step.Change == verdict.Faster:
			return fmt.Sprintf("The variant %s removes the difference: %s.", c.Variant, times), true
		case math.Log(left) < most*math.Log(was):
			return fmt.Sprintf("The variant %s reduces the difference from %s to %s: %s.",
				c.Variant, phrase.Ratio(was), phrase.Ratio(left), times), true
		}
		return fmt.Sprintf("The variant %s makes %s faster, but the difference stays: %s.",
			c.Variant, to, times), false
	}
	what := "the difference"
	if from != to {
		what += " from " + e.names()[fast] + ", where it was not measured"
	}
	switch {
	case c.Left.Change == verdict.Faster && from != to:
		return fmt.Sprintf("The variant %s makes %s faster than %s, "+
			"where it was not measured and may help as much: %s.",
			c.Variant, to, e.names()[fast], effect), true
	case c.Left.Change == verdict.Same, c.Seconds <= e.Usage[fast].Real:
	case e.Usage[slow].TimedOut:
		what = "part of " + what
	default:
		what = percent(min((e.Usage[slow].Real-c.Seconds)/e.Split().Step, 0.99)) + " of " + what
	}
	return fmt.Sprintf("The variant %s removes %s: %s.", c.Variant, what, effect), true
}
