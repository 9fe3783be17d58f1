package explain

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/internal/bootable"
)

func TestATraceShrinksToFit(t *testing.T) {
	for seconds, want := range map[float64]int64{0.01: 13_420, 0.2: 32_800, 5: 100_000} {
		x := &Explainer{Run: runtest.Line(seconds).Run(t)}
		s := &side{Explainer: x, cell: x.Run.Plan.Cells()[0], usage: evidence.Usage{Real: seconds}}
		if got := s.tracer().mostCalls([2]*side{s, s}); got < want-10 || got > want+10 {
			t.Errorf("a command of %g s is traced for %d calls, want %d", seconds, got, want)
		}
	}
}

func TestASweepShrinksToFit(t *testing.T) {
	var sizes []string
	b := sized(map[int64][]float64{1: {50, 100}})
	b.Plan.Workloads[0].Size = "n"
	x := &Explainer{Run: b.Run(t), Progress: func(_, _ string) {}}
	x.Recipe = func(_ context.Context, u plan.Unit) (plan.Recipe, error) { return plan.Recipe{Unit: u}, nil }
	x.Open = func(_ context.Context, r plan.Recipe, _ int) (Guest, error) {
		sizes = append(sizes, r.Unit.Params["n"].Text)
		return &model{unit: r.Unit, perRead: 100}, nil
	}
	cell := x.Run.Plan.Series()[0].On("b").Cell(plan.Subject)
	s := &side{Explainer: x, cell: cell, workload: &x.Run.Plan.Workloads[0], usage: usageOf(x.Run.Cell(cell).Samples)}
	if err := s.climb(t.Context(), axis(s.workload)); err != nil || !slices.Equal(sizes, []string{"2", "4"}) || len(s.gaps) != 1 {
		t.Errorf("sizes %v, gaps %v, %v", sizes, s.gaps, err)
	}
}

// A steady is a guest whose command always takes the same time.
type steady struct {
	model
	seconds float64
}

func (g *steady) Sample(context.Context, plan.Case) (record.Sample, error) {
	return record.Sample{Real: g.seconds, Output: 100}, nil
}

// manyParts is a run in which b is slower by one of twelve pushed files, the last that would be tried.
// It has a variant that it did not measure.
func manyParts(t *testing.T) (*Explainer, [2]*side, *evidence.Explanation) {
	const fast, slow, culprit = 0.1, 0.2, "/opt/z"
	b := runtest.Line(fast, slow)
	b.Plan.Variants = []plan.Variant{{Name: "unmeasured"}}
	for i := range 11 {
		b.Plan.Releases[1].Files = append(b.Plan.Releases[1].Files, plan.File{Guest: fmt.Sprint("/opt/", i), SHA256: "aa"})
	}
	b.Plan.Releases[1].Files = append(b.Plan.Releases[1].Files, plan.File{Guest: culprit, SHA256: "aa"})
	x := &Explainer{Run: b.Run(t), Progress: func(_, _ string) {}}
	x.Recipe = func(_ context.Context, u plan.Unit) (plan.Recipe, error) { return x.Run.Plan.Recipe(u), nil }
	x.Image = func(context.Context, plan.Recipe) (*bootable.Image, error) { return &bootable.Image{}, nil }
	x.Open = func(_ context.Context, r plan.Recipe, _ int) (Guest, error) {
		for _, l := range r.Layers {
			if slices.ContainsFunc(l.Files, func(f plan.File) bool { return f.Guest == culprit }) {
				return &steady{seconds: slow}, nil
			}
		}
		return &steady{seconds: fast}, nil
	}
	var sides [2]*side
	e := &evidence.Explanation{}
	for i, release := range []string{"a", "b"} {
		cell := x.Run.Plan.Series()[0].On(release).Cell(plan.Subject)
		e.Cells[i], e.Usage[i] = cell, usageOf(x.Run.Cell(cell).Samples)
		sides[i] = &side{Explainer: x, cell: cell, workload: &x.Run.Plan.Workloads[0], recipe: x.Run.Plan.Recipe(cell.Unit), usage: e.Usage[i]}
	}
	e.Comparison = x.rule(e.Cells[1]).Across(x.Run, e.Cells[0], x.Run, e.Cells[1])
	return x, sides, e
}

func TestTheExperimentGetsTheTimeThatIsLeft(t *testing.T) {
	search := func(share float64) (*evidence.Swap, float64) {
		x, sides, e := manyParts(t)
		sides[1].spent = (1 - share) * x.left(sides)
		if err := x.swap(t.Context(), sides, e); err != nil {
			t.Fatal(err)
		}
		return e.Swap, x.left(sides)
	}
	if got, _ := search(1); got.Cut || got.Culprit() == nil || len(got.Culprit().Parts) != 1 {
		t.Errorf("with all the time: %+v", got)
	}
	if got, left := search(0.15); !got.Cut || len(got.Trials) <= leastTrials || left < -3 {
		t.Errorf("with some time, of which %.1f s are left: %+v", left, got)
	}
	if got, _ := search(0); !got.Cut || len(got.Trials) != leastTrials {
		t.Errorf("with no time: %+v", got)
	}
}

func TestVariantsAreTimedOnlyWhileTimeIsLeft(t *testing.T) {
	for _, spent := range []bool{false, true} {
		x, sides, e := manyParts(t)
		if spent {
			sides[0].spent = x.left(sides) + 1
		}
		if err := x.cures(t.Context(), sides, e); err != nil || (len(e.Cures) == 0) != spent || (len(e.Gaps) == 1) != spent {
			t.Errorf("the time is spent: %t; cures %+v, gaps %v, %v", spent, e.Cures, e.Gaps, err)
		}
	}
}
