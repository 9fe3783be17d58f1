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
	if len(e.Cures) == 0 {
		if len(s.Notes) == 0 {
			s.note("The run has no other variant of %s. To try a remedy, add it under \"variants\" and run again.", e.Cells[slow].Release)
		}
		return s
	}
	s.Table = doc.Table{Preformatted: true, Columns: []doc.Column{{Title: "variant"}, number("time"),
		number("against " + names[slow]), number("against " + names[fast])}}
	beside := slices.ContainsFunc(e.Cures, func(c evidence.Cure) bool { return c.Beside != nil })
	if beside {
		s.Table.Columns = append(s.Table.Columns, number("against the variant on "+e.Cells[fast].Release))
	}
	for _, c := range e.Cures {
		row := []string{c.Variant, timeOf(evidence.Usage{Real: c.Seconds, TimedOut: c.TimedOut}), phrase.Short(c.Effect), phrase.Short(c.Left), ""}
		if e.isFastSide(c) {
			row[3] = ""
		}
		if c.Beside != nil {
			row[4] = phrase.Short(c.Beside.Step)
		}
		s.Table.Add(row[:len(s.Table.Columns)]...)
		if sentence, _ := e.cure(c); sentence != "" {
			s.conclude("%s", sentence)
		}
	}
	if len(s.conclusions) == 0 && e.Comparison.Change.Moved() {
		s.conclude("No variant that was measured is shown to reduce the difference.")
	}
	return s
}

func (e writer) isFastSide(c evidence.Cure) bool {
	fast, slow := e.Sides()
	return e.Cells[fast].Release == e.Cells[slow].Release && e.Cells[fast].Variant == c.Variant
}

// cureSentence names the quickest variant that reduces the difference, or is "".
func (e writer) cureSentence() string {
	for _, c := range e.Cures {
		if sentence, reduces := e.cure(c); reduces && !e.isFastSide(c) {
			return sentence
		}
	}
	return ""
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
		times := fmt.Sprintf("with it, %s takes %s and %s takes %s", from, phrase.Seconds(b.Seconds), to, phrase.Seconds(c.Seconds))
		// A variant that halves both times leaves the ratio as it was, and that is what a step is.
		was, left := e.Usage[slow].Real/e.Usage[fast].Real, c.Seconds/b.Seconds
		switch {
		case b.Step.Change == verdict.Same || b.Step.Change == verdict.Faster:
			return fmt.Sprintf("The variant %s removes the difference: %s.", c.Variant, times), true
		case math.Log(left) < most*math.Log(was):
			return fmt.Sprintf("The variant %s reduces the difference from %s to %s: %s.", c.Variant, phrase.Ratio(was), phrase.Ratio(left), times), true
		}
		return fmt.Sprintf("The variant %s makes %s faster, but the difference stays: %s.", c.Variant, to, times), false
	}
	what := "the difference"
	if from != to {
		what += " from " + e.names()[fast] + ", where it was not measured"
	}
	switch {
	case c.Left.Change == verdict.Faster && from != to:
		return fmt.Sprintf("The variant %s makes %s faster than %s, where it was not measured and may help as much: %s.", c.Variant, to, e.names()[fast], effect), true
	case c.Left.Change == verdict.Same, c.Seconds <= e.Usage[fast].Real:
	case e.Usage[slow].TimedOut:
		what = "part of " + what
	default:
		what = percent(min((e.Usage[slow].Real-c.Seconds)/e.Split().Step, 0.99)) + " of " + what
	}
	return fmt.Sprintf("The variant %s removes %s: %s.", c.Variant, what, effect), true
}
