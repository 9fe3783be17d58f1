//go:build !race

// The simulations use one goroutine each, and would take minutes under the race detector.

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

// A world stands in for guests on a restless host. It drives the real schedule
// and the real rule. docs/verdicts.md quotes what "go test -v" prints here.
type world struct {
	*record.Run
	scene
	rand   *rand.Rand
	cost   []float64 // of each release; 0 for a broken one
	mood   float64   // the host's drift
	round  int
	guests map[string]*simulated // by request
}

// A scene is what makes samples differ, besides the release.
type scene struct {
	spread   float64                       // of the skewed noise
	outliers float64                       // the share of samples that are up to three times too slow
	bias     float64                       // the standard deviation of each new guest's speed
	seconds  float64                       // the cost of a call; 0 for 1
	setup    func(*rand.Rand) float64      // a set-up's factor; nil if there is no setup script
	call     func(*rand.Rand, int) float64 // the factor of a guest's nth call; may be nil
}

type simulated struct {
	factor        float64
	number, calls int
}

func fixed(*rand.Rand) float64 { return 1 }

// noisy has exponential noise, which only ever adds.
func noisy(spread float64) scene {
	return scene{spread: spread, outliers: 0.03, bias: 0.005, setup: fixed}
}

func newWorld(seed uint64, cost []float64, s scene) *world {
	w := &world{Run: &record.Run{}, scene: s, rand: rand.New(rand.NewPCG(seed, 7)), cost: cost, guests: map[string]*simulated{}}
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

// guest is a new one for each batch on the wall clock, and else the set-up's own.
func (w *world) guest(r request) *simulated {
	if w.guests[r.key()] == nil || w.Plan.Clock == plan.Wall {
		g := &simulated{factor: math.Exp(w.bias * w.rand.NormFloat64()), number: w.round}
		if w.setup != nil {
			g.factor *= w.setup(w.rand)
		}
		w.guests[r.key()] = g
	}
	return w.guests[r.key()]
}

func (w *world) take(requests []request) {
	var guests []*simulated
	for _, r := range requests {
		guests = append(guests, w.guest(r))
	}
	for n := 0; slices.ContainsFunc(requests, func(r request) bool { return r.count > n }); n++ {
		w.round++
		if w.Plan.Clock == plan.Wall {
			w.mood += 0.001 + 0.002*w.rand.NormFloat64()
		}
		for i, r := range requests {
			if n < r.count {
				w.Add(w.sample(r, guests[i]))
			}
		}
	}
}

func (w *world) sample(r request, g *simulated) record.Record {
	rec, cost := record.Record{CellID: r.unit.Cell(plan.Subject)}, w.cost[w.Plan.ReleaseIndex(r.unit.Release)]
	if cost == 0 {
		rec.Failure = &record.Failure{}
		return rec
	}
	seconds := cost * cmp.Or(w.seconds, 1) * g.factor * math.Exp(w.mood+w.spread*w.rand.ExpFloat64())
	if w.rand.Float64() < w.outliers {
		seconds *= 1 + 2*w.rand.Float64()
	}
	if g.calls++; w.call != nil {
		seconds *= w.call(w.rand, g.calls)
	}
	rec.Sample = &record.Sample{Real: seconds, User: seconds, Round: w.round, Setup: r.setup, Guest: g.number, Steady: w.setup == nil}
	return rec
}

func (w *world) measure(clock plan.Clock) verdict.Result {
	w.Plan.Clock = clock
	for requests := next(w.Run, w.Plan.Units()); len(requests) > 0; requests = next(w.Run, w.Plan.Units()) {
		w.take(requests)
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

func (w *world) Compare(_ context.Context, from, to int, afresh bool) (verdict.Comparison, error) {
	d := newPairSchedule(w.Run, w.unit(from), w.unit(to), plan.Time, afresh)
	for {
		c, requests := d.next(w.Run)
		if len(requests) == 0 {
			return c, nil
		}
		w.take(requests)
	}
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
		got, err := bisect.Options{}.Search(t.Context(), w, 0, n-1)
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
	if count(0) > 12 || count(2) <= count(0) || count(2) > w.Plan.Samples.Max {
		t.Errorf("samples: %d beside a clear step, %d beside a borderline one", count(0), count(2))
	}
}
