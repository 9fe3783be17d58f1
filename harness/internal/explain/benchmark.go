package explain

import (
	"context"
	"math"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/suite"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A benchmark is the one of a suite that a side's profile is of.
type benchmark struct {
	pace    plan.Metric // the number that says how long an operation takes
	reading record.Reading
	seconds float64 // what a round number of operations took in the run
}

// profileBenchmark profiles the benchmark that a reported number belongs to, by itself. It runs for as long
// on both sides, so each profile is scaled to what the same number of operations took.
func (x *Explainer) profileBenchmark(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	a, b := x.Run.Cell(sides[0].cell), x.Run.Cell(sides[1].cell)
	before, _ := verdict.Summarize(sides[0].measured)
	after, _ := verdict.Summarize(sides[1].measured)
	pace, known := suite.Pace(e.Metric, before.Readings)
	if _, also := suite.Pace(e.Metric, after.Readings); !known || !also ||
		before.Readings[pace].Suite == "" && !verdict.RunsForFixedTime(a) ||
		pace != e.Metric && !verdict.Compare(a, b, verdict.MetricOf(pace, a)).Tentative().Change.Moved() {
		return nil
	}
	// As many as take between 0.1 s and 1 s, which gives the rows readable figures.
	operations := max(math.Pow(10, math.Floor(-math.Log10(suite.Seconds(before.Readings[pace])))), 1)
	for i, r := range []record.Reading{before.Readings[pace], after.Readings[pace]} {
		sides[i].benchmark = &benchmark{pace, r, operations * suite.Seconds(r)}
	}
	var err error
	if e.Profile, err = x.compareProfiles(ctx, sides); e.Profile != nil {
		e.Profile.Operations = int64(operations)
	}
	return err
}

// narrow returns a recipe that runs only the benchmark.
func (b *benchmark) narrow(r plan.Recipe) plan.Recipe {
	w := &r.Workload
	if narrow := suite.Narrow(w.Run, b.pace, b.reading); narrow != w.Run {
		w.Run, w.Control, w.Verify, w.Metrics = narrow, "", "", nil // which may look for the other benchmarks
	}
	return r
}

// isAlone reports whether a call ran the benchmark and no other.
func (b *benchmark) isAlone(call record.Sample) bool {
	for name, r := range call.Readings {
		if r.Suite != "" && suite.Benchmark(name, r) != suite.Benchmark(b.pace, b.reading) {
			return false
		}
	}
	_, ran := call.Readings[b.pace]
	return ran
}
