package verdict

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// times returns samples of a command that only computes, taken in rounds 1, 2, ...
func times(seconds ...float64) []record.Sample {
	samples := make([]record.Sample, len(seconds))
	for i, s := range seconds {
		samples[i] = record.Sample{Real: s, User: s, Round: i + 1, Guest: i, Steady: true}
	}
	return samples
}

func steady(seconds float64, n int) []record.Sample {
	return times(slices.Repeat([]float64{seconds}, n)...)
}

func with(samples []record.Sample, change func(*record.Sample)) []record.Sample {
	for i := range samples {
		change(&samples[i])
	}
	return samples
}

func limited() []record.Sample {
	return with(times(60), func(s *record.Sample) { s.TimedOut = true })
}

// A bench is a plan of two releases on a clock, whose steps need three samples.
type bench struct{ clock plan.Clock }

var counted, wall = bench{plan.Instructions}, bench{plan.Wall}

func (on bench) cells(a, b []record.Sample) (x, y record.Cell) {
	run := history([]float64{1, 1}, nil)
	run.Plan.Clock = on.clock
	cell := func(release string, samples []record.Sample) record.Cell {
		return record.Cell{CellID: plan.Series{Workload: "w"}.On(release).Cell(plan.Subject), Manifest: &run.Manifest, Samples: samples}
	}
	return cell("a", a), cell("b", b)
}

func (on bench) Compare(a, b []record.Sample) Comparison { return on.in(plan.Time, a, b) }

func (on bench) in(m plan.Metric, a, b []record.Sample) Comparison {
	x, y := on.cells(a, b)
	return Compare(x, y, MetricOf(m, x))
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		name  string
		rule  bench
		a, b  []record.Sample
		want  Change
		doubt Doubt
	}{
		{"clear step", counted, times(1, 1.0001, 1), steady(1.3, 3), Slower, ""},
		{"clear fix", counted, steady(1.3, 3), steady(1, 3), Faster, ""},
		{"real but small", counted, steady(1, 3), steady(1.03, 3), Same, ""},
		{"on the threshold", counted, steady(1, 3), steady(1.051, 3), Undecided, AtThreshold},
		{"a tick's work", counted, steady(100e-6, 3), steady(110e-6, 3), Undecided, AtThreshold},
		{"two samples", counted, steady(1, 2), steady(2, 2), Undecided, Unconfirmed},
		{"one sample", counted, times(1), times(2), Undecided, FewSamples},
		{"an odd run", counted, times(1, 1.1, 1), steady(1, 3), Undecided, Noise},
		{"an odd run, outvoted", counted, append(steady(1, 11), times(1.1)...), steady(1, 12), Same, ""},
		{"sleeping", counted, steady(1, 3), with(steady(2, 3), func(s *record.Sample) { s.User = 0.1 }), Undecided, Waited},
		{"reading", counted, steady(1, 3), with(steady(2, 3), func(s *record.Sample) { s.BlocksIn = 8 }), Undecided, ReadDisk},
		{"time-out", counted, steady(1, 3), limited(), Slower, ""},
		{"time-out cured", counted, limited(), steady(1, 3), Faster, ""},
		{"just under the limit", counted, steady(59.5, 3), limited(), Undecided, TimeLimit},
		{"two time-outs", counted, limited(), limited(), Undecided, TimeLimit},
		{"wall, too few", wall, steady(1, 3), steady(2, 3), Undecided, FewSamples},
		{"wall, enough", wall, steady(1, 8), steady(2, 8), Slower, ""},
		{"wall, a ratio that the medians contradict", wall, steady(1, 8), times(1, 1, 1, 1, 1, 1, 1, 1, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9), Undecided, Noise},
		{"wall, another day", wall, steady(1, 8), with(steady(1.3, 8), func(s *record.Sample) { s.Invocation = "x" }), Undecided, Apart},
		{"wall, another engine", wall, steady(1, 8), with(steady(9, 8), func(s *record.Sample) { s.Engine = "kvm" }), Undecided, OtherMachine},
	} {
		got := c.rule.Compare(c.a, c.b)
		if got.Change != c.want || got.Doubt != c.doubt {
			t.Errorf("%s: got %s (%s), want %s (%s)", c.name, got.Change, got.Doubt, c.want, c.doubt)
		}
	}
}

func noisy(r *rand.Rand, n int, centre float64) []float64 {
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = centre * math.Exp(0.03*r.NormFloat64())
	}
	return xs
}

func TestCompareIsSymmetric(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	mirror := map[Change]Change{Slower: Faster, Faster: Slower, Same: Same, Undecided: Undecided}
	for range 300 {
		rule := []bench{counted, wall}[r.IntN(2)]
		a, b := times(noisy(r, 1+r.IntN(40), 1)...), times(noisy(r, 1+r.IntN(40), 0.8+0.4*r.Float64())...)
		there, back := rule.Compare(a, b), rule.Compare(b, a)
		if back.Change != mirror[there.Change] || math.Abs(*there.Ratio**back.Ratio-1) > 1e-9 {
			t.Fatalf("%+v one way and %+v the other", there, back)
		}
		if i := there.Interval; i != nil && (i[0] > *there.Ratio || i[1] < *there.Ratio) {
			t.Fatalf("ratio %g is outside %v", *there.Ratio, *i)
		}
	}
}

