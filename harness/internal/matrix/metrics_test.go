package matrix

import (
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

func TestMetrics(t *testing.T) {
	p := mustRead(t, workload("run: ls", `metrics: {tps: 'tps = (\S+)', size: '(\d+) bytes',`+
		` hits: {pattern: '(\d+)', better: higher, unit: rows, threshold: 2%}}`))
	want := []plan.Pattern{{Name: "tps", Pattern: `tps = (\S+)`, Higher: true}, {Name: "size", Pattern: `(\d+) bytes`},
		{Name: "hits", Pattern: `(\d+)`, Higher: true, Unit: "rows", Threshold: 0.02}}
	if got := p.Workloads[0].Metrics; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	for metrics, complaint := range map[string]string{
		"{time: '(1)'}": "already", "{n: '1'}": "one pair of brackets", "{n: '(a)(1)'}": "one pair of brackets",
		"{n: '(1'}": "missing closing )", "{n: {better: higher}}": `"pattern" is missing`, "{'': '(1)'}": "one line",
		"{n: {pattern: '(1)', better: more}}": "higher", "[n]": "key: value",
	} {
		if _, err := read(workload("run: ls", "metrics: "+metrics)); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%s: got %v", metrics, err)
		}
	}
}
