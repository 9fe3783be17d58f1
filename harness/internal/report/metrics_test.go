package report

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/internal/testkit"
)

// serving gives each release's samples a third metric, by one value and no code.
func serving(b *builder, tps ...float64) *builder {
	for i, value := range tps {
		b.Each(b.Plan.Releases[i].Name, func(s *record.Sample) {
			s.Readings = map[plan.Metric]record.Reading{"tps": {Value: value, Unit: "tx/s", Higher: true}}
		})
	}
	return b
}

func TestAThirdMetricIsInEveryFormat(t *testing.T) {
	out := checkFormats(t, serving(line(1, 1), 8000, 800).Run(t))
	for _, name := range []string{"text", "markdown", "html", "junit"} {
		runtest.Says(t, out[name], "is 10.0x worse in tps", "from 8000 tx/s to 800 tx/s")
	}
	runtest.Says(t, out["markdown"], "w is worse in tps since b; no change in time")
	runtest.Says(t, out["junit"], `failures="1"`)
	runtest.Says(t, out["json"], `"metric_steps": [`+"\n", `"metric": "tps"`, `"ratio": 0.1`)
	runtest.Says(t, out["csv"], ",tps,tps change,tps ratio,", ",800,slower,0.1,")
	runtest.Says(t, out["benchfmt"], "/metric=tps/release=b/case=run 1 800 tx/s")
	for _, text := range checkFormats(t, serving(line(1, 1, 1), 5, 0, 5).Run(t)) {
		runtest.Says(t, text, "!Inf", "!NaN")
	}
}

func TestEveryMetricReachesTheGate(t *testing.T) {
	known := func(m plan.Metric, most float64) *builder {
		b := serving(line(1, 1), 8000, 800).Known("a", "b", most)
		b.Plan.Known[0].Metric = m
		return b
	}
	creeping := line(1, 1, 1, 1, 1, 1).Memory(100, 108, 116, 125, 135, 146).MemoryThreshold(0.1)
	for name, c := range map[string]struct {
		run, earlier *builder
		want         gate.Status
	}{
		"a step":            {serving(line(1, 1), 8000, 800), nil, gate.Slowdown},
		"a gain":            {serving(line(1, 1), 800, 8000), nil, gate.Pass},
		"a drift":           {serving(line(1, 1, 1, 1), 1000, 970, 940, 910), nil, gate.Slowdown},
		"a drift in memory": {creeping, nil, gate.Slowdown},
		"a baseline":        {serving(line(1), 800), serving(line(1), 8000), gate.Slowdown},
		"known":             {known("tps", 11), nil, gate.Pass},
		"outgrown":          {known("tps", 9), nil, gate.Slowdown},
		"known in time":     {known("", 11), nil, gate.Slowdown},
	} {
		var earlier *record.Run
		if c.earlier != nil {
			earlier = c.earlier.Run(t)
		}
		if got := testkit.Must(testkit.Must(compared(c.run.Run(t), earlier)).Check()); got.Status != c.want {
			t.Errorf("%s: got %q", name, got.Messages)
		}
	}
}

func TestAThirdMetricHasAHistory(t *testing.T) {
	nights := runtest.Nights([]float64{1}, []float64{1})
	h := testkit.Must(history.Read([]string{serving(nights[0], 8000).Write(t), serving(nights[1], 800).Write(t)}))
	var text strings.Builder
	if err := h.Text(&text, doc.Terminal{}); err != nil {
		t.Fatal(err)
	}
	runtest.Says(t, text.String(), "a (tps)", "moved on 2026-03-02", "10.0x worse in tps")
}
