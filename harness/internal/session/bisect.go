package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// A Search is what a bisection is to look for.
type Search struct {
	Rows      []plan.Series // the points of one workload and variant, of which it follows the one that got worst
	Metric    plan.Metric   // a name or part of one; "" for the one that got worst
	Good, Bad string        // the ends, in either order; "" for the first and the last release
	All       bool
}

// Bisect searches the releases of a series for a change.
func (s *Session) Bisect(ctx context.Context, q Search) (*record.Run, error) {
	h, err := newHistory(ctx, s.plan, q.Rows[0])
	if err != nil {
		return nil, Failed(err)
	}
	ends, err := q.ends(ctx, h)
	if err != nil {
		return nil, err
	}
	b := &bisection{session: s, history: h, search: q, seen: map[string]bool{}, Bisection: record.Bisection{
		Series: q.Rows[len(q.Rows)-1], All: q.All, First: h.all[ends.From].Name, Last: h.all[ends.To].Name,
		Visited: []string{}}}
	if q.Metric == plan.Memory {
		b.Metric = q.Metric
	}
	if s.Resume {
		// Any trouble is met again when the folder is opened for writing.
		if old, err := store.ReadManifest(s.Out); err == nil && old.Bisection != nil {
			s.plan.Adopt(&old.Plan)
			b.Visited = append(b.Visited, old.Bisection.Visited...)
			if q.allows(old.Bisection) { // its ends will lead to the same choice again
				b.Series, b.Metric = old.Bisection.Series, old.Bisection.Metric
			}
		}
	}
	m := record.Manifest{Plan: *s.plan, Bisection: new(b.Bisection)}
	return s.measure(ctx, m, func(ctx context.Context, sampler *measure.Sampler) error {
		b.sampler = sampler
		return b.run(ctx, ends)
	})
}

// allows reports whether the search could have come to follow what an earlier one did.
func (q Search) allows(b *record.Bisection) bool {
	followed := strings.ToLower(string(cmp.Or(b.Metric, plan.Time)))
	return strings.Contains(followed, strings.ToLower(string(q.Metric))) &&
		slices.ContainsFunc(q.Rows, func(s plan.Series) bool { return s.Key() == b.Series.Key() })
}

func (q Search) ends(ctx context.Context, h *history) (bisect.Span, error) {
	if len(h.all) < 2 {
		return bisect.Span{}, fmt.Errorf("%s runs on fewer than two releases, so there is nothing to bisect",
			q.Rows[0].Label())
	}
	a, goodErr := h.find(ctx, cmp.Or(q.Good, h.all[0].Name), q.Rows[0])
	b, badErr := h.find(ctx, cmp.Or(q.Bad, h.all[h.main.To].Name), q.Rows[0])
	err := errors.Join(goodErr, badErr)
	if err == nil && a == b {
		err = fmt.Errorf("both ends are %q; name two releases with --good and --bad", h.all[a].Name)
	}
	return bisect.Span{From: min(a, b), To: max(a, b)}, err
}

// A bisection is the bisect.Judge that measures on real guests, and keeps the manifest up to date.
type bisection struct {
	record.Bisection
	session *Session
	history *history
	sampler *measure.Sampler
	search  Search
	seen    map[string]bool // by this invocation
}

func (b *bisection) name(i int) string    { return b.history.all[i].Name }
func (b *bisection) unit(i int) plan.Unit { return b.Series.On(b.name(i)) }

func (b *bisection) run(ctx context.Context, ends bisect.Span) error {
	o := bisect.Options{All: b.All, Inside: b.history.inside}
	if b.session.plan.Clock.Repeatable() && b.session.Jobs != 1 { // a build would disturb a wall-clock sample
		o.Foresee = b.buildAhead
	}
	b.Releases = ends.To - ends.From + 1
	if o.Foresee != nil {
		o.Foresee(ends.From, ends.To)
	}
	if err := b.aim(ctx, ends); err != nil {
		return err
	}
	result, err := o.Search(ctx, b, ends.From, ends.To)
	if err != nil {
		return err
	}
	for _, n := range result.Notes {
		b.Notes = append(b.Notes, report.BisectionRemark(n.Remark, b.name(n.Release), b.name(n.From), b.name(n.To)))
	}
	if b.All {
		b.Brackets = []record.Bracket{}
	}
	for _, found := range result.Brackets {
		bracket, err := b.bracket(ctx, found)
		if err != nil {
			return err
		}
		if b.All {
			b.Brackets = append(b.Brackets, bracket)
		}
		if found.Span == result.Span {
			b.Bracket = &bracket
		}
	}
	for i := b.history.main.To + 1; i < len(b.history.all); i++ {
		if i != b.history.all[i].line.From || b.history.home(i) == i {
			b.Releases++
		}
	}
	last := ends.From
	for _, i := range slices.Sorted(slices.Values(result.Visited)) {
		if i <= ends.To && !b.Broken(i) {
			b.Unseen, last = max(b.Unseen, i-last-1), i
		}
	}
	b.Outcome = result.Outcome
	return b.save()
}

func (b *bisection) save() error {
	return b.session.out.Update(func(m *record.Manifest) { m.Plan, m.Bisection = *b.session.plan, new(b.Bisection) })
}

func (b *bisection) bracket(ctx context.Context, found bisect.Bracket) (_ record.Bracket, err error) {
	p, from, to := b.session.plan, b.history.all[found.From], b.history.all[found.To]
	bracket := record.Bracket{From: from.Name, To: to.Name, Skipped: p.Between(from.Name, to.Name),
		Change: string(found.Change), Ratio: found.Ratio, AtLeast: found.AtLeast}
	if found.Merge >= 0 && b.name(found.Merge) != to.Name {
		bracket.Merge = b.name(found.Merge)
	}
	origin := p.Release(to.Name).Origin
	bracket.Commit, bracket.Subject, bracket.Author = origin.Hash, origin.Subject, origin.Author
	if from.sameSource(to) {
		bracket.Commits, err = to.repo().Apart(ctx, from.Hash, to.Hash)
	}
	return bracket, err
}

func (b *bisection) buildAhead(next ...int) {
	var releases []plan.Release
	for _, i := range next {
		if c := b.history.all[i]; c.model.Generated() {
			releases = append(releases, c.release())
		}
	}
	b.session.builder.Ahead(releases)
}

func (b *bisection) Compare(ctx context.Context, from, to int, confirm bool) (verdict.Comparison, error) {
	for _, i := range []int{from, to} {
		if err := b.visit(ctx, i); err != nil {
			return verdict.Comparison{}, err
		}
	}
	if confirm {
		b.session.builder.Ahead(nil)
	}
	return b.sampler.Compare(ctx, b.unit(from), b.unit(to), b.Metric, confirm)
}

func (b *bisection) visit(ctx context.Context, i int) error {
	if b.seen[b.name(i)] {
		return nil
	}
	if err := b.history.list(ctx, i); err != nil {
		return err
	}
	if b.seen[b.name(i)] = true; !slices.Contains(b.Visited, b.name(i)) {
		b.Visited = append(b.Visited, b.name(i))
	}
	return errors.Join(b.save(), b.sampler.RetryFailed([]plan.Unit{b.unit(i)}))
}

func (b *bisection) Broken(release int) (broken bool) {
	b.session.out.View(func(run *record.Run) { broken = run.Cell(b.unit(release).Cell(plan.Subject)).Failure != nil })
	return broken
}
