package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// headline answers the tool's question in a few words, and claims no more than the run shows.
func (s *sheet) headline() string {
	text := s.answer()
	if n := s.failedCells(); n > 0 {
		text += "; " + phrase.Count(n, "cell") + " failed"
	}
	if s.shortfall != "" {
		text += " (the run is incomplete)"
	}
	return text
}

func (s *sheet) answer() string {
	if shard := s.run.Shard; shard != nil {
		return fmt.Sprintf("Shard %d of %d, not yet merged", shard.Index, shard.Count)
	}
	if b := s.run.Bisection; b != nil && b.Outcome != store.Narrowed {
		return strings.TrimSuffix(s.bisectionNote().Text, ".")
	}
	all := slices.Concat(s.result.Steps, s.result.Drifts)
	with := func(change verdict.Change) []verdict.Step {
		return slices.DeleteFunc(slices.Clone(all), func(step verdict.Step) bool { return step.Change != change })
	}
	moved, undecided := with(verdict.Slower), len(with(verdict.Undecided))
	if len(moved) == 0 {
		moved = with(verdict.Faster)
	}
	switch {
	case len(moved) > 0 && undecided > 0:
		return since(moved) + "; " + phrase.Count(undecided, "pair") + " undecided"
	case len(moved) > 0:
		return since(moved)
	case undecided > 0:
		return fmt.Sprintf("Undecided in %d of %s", undecided, phrase.Count(len(all), "pair"))
	case len(all) == 0:
		return "No two releases to compare"
	}
	return "No change between the measured releases"
}

// since sums up steps that moved the same way. "Since" is kept for a single
// bracket of neighbours.
func since(steps []verdict.Step) string {
	workloads, brackets := map[string]bool{}, map[string]bool{}
	for _, step := range steps {
		workloads[step.Workload], brackets[phrase.Bracket(step.From, step.To)] = true, true
	}
	first := steps[0]
	subject, place := first.Workload+" is", "since "+first.To
	if len(workloads) > 1 {
		subject = phrase.Count(len(workloads), "workload") + " are"
	}
	if len(brackets) > 1 {
		place = "in " + phrase.Count(len(brackets), "bracket")
	} else if len(first.Skipped) > 0 {
		place = "on " + first.To + " than on " + first.From
	}
	return fmt.Sprint(subject, " ", first.Change, " ", place)
}

// summary returns the verdicts and caveats for a page: the weightiest first.
func (s *sheet) summary() []phrase.Note {
	notes := s.verdicts()
	var first []phrase.Note
	if s.run.Bisection != nil {
		first, notes = notes[len(notes)-1:], notes[:len(notes)-1]
	}
	notes = append(s.caveats(), notes...)
	order := []phrase.Tone{phrase.Tone(verdict.Slower), phrase.Tone(verdict.Faster), phrase.Failed,
		phrase.Tone(verdict.Undecided), phrase.Warning, phrase.Tone(verdict.Same), phrase.Neutral}
	slices.SortStableFunc(notes, func(a, b phrase.Note) int { return slices.Index(order, a.Tone) - slices.Index(order, b.Tone) })
	return slices.Concat(first, notes)
}
