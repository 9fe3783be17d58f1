//go:build !race

package measure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func twoModes(odds float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 {
		if r.Float64() < odds {
			return 4. / 3
		}
		return 1
	}
}

func everyNth(n int, factor float64) func(*rand.Rand, int) float64 {
	return func(_ *rand.Rand, call int) float64 {
		if call%n == 0 {
			return factor
		}
		return 1
	}
}

// Each of these makes a few samples of equal releases look like a step.
func TestSimulatedTraps(t *testing.T) {
	type trap struct {
		clock plan.Clock
		scene
	}
	const quiet = 0.0005
	traps := map[string]trap{
		"every 6th call, brief": {plan.Instructions, scene{spread: quiet, seconds: 0.01, call: everyNth(6, 12)}},
		"every 2nd call, long":  {plan.Instructions, scene{spread: quiet, call: everyNth(2, 3), setup: fixed}},
		"uniform set-ups":       {plan.Instructions, scene{spread: quiet, seconds: 0.01, setup: func(r *rand.Rand) float64 { return 0.1 + r.Float64() }}},
		"set-ups within 10%":    {plan.Instructions, scene{spread: 0.02, setup: func(r *rand.Rand) float64 { return math.Exp(0.1 * r.NormFloat64()) }}},
		"set-ups of two modes":  {plan.Instructions, scene{spread: quiet, setup: twoModes(0.5)}},
		"processes within 5%":   {plan.Wall, scene{spread: 0.02, outliers: 0.03, bias: 0.05}},
		"processes within 10%":  {plan.Wall, scene{spread: 0.05, outliers: 0.03, bias: 0.1}},
	}
	for _, odds := range []float64{0.5, 0.3, 0.1} {
		call := func(r *rand.Rand, _ int) float64 { return twoModes(odds)(r) }
		traps[fmt.Sprint("two modes at ", odds, ", long")] = trap{plan.Instructions, scene{spread: quiet, call: call}}
		traps[fmt.Sprint("two modes at ", odds, ", brief")] = trap{plan.Instructions, scene{spread: quiet, seconds: 0.01, call: call, setup: fixed}}
	}
	for name, c := range traps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for releases, runs := range map[int]int{2: 1000, 3: 600, 6: 300} {
				if os.Getenv("SLOWSINCE_TEST_LONG") == "" {
					runs = 100
				}
				alarms := 0
				for seed := range uint64(runs) {
					if r := newWorld(seed, stepAt(releases, releases, 1), c.scene).measure(c.clock); slices.ContainsFunc(slices.Concat(r.Steps, r.Drifts), moved) {
						alarms++
					}
				}
				if t.Logf("%d releases: %d false alarms in %d", releases, alarms, runs); alarms > runs/100 {
					t.Error("over 1%")
				}
			}
		})
	}
}

func TestALargeStepIsFoundThroughTheTraps(t *testing.T) {
	for name, s := range map[string]scene{
		"two modes":       {seconds: 0.01, call: func(r *rand.Rand, _ int) float64 { return twoModes(0.5)(r) }, setup: fixed},
		"random set-ups":  {setup: func(r *rand.Rand) float64 { return 1 + r.Float64()/2 }},
		"a periodic cost": {seconds: 0.01, call: everyNth(6, 12), setup: fixed},
	} {
		for seed := range uint64(20) {
			if step := newWorld(seed, []float64{1, 3}, s).measure(plan.Instructions).Steps[0]; step.Change != verdict.Slower {
				t.Errorf("%s, seed %d: %+v", name, seed, step)
			}
		}
	}
}

func TestTheBudgetHolds(t *testing.T) {
	for _, clock := range []plan.Clock{plan.Instructions, plan.Wall} {
		for _, budget := range []plan.Samples{{Min: 3, Max: 3}, {Min: 3, Max: 5}, {Min: 10, Max: 10}, {Min: 2, Max: 12}, {Min: 60, Max: 60}} {
			w := newWorld(1, []float64{1, 2}, scene{spread: 0.0005, seconds: 0.01, setup: fixed})
			w.Plan.Samples = budget
			r := w.measure(clock)
			if n := r.Cells[0].Samples; n < budget.Min || n > budget.Max || r.Steps[0].Change != verdict.Slower && (clock.Repeatable() || budget.Max > 5) {
				t.Errorf("%s, %+v: %d samples, %+v", clock, budget, n, r.Steps[0].Comparison)
			}
		}
	}
}
