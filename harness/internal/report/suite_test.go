package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/internal/testkit"
)

// suiteOf gives two releases, of which the second takes twice as long, so many benchmarks. One of 0 is left out.
func suiteOf(count int, later func(benchmark int) float64) *builder {
	b, random := line(1, 2), rand.New(rand.NewPCG(1, 2))
	for release, cost := range map[string]func(int) float64{"a": func(int) float64 { return 100 }, "b": later} {
		b.Plan.Samples.Max = 3
		b.Each(release, func(s *record.Sample) {
			s.Digest, s.Readings = fmt.Sprint(random.Int()), map[plan.Metric]record.Reading{}
			for i := range count {
				if cost(i) > 0 {
					s.Readings[plan.Metric(fmt.Sprintf("B%03d ns/op", i))] =
						record.Reading{Value: cost(i), Unit: "ns/op", Suite: "go"}
				}
			}
		})
	}
	return b
}

func TestALargeSuiteOpensWithWhatChanged(t *testing.T) {
	run := suiteOf(500, func(i int) float64 {
		if cost, planted := map[int]float64{7: 150, 8: 50, 9: 0}[i]; planted {
			return cost
		}
		return 100
	}).Run(t)
	out := checkFormats(t, run)
	runtest.Says(t, out["text"], "is 1.50x worse in B007 ns/op", "2.00x better in B008 ns/op",
		"497 of the 500 numbers that it reports are the same", "a reports B009 ns/op and b does not",
		"!B123", "!slower", "!fewer than two")
	if n := strings.Count(out["text"], "\n"); n > 30 {
		t.Errorf("the terminal gets %d lines:\n%s", n, out["text"])
	}
	runtest.Says(t, out["html"], "All 500 numbers of w", "B123 ns/op")
	runtest.Says(t, out["junit"], `failures="1"`)
	runtest.Says(t, out["markdown"], "| B007 ns/op | ratio | B008 ns/op |")
}

func TestASuiteThatIsTheSamePassesWhateverItsTime(t *testing.T) {
	run := suiteOf(3, func(int) float64 { return 100 }).Run(t)
	if got := testkit.Must(New(run).Check()); got.Status != gate.Pass || got.Pairs != 1 {
		t.Errorf("got %+v", got)
	}
	runtest.Says(t, checkFormats(t, run)["markdown"], "No change in the numbers that were reported")
}

func TestManyChangesAreSummedUp(t *testing.T) {
	out := checkFormats(t, suiteOf(40, func(i int) float64 { return float64(200 + i) }).Run(t))
	runtest.Says(t, out["text"], "2.39x worse in B039 ns/op", "34 more numbers came out worse")
	runtest.Says(t, out["markdown"], "## w is worse in B039 ns/op since b")
}
