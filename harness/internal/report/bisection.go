package report

import (
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func (s *sheet) bisectionNote() phrase.Note {
	b := s.run.Bisection
	ends := fmt.Sprintf("the ends, %s and %s,", b.First, b.Last)
	note := phrase.Note{Tone: phrase.Warning}
	switch {
	case b.Outcome == record.Narrowed && b.Bracket != nil:
		note.Text = "The bisection narrowed the change to " + phrase.Bracket(b.Bracket.From, b.Bracket.To)
		if change := s.bracketChange(); change.Moved() {
			note.Tone, note.Text = phrase.Tone(change), note.Text+": "+string(change)
		}
	case b.Outcome == record.Range && b.Bracket != nil:
		note.Text = "The bisection can give only a range: the change lies within " + phrase.Bracket(b.Bracket.From, b.Bracket.To)
	case b.Outcome == record.SameEnds:
		note.Tone, note.Text = phrase.Tone(verdict.Same), "There is nothing to bisect: "+ends+" are the same"
	case b.Outcome == record.Undecided:
		note.Tone, note.Text = phrase.Tone(verdict.Undecided), "The bisection is undecided: "+ends+" were shown neither to differ nor to agree"
	case b.Outcome == record.EndFailed:
		note.Tone, note.Text = phrase.Failed, "The bisection could not start: one of "+ends+" failed"
	default:
		note.Text = "The bisection stopped before it had an answer"
	}
	note.Text += "."
	if b.Bracket != nil && len(b.Bracket.Skipped) > 0 {
		note.Details = append(note.Details, "The change may also have come with "+phrase.List(b.Bracket.Skipped)+", in between.")
	}
	for _, text := range b.Notes {
		note.Details = append(note.Details, "Note: "+strings.TrimSuffix(text, ".")+".")
	}
	if len(b.Visited) > 0 {
		note.Details = append(note.Details, fmt.Sprintf("It visited %d of %s: %s.",
			len(b.Visited), phrase.Count(len(s.run.Plan.Line(b.Series)), "release"), strings.Join(b.Visited, ", ")))
	}
	return note
}

// bracketChange returns the verdict on a bisection's bracket, or "".
func (s *sheet) bracketChange() verdict.Change {
	b := s.run.Bisection
	from, to := b.Series.On(b.Bracket.From).Cell(plan.Subject), b.Series.On(b.Bracket.To).Cell(plan.Subject)
	if !verdict.Measured(s.run.Cell(from)) || !verdict.Measured(s.run.Cell(to)) {
		return ""
	}
	return verdict.RuleFor(&s.run.Manifest, b.Series.Workload).Across(s.run, from, s.run, to).Change
}
