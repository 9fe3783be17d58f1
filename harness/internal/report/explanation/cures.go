package explanation

import (
	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func (e writer) curesSection() Section {
	s, names := e.newSection("What cures it", evidence.OfCures), e.names()
	fast, slow := e.Sides()
	if len(e.Cures) == 0 {
		if len(s.Notes) == 0 {
			s.note("The run has no other variant of %s. To try a remedy, add it under \"variants\" and run again.", e.Cells[slow].Release)
		}
		return s
	}
	s.Table = doc.Table{Preformatted: true, Columns: []doc.Column{{Title: "variant"}, number("time"), number("against " + names[slow]), number("against " + names[fast])}}
	for _, c := range e.Cures {
		time := timeOf(evidence.Usage{Real: c.Seconds, TimedOut: c.TimedOut})
		if e.Cells[fast].Release == e.Cells[slow].Release && e.Cells[fast].Variant == c.Variant {
			s.Table.Add(c.Variant, time, phrase.Short(c.Effect), "")
		} else {
			s.Table.Add(c.Variant, time, phrase.Short(c.Effect), phrase.Short(c.Left))
		}
		if !e.Comparison.Change.Moved() || c.Effect.Change != verdict.Faster {
			continue
		}
		effect := c.Variant + " is " + phrase.Verdict(c.Effect)
		switch {
		case c.Left.Change == verdict.Same, c.Left.Change == verdict.Faster, c.Seconds <= e.Usage[fast].Real:
			s.conclude("The variant %s removes the difference: %s+%s.", c.Variant, e.Cells[slow].Release, effect)
		case e.Usage[slow].TimedOut:
			s.conclude("The variant %s removes part of the difference: %s+%s.", c.Variant, e.Cells[slow].Release, effect)
		default:
			share := (e.Usage[slow].Real - c.Seconds) / e.Split().Step
			s.conclude("The variant %s removes %s of the difference: %s+%s.", c.Variant, percent(min(share, 0.99)), e.Cells[slow].Release, effect)
		}
	}
	if len(s.conclusions) == 0 && e.Comparison.Change.Moved() {
		s.conclude("No variant that was measured is shown to reduce the difference.")
	}
	return s
}
