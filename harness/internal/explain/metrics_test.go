package explain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/testkit"
)

// A steady is a guest that always gives the same sample.
type steady struct {
	model
	sample record.Sample
}

func (g *steady) Sample(context.Context, plan.Case) (record.Sample, error) { return g.sample, nil }

// explainerOf has guests whose samples follow from their recipes.
func explainerOf(run *record.Run, sample func(plan.Recipe) record.Sample) *Explainer {
	return &Explainer{Run: run, Progress: func(_, _ string) {},
		Recipe: func(_ context.Context, u plan.Unit) (plan.Recipe, error) { return run.Plan.Recipe(u), nil },
		Image:  func(context.Context, plan.Recipe) (*bootable.Image, error) { return &bootable.Image{}, nil },
		Open: func(_ context.Context, r plan.Recipe, _ Use) (Guest, error) {
			return &steady{model{unit: r.Unit}, sample(r)}, nil
		}}
}

func TestAChosenPairHasTheReportsVerdict(t *testing.T) {
	mirror := map[verdict.Change]verdict.Change{verdict.Slower: verdict.Faster, verdict.Faster: verdict.Slower,
		verdict.Same: verdict.Same, verdict.Undecided: verdict.Undecided}
	random, stricter := rand.New(rand.NewPCG(1, 2)), 0
	for range 80 {
		creep := 0.014 + 0.006*random.Float64()
		run := runtest.Line(1, 1+creep, 1+2*creep, 1+3*creep, 1+4*creep).Each("", func(s *record.Sample) {
			s.Real *= 1 + 0.006*random.NormFloat64()
		}).Run(t)
		x, result := explainerOf(run,
			func(plan.Recipe) record.Sample { return record.Sample{Real: 1} }), verdict.Judge(run)
		for _, step := range slices.Concat(result.Steps, result.Drifts) {
			for q, want := range map[Query]verdict.Change{
				{From: step.From, To: step.To}: step.Change, {From: step.To, To: step.From}: mirror[step.Change],
			} {
				e := testkit.Must(x.Explain(t.Context(), testkit.Must(Pairs(run, q))[0]))
				if e.Comparison.Change != want || e.Comparison.Doubt != step.Doubt {
					t.Errorf("%+v is %+v, and in the report %+v", q, e.Comparison, step)
				}
			}
			a, b := run.Cell(cellsOf(step)[0]), run.Cell(cellsOf(step)[1])
			if verdict.Compare(a, b, verdict.Time(a)).Change != step.Change {
				stricter++
			}
		}
	}
	if stricter == 0 {
		t.Error("no run has a verdict that its two cells alone would not give")
	}
}

func TestAReportedNumberIsFollowedToItsCulprit(t *testing.T) {
	report := func(s *record.Sample, tps float64) {
		s.Readings = map[plan.Metric]record.Reading{"tps": {Value: tps, Higher: true}, "small": {Value: 1000 - tps}}
	}
	b := runtest.Line(1, 1).Memory(10, 30)
	b.Each("a", func(s *record.Sample) { report(s, 200) }).Each("b", func(s *record.Sample) { report(s, 50) })
	b.Plan.Releases[1].Files = []plan.File{{Guest: "/opt/note", Host: "."}, {Guest: "/opt/slow", Host: "."}}
	run := b.Run(t)
	x := explainerOf(run, func(r plan.Recipe) record.Sample {
		s := record.Sample{Real: 1, Output: 100, MaxRSS: 10 << 10}
		if report(&s, 200); strings.Contains(fmt.Sprint(r.Layers), "/opt/slow") {
			report(&s, 50)
		}
		return s
	})
	for q, want := range map[Query]string{{}: "[memory tps]", {From: "a", To: "b"}: "[time memory tps]"} {
		var metrics []plan.Metric
		var e evidence.Explanation
		for _, pair := range testkit.Must(Pairs(run, q)) {
			metrics, e = append(metrics, pair.Verdict.Metric), testkit.Must(x.Explain(t.Context(), pair))
		}
		if fmt.Sprint(metrics) != want {
			t.Errorf("%+v explains %v", q, metrics)
		}
		runtest.Says(t, doc.Doc{explanation.Page(&e)}.Markdown(1), "4.00x worse in tps", "from 200 to 50",
			"The pushed /opt/slow alone gives 100% of the step.", "!Where the time went", "!memory")
	}
}

func TestAStepThatOnlyTheProcessorShowsIsExplainedThere(t *testing.T) {
	b := runtest.Line(1, 1)
	b.Plan.CrossCheck = true
	b.Row(b.Plan.Series()[0], plan.Checked, 0.1, 0.4)
	for _, r := range b.Records {
		if r.Case == plan.Checked { // on a busy host
			r.Sample.Engine, r.Sample.Real = string(plan.Host), 3*r.Sample.Real
		}
	}
	b.Plan.Releases[1].Files = []plan.File{{Guest: "/opt/note", Host: "."}, {Guest: "/opt/slow", Host: "."}}
	x := explainerOf(b.Run(t), func(r plan.Recipe) record.Sample {
		if strings.Contains(fmt.Sprint(r.Layers), "/opt/slow") {
			return record.Sample{Real: 0.5, User: 0.4, Output: 100}
		}
		return record.Sample{Real: 0.5, User: 0.1, Output: 100}
	})
	open := x.Open
	x.Open = func(ctx context.Context, r plan.Recipe, use Use) (Guest, error) {
		if use.Engine != plan.Host {
			t.Errorf("a guest on the engine %q", use.Engine)
		}
		return open(ctx, r, use)
	}
	e := testkit.Must(x.Explain(t.Context(), testkit.Must(Pairs(x.Run, Query{}))[0]))
	runtest.Says(t, doc.Doc{explanation.Page(&e)}.Markdown(1), "is 4.00x slower", "on the processor",
		"The instructions did not grow", "from 100.0 ms to 400.0 ms of CPU time",
		"The pushed /opt/slow alone gives 100% of the step.", "!instruction clock", "!## Growth")
}
