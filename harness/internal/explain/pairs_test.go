package explain

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

// withVariant adds the times of a variant "v".
func withVariant(b *runtest.Builder, seconds ...float64) *runtest.Builder {
	b.Plan.Variants = []plan.Variant{{Name: "v"}}
	return b.Row(b.Plan.Series()[1], plan.Subject, seconds...)
}

// sized returns a run of releases a and b over sizes n, with both times for each.
func sized(times map[int64][]float64) *runtest.Builder {
	b, param := runtest.New("a", "b"), plan.Param{Name: "n"}
	for n, seconds := range times {
		param.Values = append(param.Values, plan.Int(n))
		b.Row(plan.Series{Workload: "w", Params: plan.Params{"n": plan.Int(n)}}, plan.Subject, seconds...)
	}
	b.Plan.Workloads[0].Params = []plan.Param{param}
	return b
}

func TestPairs(t *testing.T) {
	for name, c := range map[string]struct {
		run   *runtest.Builder
		query Query
		want  string // the titles, or the error
	}{
		"no step":                {runtest.Line(1, 1), Query{}, ""},
		"slowdowns come first":   {runtest.Line(2, 1, 1, 3), Query{}, "w: c -> d; w: a -> b"},
		"across a failure":       {runtest.Line(1, runtest.Fails, 2), Query{}, "w: a -> c"},
		"a drift":                {runtest.Line(1, 1.03, 1.06, 1.09), Query{}, "w: a -> d"},
		"a step that both share": {withVariant(runtest.Line(1, 2), 1, 2), Query{}, "w: a -> b"},
		"a variant's own step":   {withVariant(runtest.Line(1, 1), 1, 2), Query{}, "w: a+v -> b+v"},
		"no step, but an effect": {withVariant(runtest.Line(2), 1), Query{}, "w: a -> a+v"},
		"a sweep's largest size": {runtest.Sweep(), Query{}, "w n=4000: a -> b"},
		"the largest with 2 times": {sized(map[int64][]float64{1: {1, 2}, 2: {2, 8}, 9: {9, runtest.TimeOut}}),
			Query{}, "w n=2: a -> b"},
		"the least that times out": {sized(map[int64][]float64{2: {2, runtest.TimeOut}, 9: {9, runtest.TimeOut}}),
			Query{}, "w n=2: a -> b"},
		"a release and its variant": {runtest.Sweep(), Query{From: "b+cure", To: "b"}, "w n=4000: b+cure -> b"},
		"one size for both":         {runtest.Sweep(), Query{From: "a,n=500", To: "c"}, "w n=500: a -> c"},
		"two sizes":                 {runtest.Sweep(), Query{From: "b,n=250", To: "b,n=500"}, "w: b n=250 -> b n=500"},
		"the control": {runtest.Line(2).Control(1), Query{From: "a,case=control", To: "a"},
			"w: a control -> a"},
		"names with + and ,": {runtest.New("1", "1+x,y").Subject(1, 1), Query{From: "1", To: "1+x,y"},
			"w: 1 -> 1+x,y"},

		"a shard": {runtest.Line(1, 2, 3, 4).Part(1, 2), Query{},
			"the run is one shard, which has no steps: merge the shards first"},
		"half a query":     {runtest.Line(1, 2), Query{From: "a"}, "--from and --to go together"},
		"no such workload": {runtest.Line(1, 2), Query{Workload: "x"}, `the run has no workload "x", only w`},
		"no such release":  {runtest.Line(1, 2), Query{From: "a", To: "z"}, `--to: the run measured no "z", only a, b`},
		"no value": {runtest.Line(1, 2), Query{From: "a,n", To: "b"},
			`--from: "n" is not KEY=VALUE, where KEY is workload, case or a parameter`},
		"a failed cell": {runtest.Line(1, runtest.Fails), Query{From: "a", To: "b"},
			`--to: the run has no timing for "b"; "slowsince report" shows its cells`},
		"one cell twice": {runtest.Line(1, 2), Query{From: "a", To: "a"},
			`"a" and "a" name no two different cells that can be compared`},
	} {
		pairs, err := Pairs(c.run.Run(t), c.query)
		var got []string
		for _, pair := range pairs {
			got = append(got, explanation.Page(&evidence.Explanation{Cells: pair.Cells}).Title)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLaterReleasesWithAVariantMayStandIn(t *testing.T) {
	b := withVariant(runtest.Line(1, 9, 9, runtest.TimeOut, 9, 9, 9), 1, 1, runtest.Fails, 1, 1, 1, 1)
	run := b.Run(t)
	pairs, _ := Pairs(run, Query{From: "a", To: "b"})
	var got []string
	for _, cell := range pairs[0].standIns(run) {
		got = append(got, cell.Place())
	}
	if strings.Join(got, " ") != "e f" {
		t.Errorf("got %q", got)
	}
}
