package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// A target is a row and a metric that a bisection could follow, with the verdict on its ends.
type target struct {
	series plan.Series
	metric plan.Metric
	verdict.Comparison
}

// aim measures the ends of each row in question, and makes the bisection follow what got worst.
func (b *bisection) aim(ctx context.Context, ends bisect.Span) error {
	var targets []target
	for _, b.Series = range b.search.Rows {
		clear(b.seen)
		row, err := b.settle(ctx, ends)
		if err != nil {
			return err
		}
		targets = append(targets, row...)
	}
	if len(targets) == 0 {
		return fmt.Errorf("--metric is time, memory or part of a reported metric's name, and the two ends report no %q",
			b.search.Metric)
	}
	slices.Reverse(targets) // of equals, the last row is taken
	worst := slices.MaxFunc(targets, worse)
	if b.Series, b.Metric = worst.series, worst.metric; b.Metric == plan.Time {
		b.Metric = ""
	}
	others := slices.DeleteFunc(targets, func(t target) bool {
		return !t.Change.Moved() || t.metric == worst.metric && t.series.Key() == worst.series.Key()
	})
	if len(others) > 0 {
		b.Notes = append(b.Notes, "the ends also differ for "+phrase.ListOf(others, func(t target) string {
			return t.series.Label() + phrase.For(t.metric).In
		})+"; --param and --metric choose what to follow")
	}
	clear(b.seen)
	return b.save()
}

// settle returns the targets of the current row. The samples that one metric needs may leave others open,
// so it goes on to the worst of those, until one has moved or the worst has had its turn.
func (b *bisection) settle(ctx context.Context, ends bisect.Span) ([]target, error) {
	tried := map[plan.Metric]bool{}
	for b.Metric = ""; ; {
		if _, err := b.Compare(ctx, ends.From, ends.To, false); err != nil {
			return nil, err
		}
		tried[cmp.Or(b.Metric, plan.Time)] = true
		targets := b.targets(ends)
		if len(targets) == 0 {
			return nil, nil
		}
		worst := slices.MaxFunc(targets, worse)
		if !worst.Doubt.Open() || tried[worst.metric] {
			return targets, nil
		}
		b.Metric = worst.metric
	}
}

// targets judges the ends of the current row by the samples that they have.
func (b *bisection) targets(ends bisect.Span) (targets []target) {
	var from, to record.Cell
	b.session.out.View(func(run *record.Run) {
		from, to = run.Cell(b.unit(ends.From).Cell(plan.Subject)), run.Cell(b.unit(ends.To).Cell(plan.Subject))
	})
	if !verdict.Measured(from) || !verdict.Measured(to) {
		return []target{{series: b.Series, metric: plan.Time}} // a failure is not "the same"
	}
	for _, m := range b.search.metrics(from, to) {
		t := target{series: b.Series, metric: m.Name}
		if m.In(from) && m.In(to) {
			t.Comparison = verdict.Compare(from, to, m).Tentative()
		}
		targets = append(targets, t)
	}
	return targets
}

// metrics returns those of both ends that the search may follow. A whole name stands for that metric alone.
func (q Search) metrics(from, to record.Cell) []verdict.Metric {
	all := slices.DeleteFunc(verdict.Metrics(from, to), func(m verdict.Metric) bool {
		return m.Name != q.Metric && !m.Between(from, to)
	})
	if i := slices.IndexFunc(all, func(m verdict.Metric) bool { return m.Name == q.Metric }); i >= 0 {
		return all[i : i+1]
	}
	return slices.DeleteFunc(all, func(m verdict.Metric) bool {
		if q.Metric == "" {
			return m.Advisory
		}
		builtIn := m.Name == plan.Time || m.Name == plan.Memory
		return builtIn || !strings.Contains(strings.ToLower(string(m.Name)), strings.ToLower(string(q.Metric)))
	})
}

// worse orders targets by how much they call for a search: a regression most, and of two the larger.
func worse(a, b target) int {
	order := []verdict.Change{verdict.Same, "", verdict.Undecided, verdict.Faster, verdict.Slower}
	if by := slices.Index(order, a.Change) - slices.Index(order, b.Change); by != 0 {
		return by
	} else if a.Change.Moved() || a.Doubt.Open() && b.Doubt.Open() {
		return cmp.Compare(a.Factor(), b.Factor())
	}
	isTime := map[bool]int{true: 1}
	return isTime[a.metric == plan.Time] - isTime[b.metric == plan.Time]
}
