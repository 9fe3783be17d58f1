//go:build !race

package measure

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
	"github.com/slowsince/slowsince/internal/testkit"
)

// containers is a second world, whose samples are those of the host engine.
type containers struct{ *world }

type contained struct{ Guest }

func (c containers) Open(ctx context.Context, u plan.Unit, setup int) (Guest, error) {
	g, err := c.world.Open(ctx, u, setup)
	return contained{g}, err
}

func (c contained) Sample(ctx context.Context, which plan.Case) (record.Sample, error) {
	s, err := c.Guest.Sample(ctx, which)
	s.Engine = record.HostEngine
	return s, err
}

// checked returns a world with exact counts, whose releases cost something else on a noisy processor.
func checked(seed uint64, counted, real []float64, s scene) *world {
	w, processor := newWorld(seed, counted, scene{spread: 0.0005, setup: s.setup}), newWorld(seed+1<<32, real, s)
	if s.setup != nil {
		w.setup = fixed
	}
	w.Plan.CrossCheck, w.processor = true, containers{processor}
	return w
}

func TestSimulatedCrossChecks(t *testing.T) {
	t.Parallel()
	const runs = 200
	busy := scene{spread: 0.03, outliers: 0.03, bias: 0.01, seconds: 0.05}
	modes, rare := busy, busy
	modes.setup = twoModes(0.5)
	rare.seconds, rare.call = 0.002, func(r *rand.Rand, _ int) float64 { return 1 + 20*float64(r.IntN(500)/499) }
	for name, c := range map[string]struct {
		counted, real float64
		scene
		want      verdict.Change
		undecided int // of a hundred
	}{
		"equal":                  {1, 1, busy, verdict.Same, 1},
		"equal, with stalls":     {1, 1, rare, verdict.Same, 5},
		"equal, by two set-ups":  {1, 1, modes, verdict.Same, 50},
		"only on the processor":  {1, 1.2, busy, verdict.Slower, 2},
		"the other way":          {1.3, 0.5, busy, verdict.Faster, 0},
		"only in the count":      {1.3, 1, busy, verdict.Same, 10},
		"through random set-ups": {1, 3, modes, verdict.Slower, 2},
	} {
		got := map[verdict.Change]int{}
		for seed := range uint64(runs) {
			got[checked(seed, []float64{1, c.counted}, []float64{1, c.real}, c.scene).measure(plan.Instructions).Steps[0].Change]++
		}
		t.Logf("%s: %v", name, got)
		if wrong := runs - got[c.want] - got[verdict.Undecided]; wrong > runs/100 || got[verdict.Undecided] > c.undecided*runs/100 {
			t.Errorf("%s: outside the limits", name)
		}
	}
}

func TestTheProcessorSteersASearchAndOnlyTheLastPairIsCounted(t *testing.T) {
	const releases, at = 64, 23
	for name, counted := range map[string]float64{"a step in both": 1.5, "one that the count lacks": 1} {
		w := checked(1, stepAt(releases, at, counted), stepAt(releases, at, 1.5), scene{spread: 0.02, seconds: 0.05})
		w.Bisection = &record.Bisection{First: "0", Last: "63"}
		got := testkit.Must(bisect.Options{}.Search(t.Context(), w.start(plan.Instructions), 0, releases-1))
		cells := verdict.Judge(w.Run).Cells
		if got.Outcome != record.Narrowed || got.To != at || len(cells) != 4 ||
			!slices.ContainsFunc(cells, func(c verdict.Cell) bool { return c.Release == "22" }) {
			t.Errorf("%s: %+v after counting %d cells", name, got, len(cells))
		}
	}
}

func TestAWidelyScatteredCountIsLeftToTheProcessor(t *testing.T) {
	w := checked(1, []float64{1, 1}, []float64{1, 0.5}, scene{spread: 0.02, seconds: 0.2})
	w.call = everyNth(2, 1.45)
	if r := w.measure(plan.Instructions); r.Steps[0].Change != verdict.Faster || r.Cells[1].Samples != 5 {
		t.Errorf("%+v after %d samples", r.Steps[0].Comparison, r.Cells[1].Samples)
	}
}
