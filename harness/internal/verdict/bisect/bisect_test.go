package bisect

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// exact is a Judge without noise. A cost of 0 is a broken release.
type exact struct {
	cost  []float64
	fluke bool      // no neighbours differ when they are confirmed
	quick []float64 // if set, the costs that quick verdicts see
	tried []int
}

func (e *exact) Compare(_ context.Context, from, to int, afresh bool) (verdict.Comparison, error) {
	e.tried = append(e.tried, from, to)
	cost := e.cost
	if e.quick != nil && !afresh {
		cost = e.quick
	}
	c := verdict.Comparison{Change: verdict.Same, Ratio: new(cost[to] / cost[from])}
	switch {
	case afresh && e.fluke && to == from+1:
	case *c.Ratio > 1.05:
		c.Change = verdict.Slower
	case *c.Ratio < 1/1.05:
		c.Change = verdict.Faster
	}
	return c, nil
}

func (e *exact) Broken(release int) bool {
	return e.cost[release] == 0 && slices.Contains(e.tried, release)
}

func TestSearch(t *testing.T) {
	for _, c := range []struct {
		name     string
		judge    exact
		want     record.Outcome
		from, to int
		remarks  []Remark
	}{
		{"slowdown", exact{cost: []float64{1, 1, 1, 2, 2, 2, 2, 2}}, record.Narrowed, 2, 3, nil},
		{"fix", exact{cost: []float64{2, 2, 2, 2, 1}}, record.Narrowed, 3, 4, nil},
		{"broken on the way", exact{cost: []float64{1, 2, 0, 2, 2}}, record.Narrowed, 0, 1, []Remark{Broken}},
		{"broken at the step", exact{cost: []float64{1, 1, 0, 2, 2}}, record.Range, 1, 3, []Remark{Broken}},
		{"two steps", exact{cost: []float64{1, 1.2, 1.2, 1.2, 3}}, record.Narrowed, 3, 4, []Remark{FitsNeither}},
		{"a spike", exact{cost: []float64{1, 1, 9, 2, 2}}, record.Narrowed, 1, 2, []Remark{FitsNeither}},
		{"drift", exact{cost: []float64{1, 1.03, 1.06}}, record.Range, 0, 2, []Remark{Unplaced}},
		{"a fluke", exact{cost: []float64{1, 1, 2}, fluke: true}, record.Range, 0, 2, []Remark{Unconfirmed, Unplaced}},
		{"led astray", exact{cost: []float64{1, 1, 1, 1, 2}, quick: []float64{1, 2, 2, 2, 2}}, record.Narrowed, 3, 4, []Remark{Unconfirmed}},
		{"ends that only seem to differ", exact{cost: []float64{1, 1, 1}, quick: []float64{1, 1, 2}}, record.SameEnds, 0, 2, []Remark{Unconfirmed}},
		{"ends that only seem the same", exact{cost: []float64{1, 2}, quick: []float64{1, 1}}, record.Narrowed, 0, 1, nil},
		{"same ends", exact{cost: []float64{1, 2, 1}}, record.SameEnds, 0, 2, nil},
		{"a broken end", exact{cost: []float64{1, 2, 0}}, record.EndFailed, 0, 2, nil},
	} {
		got, err := Options{}.Search(t.Context(), &c.judge, 0, len(c.judge.cost)-1)
		var remarks []Remark
		for _, n := range got.Notes {
			remarks = append(remarks, n.Remark)
		}
		if err != nil || got.Outcome != c.want || got.From != c.from || got.To != c.to || !slices.Equal(remarks, c.remarks) {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
	}
}

func spans(brackets []Bracket) (all []Span) {
	for _, b := range brackets {
		all = append(all, b.Span)
	}
	return all
}

func TestALongBrokenStretchIsNotWalked(t *testing.T) {
	cost := slices.Concat(slices.Repeat([]float64{1}, 20_000), make([]float64, 50_000), slices.Repeat([]float64{2}, 30_000))
	got, err := Options{}.Search(t.Context(), &exact{cost: cost}, 0, len(cost)-1)
	if err != nil || got.Outcome != record.Range || got.Span != (Span{19_999, 70_000}) || len(got.Visited) > 60 {
		t.Errorf("%s %v after %d visits: %v", got.Outcome, got.Span, len(got.Visited), err)
	}
}

// Releases 0 to 2 are the main line, and 2 merges the branch that is 3 to 6.
func TestMerges(t *testing.T) {
	for name, c := range map[string]struct {
		branch   []float64
		one, all []Span
	}{
		"a commit of the branch":   {[]float64{1, 1, 4, 4}, []Span{{4, 5}}, []Span{{4, 5}}},
		"two of them":              {[]float64{1, 1.3, 1.3, 4}, []Span{{5, 6}}, []Span{{3, 4}, {5, 6}}},
		"a base with another cost": {[]float64{9, 9, 9, 36}, []Span{{5, 6}}, []Span{{5, 6}}},
		"the merge itself":         {[]float64{1, 1, 1, 1}, []Span{{1, 2}}, []Span{{1, 2}}},
		"mostly the merge":         {[]float64{1, 1.1, 1.1, 1.1}, []Span{{1, 2}}, []Span{{3, 4}, {1, 2}}},
		"a broken tip":             {[]float64{1, 1, 4, 0}, []Span{{1, 2}}, []Span{{1, 2}}},
	} {
		for all, want := range map[bool][]Span{false: c.one, true: c.all} {
			o := Options{All: all, Inside: func(_ context.Context, pair Span) ([]Span, error) {
				return map[Span][]Span{{1, 2}: {{3, 6}}}[pair], nil
			}}
			got, err := o.Search(t.Context(), &exact{cost: append([]float64{1, 1, 4}, c.branch...)}, 0, 2)
			if err != nil || !slices.Equal(spans(got.Brackets), want) || (got.Brackets[0].Merge == 2) != (want[0].To > 2) {
				t.Errorf("%s, all=%t: %+v, %v", name, all, got, err)
			}
		}
	}
}

// noisy is a Judge whose quick verdicts are wrong or open one time in ten.
type noisy struct {
	exact
	*rand.Rand
}

func (n *noisy) Compare(ctx context.Context, from, to int, confirm bool) (verdict.Comparison, error) {
	c, err := n.exact.Compare(ctx, from, to, confirm)
	switch luck := n.IntN(20); {
	case confirm:
	case luck == 0:
		c.Change = verdict.Undecided
	case luck == 1 && c.Change == verdict.Same:
		c.Change, c.Ratio = verdict.Slower, new(1.06)
	}
	return c, err
}

// Each history has up to four steps, the last of which may restore the first cost.
func TestSimulatedSearchesForEveryStep(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 2))
		n := 3 + r.IntN(1<<r.IntN(12))
		cost, level, width := make([]float64, n), 1.0, probeWidth(Span{0, n - 1})
		var steps []int
		for i, next := 0, 1+r.IntN(n); i < n; i++ {
			if i == next && len(steps) < 4 {
				if level != 1 && r.IntN(2) == 0 {
					level = 1
				} else {
					level *= 1.2 + r.Float64()
				}
				steps, next = append(steps, i), i+width+1+r.IntN(n/3)
			}
			cost[i] = level
		}
		whole := seed%2 == 0
		for i := 1; i < n-1 && !whole; i++ {
			if r.IntN(15) == 0 && cost[i-1] != 0 && (cost[i-1] == cost[i] && cost[i] == cost[i+1]) {
				cost[i] = 0
			}
		}
		got, err := Options{All: true}.Search(t.Context(), &noisy{exact{cost: cost}, r}, 0, n-1)
		var want []Span
		for _, at := range steps {
			want = append(want, Span{at - 1, at})
		}
		outcome := map[bool]record.Outcome{true: record.Narrowed, false: record.SameEnds}[len(steps) > 0]
		if err != nil || !slices.Equal(spans(got.Brackets), want) || got.Outcome != outcome || len(got.Visited) > 40+10*len(steps) {
			t.Errorf("seed %d, %d releases: %s %v after %d visits, want %v (%v)", seed, n, got.Outcome, spans(got.Brackets), len(got.Visited), want, err)
		}
	}
}
