package session

import (
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func TestASearchFollowsTheMetricThatGotWorst(t *testing.T) {
	b := runtest.Line(1, 1.2).Memory(10, 90)
	for i, release := range []string{"a", "b"} {
		b.Each(release, func(s *record.Sample) {
			s.Readings = map[plan.Metric]record.Reading{"tps": {Value: []float64{90, 30}[i], Higher: true},
				"Get ns/op": {Value: []float64{50, 5}[i]}, "Put ns/op": {Value: []float64{10, 15}[i]}}
		})
	}
	run := b.Run(t)
	row := run.Plan.Series()[0]
	from, to := run.Cell(row.On("a").Cell(plan.Subject)), run.Cell(row.On("b").Cell(plan.Subject))
	for asked, want := range map[plan.Metric]plan.Metric{
		"": "tps", "NS/op": "Put ns/op", "get": "Get ns/op", "time": "time", "memory": "memory", "mem": ""} {
		targets := []target{{Comparison: verdict.Comparison{Change: verdict.Same}}}
		for _, m := range (Search{Metric: asked}).metrics(from, to) {
			targets = append(targets, target{row, m.Name, verdict.Compare(from, to, m)})
		}
		if got := slices.MaxFunc(targets, worse).metric; got != want {
			t.Errorf("--metric %q follows %q, want %q", asked, got, want)
		}
	}
}

func TestOfOpenMetricsTheLargestChangeIsSettledFirst(t *testing.T) {
	open := func(name plan.Metric, ratio float64) target {
		return target{metric: name,
			Comparison: verdict.Comparison{Change: verdict.Undecided, Doubt: verdict.Noise, Ratio: &ratio}}
	}
	if got := slices.MaxFunc([]target{open("a", 1.001), open("b", 1.1), open("c", 1.002)}, worse); got.metric != "b" {
		t.Errorf("got %+v", got)
	}
}
