//go:build !race

// The simulations use one guest at a time, and would take minutes under the race detector.

package measure

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

const threshold = 0.05

// A world stands in for guests on a restless host, and for the run's folder. It drives
// the real sampler and rule. docs/figures.md quotes what "go test -v" prints here.
type world struct {
	*record.Run
	scene
	rand      *rand.Rand
	cost      []float64          // of each release; 0 for a broken one
	mood      float64            // the host's drift
	setups    map[string]float64 // the factor of each set-up that has been made
	sampler   *Sampler
	processor Guests // for a cross-check; may be nil
}

// A scene is what makes samples differ, besides the release.
type scene struct {
	spread   float64                       // of the skewed noise
	outliers float64                       // the share of samples that are up to three times too slow
	bias     float64                       // the standard deviation of each new guest's speed
	seconds  float64                       // the cost of a call; 0 for 1
	setup    func(*rand.Rand) float64      // a set-up's factor; nil if there is no setup script
	call     func(*rand.Rand, int) float64 // the factor of a guest's nth call; may be nil
	inMemory bool                          // the factors are those of the peak memory, and not of the time
}

type simulated struct {
	*world
	factor       float64
	setup, calls int
}

func fixed(*rand.Rand) float64 { return 1 }

// noisy has exponential noise, which only ever adds.
func noisy(spread float64) scene {
	return scene{spread: spread, outliers: 0.03, bias: 0.005, setup: fixed}
}

func newWorld(seed uint64, cost []float64, s scene) *world {
	w := &world{Run: &record.Run{}, scene: s, rand: rand.New(rand.NewPCG(seed, 7)), cost: cost, setups: map[string]float64{}}
	w.Rule = record.Rule
	w.Plan = plan.Plan{Clock: plan.Wall, Samples: plan.Samples{Min: 3, Max: 30}, Workloads: []plan.Workload{{Name: "w", Threshold: threshold}}}
	if s.setup != nil {
		w.Plan.Workloads[0].Setup = "script"
	}
	for i := range cost {
		w.Plan.Releases = append(w.Plan.Releases, plan.Release{Name: fmt.Sprint(i)})
	}
	return w
}

// start makes the sampler, once the plan is as the test wants it.
func (w *world) start(clock plan.Clock) *world {
	w.Plan.Clock = clock
	w.sampler = New(Options{Plan: &w.Plan, Guests: w, Processor: w.processor, Log: w, Jobs: 1, Alive: 1000,
		Progress: func(string, string) {}, Count: func(int, int) {}, Warn: func(string) {}})
	return w
}

func (w *world) Append(r record.Record) error                { w.Add(r); return nil }
func (w *world) Update(f func(*record.Manifest)) error       { f(&w.Manifest); return nil }
func (w *world) View(f func(*record.Run))                    { f(w.Run) }
func (w *world) Prepare(context.Context, []plan.Unit) error  { return nil }
func (w *world) MarkSteady(context.Context, plan.Unit) error { return nil }

func (w *world) Open(_ context.Context, u plan.Unit, setup int) (Guest, error) {
	cost, key := w.cost[w.Plan.ReleaseIndex(u.Release)], request{unit: u, setup: setup}.key()
	if cost == 0 {
		return nil, &record.Failure{Fault: record.CommandFault}
	}
	if w.setups[key] == 0 {
		if w.setups[key] = 1; w.setup != nil {
			w.setups[key] = w.setup(w.rand)
		}
	}
	return &simulated{world: w, factor: cost * w.setups[key] * math.Exp(w.bias*w.rand.NormFloat64()), setup: setup}, nil
}

func (g *simulated) Pause(context.Context) error  { return nil }
func (g *simulated) Resume(context.Context) error { return nil }
func (g *simulated) Close()                       {}

func (g *simulated) Sample(context.Context, plan.Case) (record.Sample, error) {
	if g.Plan.Clock == plan.Wall { // by 0.1% a round, and at random
		n := float64(len(g.cost))
		g.mood += 0.001/n + 0.002/math.Sqrt(n)*g.rand.NormFloat64()
	}
	factor := g.factor * math.Exp(g.mood+g.spread*g.rand.ExpFloat64())
	if g.rand.Float64() < g.outliers {
		factor *= 1 + 2*g.rand.Float64()
	}
	if g.calls++; g.call != nil {
		factor *= g.call(g.rand, g.calls)
	}
	s := record.Sample{Real: cmp.Or(g.seconds, 1) * factor, Setup: g.setup, Steady: g.scene.setup == nil}
	if g.inMemory {
		s.Real, s.MaxRSS = 1, int64(100_000*factor)
	}
	s.User = s.Real
	return s, nil
}

