package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// stepFindings gives each step that is news its own finding, and sums up the rest.
func (r *row) stepFindings(m verdict.Metric) (all []finding) {
	steps, in, bisection := r.steps(m.Name), phrase.For(m.Name).In, r.run.Bisection
	if len(steps) == 0 && r.judgedByNumbers() {
		return nil
	} else if len(steps) == 0 {
		if c := r.columns[0].subject; m.Name == plan.Time && r.run.Plan.Commands && c != nil && c.Status == verdict.OK {
			return unranked([]phrase.Note{{Text: r.alone() + phrase.Counting(r.run.Plan.Clock) + "."}})
		}
		// A variant on one release has its effect to speak for it.
		if m.Name != plan.Time || r.run.Shard != nil || bisection != nil || r.earlier != nil ||
			len(r.columns) == 1 && r.columns[0].effect != nil {
			return nil
		}
		return unranked([]phrase.Note{{Text: r.Label() +
			": fewer than two releases were measured, so there is no pair to compare."}})
	}
	var doubts groups[verdict.Doubt, *verdict.Step]
	var same, steered []string
	checked := true // the processor has confirmed all that are the same
	for _, step := range steps {
		switch {
		case step.Change.Moved() || step.Counted != nil || len(step.Warnings)+len(step.Notes) > 0 || len(steps) == 1:
			all = append(all, r.stepFinding(step))
		case m.Advisory && step.Change == verdict.Undecided && bisection == nil:
			// Nobody asked about this metric, and the table shows that this pair is open.
		case step.Change == verdict.Undecided && bisection != nil && bisection.Outcome == record.Narrowed:
			steered = append(steered, phrase.Bracket(step.From, step.To))
		case step.Change == verdict.Undecided:
			doubts.add(step.Doubt, &step)
		default:
			same, checked = append(same, phrase.Bracket(step.From, step.To)), checked &&
				phrase.OnProcessor(step.Comparison)
		}
	}
	for doubt, members := range doubts.all() {
		if len(members) > 3 {
			pairs := phrase.ListOf(members, func(step *verdict.Step) string {
				return phrase.Bracket(step.From, step.To)
			})
			all = append(all, finding{Note: phrase.Note{Tone: phrase.Undecided,
				Text:    fmt.Sprintf("%s: %d pairs are undecided%s.", r.Label(), len(members), in),
				Details: []string{"They are " + pairs + ".", phrase.Sentence(phrase.Advice(doubt))}}})
			continue
		}
		for _, step := range members {
			all = append(all, r.stepFinding(*step))
		}
	}
	if len(steered) > 0 {
		all = append(all, finding{Note: phrase.Note{
			Text: fmt.Sprintf("%s: the search did not need a verdict on %s%s, and left that open.",
				r.Label(), phrase.List(steered), in)}})
	}
	switch {
	case len(same) == len(steps):
		every := fmt.Sprintf("every measured pair from %s to %s is", steps[0].From, steps[len(steps)-1].To)
		all = append(all, r.sameFinding(every, m, checked))
	case len(same) > 1:
		all = append(all, r.sameFinding(fmt.Sprintf("the other %d pairs are", len(same)), m, checked))
	case len(same) == 1:
		all = append(all, r.sameFinding(same[0]+" is", m, checked))
	}
	return all
}

func (r *row) stepFinding(step verdict.Step) finding {
	f := r.pairFinding(phrase.Bracket(step.From, step.To), step, gate.OnStep(&r.run.Plan, step))
	f.Details = append(f.Details, r.gaps(step)...)
	// A bisection ends on its commit anyway.
	if c := r.run.Plan.Release(step.To).Origin; c.Hash != "" && step.Change.Moved() && r.run.Bisection == nil {
		f.Details = append(f.Details, fmt.Sprintf("%s is commit %s.", step.To, phrase.Commit(c)))
	}
	return f
}

func (r *row) driftFinding(drift verdict.Step) finding {
	f := r.pairFinding("the drift over "+phrase.Bracket(drift.From, drift.To), drift, gate.OnDrift(&r.run.Plan, drift))
	if drift.Change.Moved() {
		f.Details = append(f.Details, "No pair of neighbours in between shows such a change by itself.")
	}
	return f
}

func (r *row) pairFinding(pair string, step verdict.Step, ruling gate.Ruling) finding {
	f := pairSentence(r.Label(), pair, step.Metric, step.Comparison, *r.on[step.From].subject, *r.on[step.To].subject)
	for _, note := range step.Notes {
		f.Details = append(f.Details, phrase.Sentence(note))
	}
	if step.Metric == plan.Time && step.Change.Moved() && r.workload.Control != "" {
		f.Details = append(f.Details, r.scope(step))
	}
	f.warn(step.Warnings)
	f.Details = append(f.Details, known(ruling)...)
	return f
}

// scope says what the control adds to a step that moved.
func (r *row) scope(step verdict.Step) string {
	text := map[verdict.Scope]string{
		verdict.OnlySubject:   "Only the subject stepped",
		verdict.MostlySubject: "The subject stepped clearly more than the control",
		verdict.Everything:    "Everything stepped, not only the subject",
		"":                    "It is not known whether only the subject stepped",
	}[step.Scope]
	switch ratio := step.ControlRatio; {
	case ratio == nil:
		return text + "."
	case r.slight(*ratio):
		return text + ": the control's time changed by " + phrase.Delta(*ratio) + "."
	default:
		return text + ": the control is " + phrase.Change(*ratio) + "."
	}
}

// slight reports whether a ratio is too near 1 to be called slower or faster.
func (r *row) slight(ratio float64) bool {
	return phrase.Factor(ratio) <= 1+max(r.workload.Threshold, 0.001) && ratio < 2
}

// known says how a slowdown stands to the known steps that cover it.
func known(r gate.Ruling) []string {
	limit := fmt.Sprintf("its max_ratio of %.4g", r.Limit)
	switch {
	case len(r.Entries) == 0:
		return nil
	case math.IsInf(r.Limit, 1):
		return []string{"It is known."}
	case r.Status == gate.Slowdown:
		return []string{"It is known, but has outgrown " + limit + "."}
	case r.Hidden:
		return []string{"It is known, but the time limit hides whether it has outgrown " + limit + ".",
			"Raise timeout to find out."}
	case r.Status == gate.Undecided:
		return []string{"It is known, but may have outgrown " + limit + ", which lies within the interval."}
	}
	return []string{"It is known, and within " + limit + "."}
}

// gaps says why a step spans more than two neighbours.
func (r *row) gaps(step verdict.Step) []string {
	var why groups[string, string]
	line := r.run.Plan.Line(r.Series)
	for _, release := range step.Skipped {
		switch c := r.on[release]; {
		case c != nil && c.subject != nil:
			why.add("%s failed", release)
		case len(r.run.Cell(r.On(release).Cell(plan.Checked)).Samples) > 0:
			why.add("the bisection timed %s only on the processor", release)
		case r.run.Bisection != nil:
			why.add("the bisection did not visit %s", release)
		case !slices.Contains(line, release):
			why.add("the matrix file leaves out %s", release)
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
