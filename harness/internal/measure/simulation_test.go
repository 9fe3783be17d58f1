package measure

import (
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
	rand   *rand.Rand
	cost   []float64 // of each release; 0 for a broken one
	spread float64   // of the skewed noise
	mood   float64   // the host's drift
	round  int
}

func newWorld(seed uint64, cost []float64, spread float64) *world {
	w := &world{Run: &record.Run{}, rand: rand.New(rand.NewPCG(seed, 7)), cost: cost, spread: spread}
	w.Plan = plan.Plan{Clock: plan.Wall, Samples: plan.Samples{Min: 3, Max: 30}, Workloads: []plan.Workload{{Name: "w", Threshold: threshold}}}
	for i := range cost {
		w.Plan.Releases = append(w.Plan.Releases, plan.Release{Name: fmt.Sprint(i)})
	}
	return w
}

// take has exponential noise, which only ever adds; 3% of samples up to three
// times too slow; a bias of 0.5% in each new guest; and, on the wall clock, a
// host that wanders.
func (w *world) take(requests []request) {
	bias := make([]float64, len(requests))
	for i := range bias {
		bias[i] = 0.005 * w.rand.NormFloat64()
	}
	for n := 0; slices.ContainsFunc(requests, func(o request) bool { return o.count > n }); n++ {
		w.round++
		if w.Plan.Clock == plan.Wall {
			w.mood += 0.001 + 0.002*w.rand.NormFloat64()
		}
		for i, o := range requests {
			rec := record.Record{CellID: o.unit.Cell(plan.Subject), Failure: &record.Failure{}}
			if cost := w.cost[w.Plan.ReleaseIndex(o.unit.Release)]; cost > 0 {
				seconds := cost * math.Exp(w.mood+bias[i]+w.spread*w.rand.ExpFloat64())
				if w.rand.Float64() < 0.03 {
					seconds *= 1 + 2*w.rand.Float64()
				}
				rec.Failure, rec.Sample = nil, &record.Sample{Real: seconds, User: seconds, Round: w.round}
			}
			if n < o.count {
				w.Add(rec)
			}
		}
	}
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

func TestSimulatedMatrices(t *testing.T) {
	t.Parallel()
	const runs, releases = 300, 6
	moved := func(s verdict.Step) bool { return s.Change.Moved() }
	for _, c := range []struct {
		clock  plan.Clock
		spread float64
	}{{plan.Instructions, 0.0005}, {plan.Instructions, 0.02}, {plan.Wall, 0.02}, {plan.Wall, 0.05}, {plan.Wall, 0.3}} {
		alarms, found, missed := 0, 0, 0
		for seed := range uint64(runs) {
			equal := newWorld(seed, stepAt(releases, releases, 1), c.spread).measure(c.clock)
			if slices.ContainsFunc(slices.Concat(equal.Steps, equal.Drifts), moved) {
				alarms++
			}
			at := 1 + int(seed)%(releases-1)
			switch newWorld(runs+seed, stepAt(releases, at, 1+2*threshold), c.spread).measure(c.clock).Steps[at-1].Change {
			case verdict.Slower:
				found++
			case verdict.Same, verdict.Faster:
				missed++
			}
		}
		t.Logf("%s, noise %g%%: of %d, %d false alarms; %d steps found, %d called same or faster", c.clock, 100*c.spread, runs, alarms, found, missed)
		// More noise may cost findings, but never truth.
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
		w := newWorld(seed, cost, 0.02)
		w.Bisection = &record.Bisection{}
		got, err := bisect.Search(t.Context(), w, 0, n-1)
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
	w := newWorld(1, []float64{1, 2, 2.1}, 0.01)
	w.measure(plan.Wall)
	count := func(release int) int { return len(w.Cell(w.unit(release).Cell(plan.Subject)).Samples) }
	if count(0) > 12 || count(2) <= count(0) || count(2) > w.Plan.Samples.Max {
		t.Errorf("samples: %d beside a clear step, %d beside a borderline one", count(0), count(2))
	}
}
