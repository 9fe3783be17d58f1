package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// A history numbers all that a bisection may visit: the releases of a series,
// the commits that the plan leaves out between them, and merged branches as they
// are opened. A commit enters the plan when it is visited, which keeps the
// manifest small however long the range is.
type history struct {
	plan  *plan.Plan
	whole bool // the series is not limited to named releases, so it runs on any commit
	all   []candidate
	main  *line
}

type candidate struct {
	source.Rev               // Hash is "" for a release that is no commit
	model      *plan.Release // itself, or a listed commit of its range
	line       *line
}

type line struct {
	bisect.Span
	branch plan.Branch
	merge  string // the release that a branch lies before in the plan
}

func newHistory(ctx context.Context, p *plan.Plan, series plan.Series) (*history, error) {
	limits := len(p.Workload(series.Workload).Only) + len(p.Variant(series.Variant).Only)
	h := &history{plan: p, main: &line{}, whole: limits == 0}
	for _, name := range p.Line(series) {
		r := p.Release(name)
		c := candidate{source.Rev{Name: name, Hash: r.Origin.Hash}, &r, h.main}
		if r.Origin.Unlisted > 0 && h.whole {
			revs, err := c.repo().Range(ctx, h.all[len(h.all)-1].Hash, c.Hash)
			if err != nil {
				return nil, err
			}
			h.add(revs[1:len(revs)-1], &r, h.main)
		}
		h.all = append(h.all, c)
	}
	h.main.To = len(h.all) - 1
	return h, nil
}

// repo is that of a candidate with a hash.
func (c candidate) repo() source.Repo { return c.model.Origin.Tree.(source.Repo) }

// sameSource reports whether two candidates are commits of one entry of the matrix file.
func (c candidate) sameSource(other candidate) bool {
	return c.Hash != "" && other.Hash != "" && c.model.Origin.Source == other.model.Origin.Source
}

// release returns enough of the candidate to build it.
func (c candidate) release() plan.Release {
	r := *c.model
	if c.Hash != "" {
		r.Name, r.Origin = c.Name, plan.Origin{Hash: c.Hash, Source: r.Origin.Source, Tree: r.Origin.Tree}
	}
	return r
}

func (h *history) add(revs []source.Rev, model *plan.Release, l *line) {
	h.all = slices.Grow(h.all, len(revs)+1)
	for _, rev := range revs {
		rev.Name = model.Origin.Source.Prefix + rev.Name
		h.all = append(h.all, candidate{rev, model, l})
	}
}

// find returns the number of a release of the main line, given by its name or, for a commit, by any ref.
func (h *history) find(ctx context.Context, name string, series plan.Series) (int, error) {
	main := h.all[:h.main.To+1]
	if i := slices.IndexFunc(main, func(c candidate) bool { return c.Name == name }); i >= 0 {
		return i, nil
	}
	for i, c := range main {
		if c.Hash == "" || i > 0 && c.sameSource(main[i-1]) {
			continue
		}
		if hash, err := c.repo().Resolve(ctx, name); err == nil {
			if i := slices.IndexFunc(main, func(c candidate) bool { return c.Hash == hash }); i >= 0 {
				return i, nil
			}
		}
	}
	names := h.plan.Line(series)
	if len(main) > 20 || len(main) > len(names) {
		return 0, fmt.Errorf("%q is not among the %d releases that %s runs on, from %s to %s; "+
			"a range has only its first parents", name, len(main), series.Label(), names[0], names[len(names)-1])
	}
	return 0, fmt.Errorf("%q is not a release that %s runs on; those are %s",
		name, series.Label(), strings.Join(names, ", "))
}

// inside opens the branches between two neighbours of a range.
func (h *history) inside(ctx context.Context, pair bisect.Span) ([]bisect.Span, error) {
	from, to := h.all[pair.From], h.all[pair.To]
	if !h.whole || !from.sameSource(to) || to.model.Origin.Source.Range == "" {
		return nil, nil
	}
	branches, err := to.repo().Inside(ctx, from.Hash, to.Hash)
	var spans []bisect.Span
	for _, revs := range branches {
		l := &line{Span: bisect.Span{From: len(h.all), To: len(h.all) + len(revs) - 1}, merge: to.Name}
		h.add(revs, to.model, l)
		// A commit that has a number already keeps the name that it has there.
		for _, end := range []int{l.From, l.To} {
			h.all[end].Name = h.all[h.home(end)].Name
		}
		l.branch, spans = plan.Branch{Base: h.all[l.From].Name, Tip: h.all[l.To].Name}, append(spans, l.Span)
	}
	return spans, err
}

// home returns a commit's first number. A branch's base has one on the line that it left.
func (h *history) home(i int) int {
	same := h.all[i]
	return slices.IndexFunc(h.all, func(c candidate) bool { return c.Hash == same.Hash && c.sameSource(same) })
}

// list puts a candidate into the plan, if it is not there.
func (h *history) list(ctx context.Context, i int) error {
	position := map[string]int{}
	for at, r := range h.plan.Releases {
		position[r.Name] = at
	}
	listed := func(i int) bool { _, ok := position[h.all[i].Name]; return ok }
	if listed(i) {
		return nil
	}
	i = h.home(i)
	c := h.all[i]
	described, err := c.repo().Describe(ctx, c.Rev)
	if err != nil {
		return err
	}
	r := c.release()
	r.Origin.Subject, r.Origin.Author = described.Subject, described.Author
	r.Origin.Added, r.Origin.Branch = true, c.line.branch
	for before := i - 1; before >= c.line.From && !listed(before); before-- {
		r.Origin.Unlisted++
	}
	after := i + 1
	for after <= c.line.To && !listed(after) {
		after++
	}
	releases, at := slices.Clone(h.plan.Releases), position[c.line.merge]
	if after <= c.line.To {
		at = position[h.all[after].Name]
		if next := &releases[at].Origin; next.Branch == c.line.branch {
			next.Unlisted = after - i - 1
		}
	}
	h.plan.Releases = slices.Insert(releases, at, r)
	return nil
}
