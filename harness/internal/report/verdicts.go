package report

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// verdicts returns what the run shows, row by row, and last a bisection's outcome.
func (s *sheet) verdicts() []phrase.Note {
	var notes []phrase.Note
	for _, r := range s.rows {
		notes = append(notes, s.stepNotes(r)...)
		for _, drift := range r.drifts {
			notes = append(notes, s.driftNote(r, drift))
		}
		notes = append(notes, r.effectNotes()...)
		notes = append(notes, r.timeoutNotes()...)
	}
	if s.run.Bisection != nil {
		notes = append(notes, s.bisectionNote())
	}
	return notes
}

func (s *sheet) stepNotes(r *row) []phrase.Note {
	steps := r.steps()
	if len(steps) == 0 {
		// A variant on one release has its effect to speak for it.
		if s.run.Shard != nil || s.run.Bisection != nil || len(r.columns) == 1 && r.columns[0].effect != nil {
			return nil
		}
		return []phrase.Note{{Text: r.Label() + ": fewer than two releases were measured, so there is no pair to compare."}}
	}
	var notes []phrase.Note
	var doubts groups[verdict.Doubt, int]
	var same []string
	for i, step := range steps {
		switch {
		case step.Change.Moved() || len(step.Warnings) > 0 || len(steps) == 1:
			notes = append(notes, s.stepNote(r, step))
		case step.Change == verdict.Undecided:
			doubts.add(step.Doubt, i)
		default:
			same = append(same, phrase.Bracket(step.From, step.To))
		}
	}
	for doubt, members := range doubts.all() {
		var pairs []string
		for _, i := range members {
			pairs = append(pairs, phrase.Bracket(steps[i].From, steps[i].To))
			if len(members) <= 3 {
				notes = append(notes, s.stepNote(r, steps[i]))
			}
		}
		if len(members) > 3 {
			notes = append(notes, phrase.Note{Tone: phrase.Tone(verdict.Undecided),
				Text:    fmt.Sprintf("%s: %d pairs are undecided.", r.Label(), len(pairs)),
				Details: []string{"They are " + phrase.List(pairs) + ".", phrase.Sentence(phrase.Advice(doubt))}})
		}
	}
	if len(same) > 0 {
		which := same[0] + " is"
		if len(same) == len(steps) {
			which = fmt.Sprintf("every measured pair from %s to %s is", steps[0].From, steps[len(steps)-1].To)
		} else if len(same) > 1 {
			which = fmt.Sprintf("the other %d pairs are", len(same))
		}
		notes = append(notes, phrase.Note{Tone: phrase.Tone(verdict.Same),
			Text: fmt.Sprintf("%s: %s the same, within %s.", r.Label(), which, phrase.Percent(r.workload.Threshold))})
	}
	return notes
}

func (s *sheet) stepNote(r *row, step verdict.Step) phrase.Note {
	return phrase.Note{Tone: phrase.Tone(step.Change), Text: phrase.Step(step),
		Details: slices.Concat(r.evidence(step), s.gaps(r, step), cautions(step, s.onStep(step)))}
}

func (s *sheet) driftNote(r *row, drift verdict.Step) phrase.Note {
	note := phrase.Note{Tone: phrase.Tone(drift.Change), Text: phrase.Drift(drift), Details: slices.Concat(r.evidence(drift), cautions(drift, s.onDrift(drift)))}
	if drift.Change.Moved() {
		note.Details = append(note.Details, fmt.Sprintf("No pair of neighbours in between shows a change of over %s by itself.", phrase.Percent(r.workload.Threshold)))
	}
	return note
}