func (w *world) measure(clock plan.Clock) verdict.Result {
	if err := w.start(clock).sampler.Run(context.Background(), w.Plan.Units()); err != nil {
		panic(err) // nothing in a world fails but a release
	}
	return verdict.Judge(w.Run)
}

func stepAt(n, at int, ratio float64) []float64 {
	return append(slices.Repeat([]float64{1}, at), slices.Repeat([]float64{ratio}, n-at)...)
}

func moved(s verdict.Step) bool { return s.Change.Moved() }

func TestSimulatedMatrices(t *testing.T) {
	t.Parallel()
	const runs, releases = 300, 6
	for _, c := range []struct {
		clock  plan.Clock
		spread float64
	}{{plan.Instructions, 0.0005}, {plan.Instructions, 0.02}, {plan.Wall, 0.02}, {plan.Wall, 0.05}, {plan.Wall, 0.3}} {
		alarms, found, missed := 0, 0, 0
		for seed := range uint64(runs) {
			equal := newWorld(seed, stepAt(releases, releases, 1), noisy(c.spread)).measure(c.clock)
			if slices.ContainsFunc(slices.Concat(equal.Steps, equal.Drifts), moved) {
				alarms++
			}
			at := 1 + int(seed)%(releases-1)
			switch newWorld(runs+seed, stepAt(releases, at, 1+2*threshold), noisy(c.spread)).measure(c.clock).Steps[at-1].Change {
			case verdict.Slower:
				found++
			case verdict.Same, verdict.Faster:
				missed++
			}
		}
		t.Logf("%s, noise %g%%: of %d, %d false alarms; %d steps found, %d called same or faster", c.clock, 100*c.spread, runs, alarms, found, missed)
		// More noise may leave more pairs undecided, but must not make any wrong.
		if alarms > runs/100 || missed > runs/100 || c.spread <= 0.02 && found < runs*95/100 {
			t.Errorf("%+v: outside the limits", c)
		}
	}
}

func (w *world) unit(release int) plan.Unit {
	return plan.Series{Workload: "w"}.On(w.Plan.Releases[release].Name)
}

func (w *world) Compare(ctx context.Context, from, to int, confirm bool) (verdict.Comparison, error) {
	return w.sampler.Compare(ctx, w.unit(from), w.unit(to), plan.Time, confirm)
}

func (w *world) Broken(release int) bool {
	return w.Cell(w.unit(release).Cell(plan.Subject)).Failure != nil
}

func TestSimulatedBisections(t *testing.T) {
	t.Parallel()
	const histories = 1000
	outcomes, wrong, extra := map[record.Outcome]int{}, 0, 0.0
	for seed := range uint64(histories) {
		r := rand.New(rand.NewPCG(seed, 1))
		n := 4 + r.IntN(61)
		at, ratio := 1+r.IntN(n-1), 1+2*threshold+r.Float64()*r.Float64()
		if r.IntN(4) == 0 {
			ratio = 1 / ratio // a fix
		}
		cost := stepAt(n, at, ratio)
		for i := 1; i < n-1; i++ {
			if r.IntN(10) == 0 {
				cost[i] = 0
			}
		}
		w := newWorld(seed, cost, noisy(0.02))
		w.Bisection = &record.Bisection{First: "0", Last: fmt.Sprint(n - 1)}
		got, err := bisect.Options{}.Search(t.Context(), w.start(plan.Wall), 0, n-1)
		if err != nil {
			t.Fatal(err)
		}
		outcomes[got.Outcome]++
		if got.Outcome == record.SameEnds || got.From >= at || got.To < at {
			wrong++
		}
		extra += (float64(len(got.Visited)) - math.Log2(float64(n))) / histories
	}
	t.Logf("%d histories: %v, %d wrong; log2(n) + %.2f releases visited", histories, outcomes, wrong, extra)
	// A broken release beside the step, 19% of the time, leaves only a range.
	if wrong >= histories/100 || outcomes[record.Narrowed] < histories*3/4 || extra > 2.6 {
		t.Error("outside the limits")
	}
}

func TestOnlyOpenPairsGetMoreSamples(t *testing.T) {
	w := newWorld(1, []float64{1, 2, 2.1}, noisy(0.01))
	w.measure(plan.Wall)
	count := func(release int) int { return len(w.Cell(w.unit(release).Cell(plan.Subject)).Samples) }
	if count(0) > 5*mostOfOneProcess || count(2) <= count(0) || count(2) > w.Plan.Samples.Max {
		t.Errorf("samples: %d beside a clear step, %d beside a borderline one", count(0), count(2))
	}
}
