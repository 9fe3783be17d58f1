package bisect

import (
	"context"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// exact is a Judge without noise. A cost of 0 is a broken release.
type exact struct {
	cost  []float64
	fluke bool // nothing differs when measured afresh
	tried []int
}

func (e *exact) Compare(_ context.Context, from, to int, afresh bool) (verdict.Comparison, error) {
	e.tried = append(e.tried, from, to)
	c := verdict.Comparison{Change: verdict.Same, Ratio: new(e.cost[to] / e.cost[from])}
	switch {
	case afresh && e.fluke:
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
		{"a fluke", exact{cost: []float64{1, 1, 2}, fluke: true}, record.Range, 0, 2, []Remark{Unconfirmed}},
		{"same ends", exact{cost: []float64{1, 2, 1}}, record.SameEnds, 0, 2, nil},
		{"a broken end", exact{cost: []float64{1, 2, 0}}, record.EndFailed, 0, 2, nil},
	} {
		got, err := Search(t.Context(), &c.judge, 0, len(c.judge.cost)-1)
		var remarks []Remark
		for _, n := range got.Notes {
			remarks = append(remarks, n.Remark)
		}
		if err != nil || got.Outcome != c.want || got.From != c.from || got.To != c.to || !slices.Equal(remarks, c.remarks) {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
	}
}
