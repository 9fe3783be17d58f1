//go:build !race

package measure

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A suiteWorld is a world whose command reports many benchmarks. The first takes the release's cost.
type suiteWorld struct {
	*world
	names []plan.Metric
	noise float64 // the standard deviation of each figure
}

type suiteGuest struct {
	Guest
	suiteWorld
	factor float64
}

func (w suiteWorld) Open(ctx context.Context, u plan.Unit, setup int) (Guest, error) {
	g, err := w.world.Open(ctx, u, setup)
	return suiteGuest{g, w, w.cost[w.Plan.ReleaseIndex(u.Release)]}, err
}

func (g suiteGuest) Sample(ctx context.Context, c plan.Case) (record.Sample, error) {
	s, err := g.Guest.Sample(ctx, c)
	s.Real *= 1 + g.rand.Float64()/2 // as a suite's choice of iterations has it
	s.User, s.Digest, s.Readings = s.Real, fmt.Sprint(g.rand.Int()), map[plan.Metric]record.Reading{}
	for i, name := range g.names {
		value := 100 * math.Exp(g.noise*g.rand.NormFloat64())
		if i == 0 {
			value *= g.factor
		}
		s.Readings[name] = record.Reading{Value: value, Suite: "go"}
	}
	return s, err
}

func TestSimulatedSuites(t *testing.T) {
	t.Parallel()
	const runs, benchmarks = 3, 500
	for _, c := range []struct {
		step, noise float64
		mostSamples int
	}{{1, 0.0005, 5}, {1.1, 0.0005, 12}, {1.1, 0.005, 18}} {
		samples := 0
		for seed := range uint64(runs) {
			w := suiteWorld{world: newWorld(seed, []float64{1, c.step}, scene{}), noise: c.noise}
			for i := range benchmarks {
				w.names = append(w.names, plan.Metric(fmt.Sprint(i, " ns/op")))
			}
			w.start(plan.Instructions).sampler.Guests = w
			if err := w.sampler.Run(t.Context(), w.Plan.Units()); err != nil {
				t.Fatal(err)
			}
			result := verdict.Judge(w.Run)
			for _, s := range result.AllSteps() {
				if want := s.Metric == w.names[0] && c.step > 1; s.Change == verdict.Undecided || moved(s) != want {
					t.Errorf("%+v: %s is %+v", c, s.Metric, s.Comparison)
				}
			}
			samples = max(samples, result.Cells[0].Samples, result.Cells[1].Samples)
		}
		if t.Logf("%+v: at most %d samples", c, samples); samples > c.mostSamples {
			t.Errorf("%+v takes %d samples", c, samples)
		}
	}
}
