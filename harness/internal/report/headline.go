package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// headline answers the tool's question in a few words, and claims no more than the run shows.
func (s *Sheet) headline() string {
	text := s.gist()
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

func (s *Sheet) gist() string {
	switch {
	case s.run.Shard != nil:
		return fmt.Sprintf("Shard %d of %d, not yet merged", s.run.Shard.Index, s.run.Shard.Count)
	case s.run.Bisection != nil:
		return strings.Join(s.baselineClauses(clauses{s.search().headline()}), "; ")
	case s.run.Plan.Commands && len(s.result.MetricSteps) == 0:
		return strings.Join(s.baselineClauses(clauses{s.commandsHeadline()}), "; ")
	}
	var byMetric groups[plan.Metric, *verdict.Step]
	reported := slices.SortedStableFunc(slices.Values(s.result.MetricSteps), func(a, b verdict.Step) int {
		return cmp.Or(gravity(b.Change)-gravity(a.Change), cmp.Compare(b.Factor(), a.Factor()))
	})
	for _, step := range slices.Concat(s.result.Steps, s.result.MemorySteps, reported, s.result.Drifts) {
		byMetric.add(step.Metric, &step)
	}
	all := byMetric.values[plan.Time]
	stock, variants := moves(plan.Time, all)
	others, open := otherMetrics(&byMetric)
	c := slices.Concat(s.baselineClauses(nil), stock, variants, others)
	undecided := len(seq.Filter(all, func(step *verdict.Step) bool { return step.Change == verdict.Undecided }))
	switch {
	case len(all) == 0 && len(c) == 0 && len(s.result.MetricSteps) > 0:
		if len(open) == 0 {
			c.say("no change in the numbers that were reported")
		}
	case len(all) == 0 && len(c) == 0:
		return "No two releases to compare"
	case len(c) == 0 && undecided > 0:
		return fmt.Sprintf("Undecided in %d of %s", undecided, phrase.Count(len(all), "pair"))
	case undecided > 0:
		c.say(phrase.Count(undecided, "pair") + " undecided")
	case len(all) == 0 || len(stock) > 0:
	case len(variants) > 0:
		if slices.ContainsFunc(all, func(step *verdict.Step) bool { return step.Variant == "" }) {
			c.say("no change without a variant")
		}
	case len(others) > 0:
		c.say("no change in time")
	default:
		c.say("no change between the measured releases")
	}
	for _, clause := range open {
		c.say(clause)
	}
	return strings.Join(c, "; ")
}

// otherMetrics sums up what moved in the metrics beside time, and what holds up the gate in them.
func otherMetrics(byMetric *groups[plan.Metric, *verdict.Step]) (moved, open clauses) {
	const most = 3 // that a headline names
	for m, steps := range byMetric.all() {
		if m == plan.Time {
			continue
		}
		stock, variants := moves(m, steps)
		moved = slices.Concat(moved, stock, variants)
		n := len(seq.Filter(steps, func(s *verdict.Step) bool { return s.Change == verdict.Undecided && !s.Advisory }))
		if n > 0 {
			open = append(open, phrase.Count(n, "pair")+" undecided in "+string(m))
		}
	}
	if len(moved) > most {
		moved = append(moved[:most-1], phrase.Count(len(moved)-most+1, "more change"))
	}
	if len(open) > most {
		open = clauses{phrase.Count(len(open), "metric") + " undecided"}
	}
	return moved, open
}

// moves sums up the steps of the unchanged releases, and apart from them those
// that only a variant has, for which the releases as such are not to blame.
func moves(m plan.Metric, steps []*verdict.Step) (stock, variants clauses) {
	plain := seq.Filter(steps, func(s *verdict.Step) bool { return s.Change.Moved() && s.Variant == "" })
	own := seq.Filter(steps, func(s *verdict.Step) bool {
		return s.Change.Moved() && !slices.ContainsFunc(plain, func(p *verdict.Step) bool {
			return p.Workload == s.Workload && p.From == s.From && p.To == s.To && p.Change == s.Change
		})
	})
	return bothWays(m, plain, "workload"), bothWays(m, own, "variant")
}

func bothWays(m plan.Metric, steps []*verdict.Step, noun string) (c clauses) {
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster} {
		if some := seq.Filter(steps, func(s *verdict.Step) bool { return s.Change == change }); len(some) > 0 {
			c = append(c, oneWay(m, some, noun, len(some) == len(steps)))
		}
	}
	return c
}

// oneWay sums up steps that went the same way. "Since" is kept for one bracket of
// neighbours that lasted: nothing went the other way.
func oneWay(m plan.Metric, steps []*verdict.Step, noun string, lasted bool) string {
	subjects, brackets, warned := map[string]bool{}, map[string]bool{}, ""
	subject, first := "", steps[0]
	for _, step := range steps {
		subject = plan.Series{Workload: step.Workload, Variant: step.Variant}.Label()
		subjects[subject], brackets[phrase.Bracket(step.From, step.To)] = true, true
		if len(step.Warnings) > 0 {
			warned = ", with a warning"
		}
	}
	word, is, got := phrase.Direction(m, first.Change), phrase.For(m).Is, phrase.For(m).Got
	if len(subjects) > 1 {
		subject, is = phrase.Count(len(subjects), noun), phrase.For(m).Are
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
		relation := map[verdict.Change]string{
			verdict.Same: "takes the same time as", verdict.Undecided: "could not be told from"}[step.Change]
		if step.Change.Moved() {
			relation = "is " + phrase.Short(phrase.Lead(step.Comparison)) + " than"
		}
		clause := fmt.Sprintf("\"%s\" %s \"%s\"", step.To, relation, step.From)
		if len(s.rows) > 1 {
			clause += " for " + step.Workload
		}
		clauses = append(clauses, clause)
	}
	if len(clauses) == 0 {
		clauses = seq.Map(seq.Filter(s.rows, func(r *row) bool { return r.columns[0].measured() }), (*row).alone)
	}
	if len(clauses) == 0 {
		return "No command was measured"
	}
	return strings.Join(clauses, "; ")
}

// alone gives the time of a command that has no other to be compared with.
func (r *row) alone() string {
	c := r.columns[0]
	return fmt.Sprintf("\"%s\" takes %s", c.release, phrase.Time(*c.subject))
}