func TestCriticalUAgreesWithTheExactDistribution(t *testing.T) {
	for _, size := range [][2]int{{3, 3}, {7, 7}, {8, 12}, {30, 18}, {40, 40}} {
		k, u := criticalU(size[0], size[1], 0.001), stats.UDist{N1: size[0], N2: size[1]}
		if u.CDF(float64(k)) > 0.0005 || u.CDF(float64(k+1)) <= 0.0005 {
			t.Errorf("%v: %d is not the critical value", size, k)
		}
	}
}

func TestAPairedIntervalHoldsTheTruthAsOftenAsItSays(t *testing.T) {
	const trials, alpha = 2000, 0.05
	r := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{3, 5, 9, 40} {
		missed := 0
		for range trials {
			if s := pairedSpan(logs(noisy(r, n, 1)), alpha); s.lo > 0 || s.hi < 0 {
				missed++
			}
		}
		if missed > 1.3*alpha*trials || missed < alpha*trials/2 {
			t.Errorf("%d of %d intervals of %d pairs missed", missed, trials, n)
		}
	}
}

func TestNthDifference(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	a, b := sorted(logs(noisy(r, 9, 1))), sorted(logs(noisy(r, 7, 2)))
	var all []float64
	for _, x := range a {
		for _, y := range b {
			all = append(all, y-x)
		}
	}
	slices.Sort(all)
	for i, want := range all {
		if got := nthDifference(a, b, i+1); math.Abs(got-want) > 1e-8 {
			t.Errorf("difference %d is %g, want %g", i+1, got, want)
		}
	}
}

// history returns a run of releases a, b, ... with those times; 0 is a failure.
func history(subject, control []float64) *record.Run {
	run := &record.Run{Manifest: record.Manifest{MaxConfirmations: 3}}
	run.Plan = plan.Plan{Clock: plan.Instructions, Samples: plan.Samples{Min: 3, Max: 30},
		Workloads: []plan.Workload{{Name: "w", Control: "c", Threshold: 0.05}}}
	for i := range subject {
		run.Plan.Releases = append(run.Plan.Releases, plan.Release{Name: string(rune('a' + i))})
	}
	for c, line := range map[plan.Case][]float64{plan.Subject: subject, plan.Control: control} {
		for i, seconds := range line {
			id := plan.Series{Workload: "w"}.On(run.Plan.Releases[i].Name).Cell(c)
			for _, s := range steady(1e-3+seconds, 3) {
				run.Add(record.Record{CellID: id, Sample: &s})
			}
			if seconds == 0 {
				run.Add(record.Record{CellID: id, Failure: &record.Failure{}})
			}
		}
	}
	return run
}

func describe(steps []Step) string {
	var words []string
	for _, s := range steps {
		words = append(words, strings.TrimSuffix(s.From+strings.ToUpper(strings.Join(s.Skipped, ""))+s.To+":"+string(s.Change)+":"+string(s.Scope), ":"))
	}
	return strings.Join(words, " ")
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		subject, control []float64
		steps, drifts    string
	}{
		{[]float64{1, 2, 1}, []float64{1, 1, 0.5}, "ab:slower:subject bc:faster:everything", ""},
		{[]float64{1, 4}, []float64{1, 1.2}, "ab:slower:mostly", ""},
		{[]float64{1, 2}, []float64{1, 0}, "ab:slower", ""},
		{[]float64{1, 0, 0, 2}, nil, "aBCd:slower", ""},
		{[]float64{1.02, 1, 1.03, 1.06, 1.09, 1.07}, nil, "ab:same bc:same cd:same de:same ef:same", "bCDe:slower"},
		{[]float64{1, 1.01, 2, 2.01}, nil, "ab:same bc:slower cd:same", ""},
	} {
		r := Judge(history(c.subject, c.control))
		if describe(r.Steps) != c.steps || describe(r.Drifts) != c.drifts {
			t.Errorf("%v: steps %q and drifts %q, want %q and %q", c.subject, describe(r.Steps), describe(r.Drifts), c.steps, c.drifts)
		}
	}
}

func TestAShardHasNoSteps(t *testing.T) {
	run := history([]float64{1, 2}, nil)
	run.Shard = &plan.Shard{Index: 1, Count: 1}
	if r := Judge(run); len(r.Cells) != 2 || len(r.Steps) != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestOtherWorkIsWarnedOf(t *testing.T) {
	before := with(steady(1, 3), func(s *record.Sample) { s.Output = 5000 })
	if got := OtherWork(before, with(steady(1, 3), func(s *record.Sample) { s.Output = 5200 })); got != nil {
		t.Errorf("a like output: %v", got)
	}
	if got := OtherWork(before, with(steady(0.1, 3), func(s *record.Sample) { s.Output, s.Exit = 40, 1 })); len(got) != 2 {
		t.Errorf("an early exit: %v", got)
	}
	offCPU := func(after []record.Sample) bool {
		a, b := counted.cells(steady(1, 3), after)
		return len(cautions(Comparison{Change: Slower}, a, b)) > 0
	}
	if !offCPU(with(steady(1.4, 3), func(s *record.Sample) { s.User = 1.05 })) || offCPU(steady(1.4, 3)) {
		t.Error("time off the CPU is not told from time on it")
	}
}
