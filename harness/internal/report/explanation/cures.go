package explanation

import (
	"fmt"
	"slices"
	"strings"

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
	cured := false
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
		if e.Reduces(c) && !cured { // the quickest comes first
			cured = true
			s.say(!e.isFastSide(c), e.cure(c))
			s.say(true, setupSentence(c))
		} else {
			s.say(false, e.cure(c))
		}
	}
	s.figures = doc.Doc{table}
	if !cured && e.Comparison.Change == verdict.Slower {
		s.say(true, e.nextStep())
	}
	return s
}

// setupSentence quotes a variant's script, or is "" if that is too long for a sentence.
func setupSentence(c evidence.Cure) string {
	const longest = 100
	setup := strings.TrimSpace(c.Setup)
	if setup == "" || len(setup) > longest || strings.Contains(setup, "\n") {
		return ""
	}
	return fmt.Sprintf(`To apply %s, run "%s".`, c.Variant, setup)
}

// nextStep says what to do about a slowdown that no variant cures.
func (e writer) nextStep() string {
	if e.Subject != "" || e.Commands[0] != e.Commands[1] { // the commit, or the command, is what to look at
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
func (e writer) cure(c evidence.Cure) string {
	if !e.Comparison.Change.Moved() || c.Effect.Change != verdict.Faster {
		return ""
	}
	fast, slow := e.Sides()
	from, to := e.Cells[fast].Release, e.Cells[slow].Release
	effect := fmt.Sprintf("%s+%s is %s", to, c.Variant, phrase.Short(c.Effect))
	if b := c.Beside; b != nil {
		times := fmt.Sprintf("with it, %s takes %s and %s takes %s",
			from, phrase.Seconds(b.Seconds), to, phrase.Seconds(c.Seconds))
		was, left := e.Usage[slow].Real/e.Usage[fast].Real, c.Seconds/b.Seconds
		switch {
		case b.Levels():
			return fmt.Sprintf("The variant %s removes the difference: %s.", c.Variant, times)
		case e.Reduces(c):
			return fmt.Sprintf("The variant %s reduces the difference from %s to %s: %s.",
				c.Variant, phrase.Ratio(was), phrase.Ratio(left), times)
		}
		return fmt.Sprintf("The variant %s makes %s faster, but the difference stays: %s.",
			c.Variant, to, times)
	}
	what := "the difference"
	if from != to {
		what += " from " + e.names()[fast] + ", where it was not measured"
	}
	switch {
	case c.Left.Change == verdict.Faster && from != to:
		return fmt.Sprintf("The variant %s makes %s faster than %s, "+
			"where it was not measured and may help as much: %s.",
			c.Variant, to, e.names()[fast], effect)
	case c.Left.Change == verdict.Same, c.Seconds <= e.Usage[fast].Real:
	case e.Usage[slow].TimedOut:
		what = "part of " + what
	default:
		what = percent(min((e.Usage[slow].Real-c.Seconds)/e.Split().Step, 0.99)) + " of " + what
	}
	return fmt.Sprintf("The variant %s removes %s: %s.", c.Variant, what, effect)
}
