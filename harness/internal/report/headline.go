package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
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
	if b := s.run.Bisection; b != nil && b.Outcome != record.Narrowed {
		return strings.TrimSuffix(s.bisectionNote().Text, ".")
	}
	all := slices.Concat(s.result.Steps, s.result.Drifts)
	with := func(change verdict.Change) []verdict.Step {
		return slices.DeleteFunc(slices.Clone(all), func(step verdict.Step) bool { return step.Change != change })
	}
	slower, faster, undecided := with(verdict.Slower), with(verdict.Faster), len(with(verdict.Undecided))
	var clauses []string
	for _, steps := range [][]verdict.Step{slower, faster} {
		if len(steps) > 0 {
			clauses = append(clauses, moved(steps, len(slower) == 0 || len(faster) == 0))
		}
	}
	switch {
	case len(all) == 0:
		return "No two releases to compare"
	case len(clauses) == 0 && undecided == 0:
		return "No change between the measured releases"
	case len(clauses) == 0:
		return fmt.Sprintf("Undecided in %d of %s", undecided, phrase.Count(len(all), "pair"))
	case undecided > 0:
		clauses = append(clauses, phrase.Count(undecided, "pair")+" undecided")
	}
	return strings.Join(clauses, "; ")
}

// moved sums up steps that went the same way. "Since" is kept for one bracket of
// neighbours that lasted: nothing went the other way.
func moved(steps []verdict.Step, lasted bool) string {
	workloads, brackets := map[string]bool{}, map[string]bool{}
	for _, step := range steps {
		workloads[step.Workload], brackets[phrase.Bracket(step.From, step.To)] = true, true
	}
	first := steps[0]
	subject, is := first.Workload, "is"
	if len(workloads) > 1 {
		subject, is = phrase.Count(len(workloads), "workload"), "are"
	}
	switch {
	case len(brackets) > 1:
		return fmt.Sprintf("%s got %s in %d brackets", subject, first.Change, len(brackets))
	case len(first.Skipped) > 0:
		return fmt.Sprintf("%s got %s between %s and %s", subject, first.Change, first.From, first.To)
	case !lasted:
		return fmt.Sprintf("%s got %s with %s", subject, first.Change, first.To)
	}
	return fmt.Sprintf("%s %s %s since %s", subject, is, first.Change, first.To)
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
