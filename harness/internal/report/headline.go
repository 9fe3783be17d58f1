package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// headline answers the tool's question in a few words, and claims no more than the run shows.
func (s *Sheet) headline() string {
	text := s.answer()
	if n := len(s.Failed()); n > 0 {
		text += "; " + phrase.Count(n, "cell") + " failed"
	}
	if s.shortfall != "" {
		text += " (the run is incomplete)"
	}
	return text
}

// clauses are the parts of a headline.
type clauses []string

// say adds a clause that starts with a word of our own. One that starts with a name keeps its case.
func (c *clauses) say(clause string) {
	if len(*c) == 0 {
		clause = strings.TrimSuffix(phrase.Sentence(clause), ".")
	}
	*c = append(*c, clause)
}

func (s *Sheet) answer() string {
	switch {
	case s.run.Shard != nil:
		return fmt.Sprintf("Shard %d of %d, not yet merged", s.run.Shard.Index, s.run.Shard.Count)
	case s.run.Bisection != nil:
		return strings.Join(s.baselineClauses(clauses{s.bisectionHeadline()}), "; ")
	case s.run.Plan.Commands:
		return strings.Join(s.baselineClauses(clauses{s.commandsHeadline()}), "; ")
	}
	all := slices.Concat(s.result.Steps, s.result.Drifts)
	stock, variants := moves(plan.Time, all)
	memory, variantMemory := moves(plan.Memory, s.result.MemorySteps)
	c := slices.Concat(s.baselineClauses(nil), stock, variants, memory, variantMemory)
	undecided := len(having(all, func(step verdict.Step) bool { return step.Change == verdict.Undecided }))
	switch {
	case len(all) == 0 && len(c) == 0:
		return "No two releases to compare"
	case len(c) == 0 && undecided > 0:
		return fmt.Sprintf("Undecided in %d of %s", undecided, phrase.Count(len(all), "pair"))
	case undecided > 0:
		c.say(phrase.Count(undecided, "pair") + " undecided")
	case len(all) == 0 || len(stock) > 0:
	case len(variants) > 0:
		if slices.ContainsFunc(all, func(step verdict.Step) bool { return step.Variant == "" }) {
			c.say("no change without a variant")
		}
	case len(memory)+len(variantMemory) > 0:
		c.say("no change in time")
	default:
		c.say("no change between the measured releases")
	}
	if open := having(s.result.MemorySteps, func(step verdict.Step) bool {
		return gate.OnStep(&s.run.Plan, plan.Memory, step).Status == gate.Undecided
	}); len(open) > 0 {
		c.say(phrase.Count(len(open), "pair") + " undecided in memory")
	}
	return strings.Join(c, "; ")
}

// moves sums up the steps of the unchanged releases, and apart from them those
// that only a variant has, for which the releases as such are not to blame.
func moves(m plan.Metric, steps []verdict.Step) (stock, variants clauses) {
	plain := having(steps, func(s verdict.Step) bool { return s.Change.Moved() && s.Variant == "" })
	own := having(steps, func(s verdict.Step) bool {
		return s.Change.Moved() && !slices.ContainsFunc(plain, func(p verdict.Step) bool {
			return p.Workload == s.Workload && p.From == s.From && p.To == s.To && p.Change == s.Change
		})
	})
	return bothWays(m, plain, "workload"), bothWays(m, own, "variant")
}

func bothWays(m plan.Metric, steps []verdict.Step, noun string) (c clauses) {
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster} {
		if some := having(steps, func(s verdict.Step) bool { return s.Change == change }); len(some) > 0 {
			c = append(c, oneWay(m, some, noun, len(some) == len(steps)))
		}
	}
	return c
}

// oneWay sums up steps that went the same way. "Since" is kept for one bracket of
// neighbours that lasted: nothing went the other way.
func oneWay(m plan.Metric, steps []verdict.Step, noun string, lasted bool) string {
	subjects, brackets, warned := map[string]bool{}, map[string]bool{}, ""
	subject, first := "", steps[0]
	for _, step := range steps {
		subject = plan.Series{Workload: step.Workload, Variant: step.Variant}.Label()
		subjects[subject], brackets[phrase.Bracket(step.From, step.To)] = true, true
		if len(step.Warnings) > 0 {
			warned = ", with a warning"
		}
	}
	is, needs := "is", "needs"
	if len(subjects) > 1 {
		subject, is, needs = phrase.Count(len(subjects), noun), "are", "need"
	}
	word, got := phrase.Word(m, first.Change), "got"
	if m == plan.Memory {
		word, is, got = word+" memory", needs, "came to need"
	}
	switch {
	case len(brackets) > 1:
		return fmt.Sprintf("%s %s %s in %d brackets%s", subject, got, word, len(brackets), warned)
	case len(first.Skipped) > 0:
		return fmt.Sprintf("%s %s %s between %s and %s%s", subject, got, word, first.From, first.To, warned)
	case !lasted:
		return fmt.Sprintf("%s %s %s with %s%s", subject, got, word, first.To, warned)
	}
	return fmt.Sprintf("%s %s %s since %s%s", subject, is, word, first.To, warned)
}

// commandsHeadline sums up a comparison of commands, in which nothing is "since" anything.
func (s *Sheet) commandsHeadline() string {
	var clauses []string
	for _, step := range s.result.Steps {
		relation := map[verdict.Change]string{verdict.Same: "takes the same time as", verdict.Undecided: "could not be told from"}[step.Change]
		if step.Change.Moved() {
			relation = "is " + phrase.Short(step.Comparison) + " than"
		}
		clauses = append(clauses, fmt.Sprintf("\"%s\" %s \"%s\"", step.To, relation, step.From))
	}
	if len(clauses) == 0 {
		return "No two commands to compare"
	}
	return strings.Join(clauses, "; ")
}