// evidence gives the two times of a step that moved, and what the control adds.
func (r *row) evidence(step verdict.Step) []string {
	if !step.Change.Moved() {
		return nil
	}
	sentences := []string{fmt.Sprintf("It went from %s to %s.", spoken(*r.column(step.From).subject), spoken(*r.column(step.To).subject))}
	control := ""
	if step.ControlRatio != nil {
		control = fmt.Sprintf(": the control takes %s the time", phrase.Ratio(*step.ControlRatio))
	}
	switch {
	case step.Scope == verdict.OnlySubject:
		sentences = append(sentences, "Only the subject stepped"+control+".")
	case step.Scope == verdict.MostlySubject:
		sentences = append(sentences, "The subject stepped clearly more than the control"+control+".")
	case step.Scope == verdict.Everything:
		sentences = append(sentences, "Everything stepped, not only the subject"+control+".")
	case r.workload.Control != "":
		sentences = append(sentences, "It is not known whether only the subject stepped"+control+".")
	}
	return sentences
}

func spoken(c verdict.Cell) string {
	if c.Status == verdict.Timeout {
		return "at least " + phrase.Seconds(*c.Limit) + " (a time-out)"
	}
	return phrase.Time(c)
}

// gaps says why a step spans more than two neighbours.
func (s *sheet) gaps(r *row, step verdict.Step) []string {
	var why groups[string, string]
	line := s.run.Plan.Line(r.Series)
	for _, release := range step.Skipped {
		switch c := r.column(release); {
		case c != nil && c.subject != nil:
			why.add("%s failed", release)
		case !slices.Contains(line, release):
			why.add("the matrix file leaves out %s", release)
		case s.run.Bisection != nil:
			why.add("the bisection did not visit %s", release)
		default:
			why.add("the run did not reach %s", release)
		}
	}
	var sentences []string
	for reason, releases := range why.all() {
		sentences = append(sentences, "The bracket is wider because "+fmt.Sprintf(reason, phrase.List(releases))+".")
	}
	return sentences
}

// cautions gives why a step is undecided, its warnings, and whether it is known.
func cautions(step verdict.Step, ruling gate.Ruling) []string {
	sentences := append(advice(step.Doubt), phrase.Warnings(step)...)
	if len(ruling.Entries) > 0 {
		sentences = append(sentences, standing(ruling)...)
	}
	return sentences
}

func (s *sheet) onStep(step verdict.Step) gate.Ruling {
	return gate.OnStep(&s.run.Plan, s.run.Plan.Known, step)
}

func (s *sheet) onDrift(drift verdict.Step) gate.Ruling {
	return gate.OnDrift(&s.run.Plan, s.run.Plan.Known, drift)
}

func advice(d verdict.Doubt) []string {
	if d == "" {
		return nil
	}
	return []string{phrase.Sentence(phrase.Advice(d))}
}

func effectNote(e verdict.Effect) phrase.Note {
	return phrase.Note{Tone: phrase.Tone(e.Change), Details: advice(e.Doubt),
		Text: fmt.Sprintf("%s: against unchanged %s, the variant is %s.", e.Series.Label(), e.Release, phrase.Verdict(e.Comparison))}
}

func (r *row) effectNotes() []phrase.Note {
	var notes []phrase.Note
	var same []string
	for _, c := range r.columns {
		switch {
		case c.effect == nil:
		case c.effect.Change == verdict.Same:
			same = append(same, c.release)
		default:
			notes = append(notes, effectNote(*c.effect))
		}
	}
	if len(same) > 0 {
		notes = append(notes, phrase.Note{Tone: phrase.Tone(verdict.Same),
			Text: fmt.Sprintf("%s: against unchanged %s, the variant is the same, within %s.", r.Label(), phrase.List(same), phrase.Percent(r.workload.Threshold))})
	}
	return notes
}

func (r *row) timeoutNotes() []phrase.Note {
	var limits groups[string, string]
	for _, which := range []plan.Case{plan.Subject, plan.Control} {
		for _, c := range r.columns {
			if cell := c.cell(which); cell != nil && cell.Status == verdict.Timeout {
				limits.add(fmt.Sprintf("%s: the %s timed out, so it takes at least %s", r.Label(), phrase.Role(which), phrase.Seconds(*cell.Limit)), c.release)
			}
		}
	}
	var notes []phrase.Note
	for text, releases := range limits.all() {
		notes = append(notes, phrase.Note{Tone: phrase.Warning, Text: text + ", on " + phrase.List(releases) + "."})
	}
	return notes
}
