//go:build !race

package measure

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/harness/internal/verdict/history"
	"github.com/slowsince/slowsince/internal/testkit"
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
		"memory of two modes":   {plan.Instructions, scene{spread: quiet, setup: twoModes(0.5), inMemory: true}},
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
					r := newWorld(seed, stepAt(releases, releases, 1), c.scene).measure(c.clock)
					if slices.ContainsFunc(slices.Concat(r.AllSteps(), r.Drifts), moved) {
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

// A night does not know that it will be a baseline, and cannot take more samples once it is one.
func TestSimulatedBaselines(t *testing.T) {
	t.Parallel()
	const runs = 300
	for name, s := range map[string]scene{
		"set-ups": {spread: 0.0005, setup: twoModes(0.5)},
		"calls":   {spread: 0.0005, call: func(r *rand.Rand, _ int) float64 { return twoModes(0.5)(r) }},
		"memory":  {spread: 0.0005, setup: twoModes(0.5), inMemory: true},
	} {
		alarms, found := 0, 0
		for seed := range uint64(runs) {
			var nights history.History
			night := func(n uint64, cost float64) (*record.Run, []verdict.Cell) {
				w := newWorld(3*seed+n, []float64{cost, cost}, s)
				w.Plan.Workloads[0].MemoryThreshold, w.Complete = 0.1, true
				return w.Run, w.measure(plan.Instructions).Cells
			}
			earlier, _ := night(0, 1)
			trips := func(run *record.Run, cells []verdict.Cell) bool {
				against := testkit.Must(baseline.Compare(earlier, run, cells))
				return slices.ContainsFunc(against.Cells, func(c baseline.Cell) bool { return gate.OnBaseline(c) == gate.Slowdown })
			}
			equal, cells := night(1, 1)
			if err := errors.Join(nights.Add(earlier), nights.Add(equal)); err != nil {
				t.Fatal(err)
			}
			trackMoved := func(t *history.Track) bool { return slices.ContainsFunc(t.Points, history.Point.Moved) }
			if trips(equal, cells) || slices.ContainsFunc(nights.Groups[0].Tracks(), trackMoved) {
				alarms++
			}
			if trips(night(2, 3)) {
				found++
			}
		}
		t.Logf("two modes in %s: %d false alarms in %d, and %d steps found", name, alarms, runs, found)
		if alarms > runs/100 || found < runs*99/100 {
			t.Error("outside the limits")
		}
	}
}

// The last pair of a search is confirmed on new samples, which lack what only the first ones showed.
func TestABisectionClaimsNoMoreThanItsReport(t *testing.T) {
	w := newWorld(1, []float64{1, 0.7}, scene{spread: 0.0005, setup: fixed}).start(plan.Instructions)
	w.Bisection = &record.Bisection{First: "0", Last: "1"}
	for i, share := range []float64{0, 0.2} {
		mix := &record.Mix{Samples: 1000, Shares: map[record.Instruction]float64{record.Divide64: share}}
		w.Add(record.Record{CellID: w.unit(i).Cell(plan.Subject), Sample: &record.Sample{Real: w.cost[i], User: w.cost[i], Mix: mix}})
	}
	got := testkit.Must(bisect.Options{}.Search(t.Context(), w, 0, 1))
	if step := verdict.Judge(w.Run).Steps[0]; step.Doubt != verdict.Hardware || got.Outcome != record.Undecided {
		t.Errorf("the search ended as %q, and the report says %+v", got.Outcome, step.Comparison)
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
