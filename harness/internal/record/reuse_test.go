package record_test

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

func digest(change func(*plan.Plan, *record.Inputs)) string {
	p := runtest.Sweep().Plan
	p.Releases[1].Files = []plan.File{{Guest: "/x", Host: "/here/x", SHA256: "1"}}
	p.Workloads[0].Files = []plan.File{{Guest: "/y", Host: "/here/y", SHA256: "1", Folder: true, Times: "1"}}
	unit, in := p.Series()[1].On("b"), record.Inputs{}
	change(&p, &in)
	in.Recipe = p.Recipe(unit)
	return in.Digest()
}

func TestEachInputChangesTheDigest(t *testing.T) {
	type change = func(*plan.Plan, *record.Inputs)
	base := digest(func(*plan.Plan, *record.Inputs) {})
	for name, c := range map[string]change{
		"image":    func(_ *plan.Plan, in *record.Inputs) { in.Image = "x" },
		"QEMU":     func(_ *plan.Plan, in *record.Inputs) { in.QEMU = "x" },
		"tool":     func(_ *plan.Plan, in *record.Inputs) { in.Tool = "x" },
		"rule":     func(_ *plan.Plan, in *record.Inputs) { in.Rule++ },
		"agent":    func(_ *plan.Plan, in *record.Inputs) { in.Agent = "x" },
		"CPU":      func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].CPU = "x86-64-v2" },
		"memory":   func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].Memory++ },
		"packages": func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].Packages = []string{"x"} },
		"file":     func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].Files[0].SHA256 = "2" },
		"mode":     func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].Files[0].Mode = 0o755 },
		"times":    func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Files[0].Times = "2" },
		"variant":  func(p *plan.Plan, _ *record.Inputs) { p.Variants[0].Setup = "x" },
		"prepare":  func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Prepare = "x" },
		"control":  func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Control = "x" },
		"timeout":  func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Timeout++ },
	} {
		if digest(c) == base {
			t.Errorf("another %s has the same digest", name)
		}
	}
	for name, c := range map[string]change{
		"host path":     func(p *plan.Plan, _ *record.Inputs) { p.Releases[1].Files[0].Host = "/there/x" },
		"folder's path": func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Files[0].Host = "/there/y" },
		"threshold":     func(p *plan.Plan, _ *record.Inputs) { p.Workloads[0].Threshold = 0.5 },
		"other release": func(p *plan.Plan, _ *record.Inputs) { p.Releases[0].Setup = "x" },
		"other sizes": func(p *plan.Plan, _ *record.Inputs) {
			p.Workloads[0].Params[0].Values = p.Workloads[0].Params[0].Values[:1]
		},
	} {
		if digest(c) != base {
			t.Errorf("the %s changes the digest", name)
		}
	}
}

func TestReusable(t *testing.T) {
	b := runtest.Line(1, 1, 1).Control(1, runtest.Fails, 1)
	b.Invocations[0].Inputs = []string{"kept"}
	b.Invocations = append(b.Invocations, record.Invocation{ID: "resumed", Inputs: []string{"other"}})
	b.Records[len(b.Records)-1].Sample.Invocation = "resumed"
	run, series := b.Run(t), b.Plan.Series()[0]
	records, from := run.Reusable(series.On("a"), "kept")
	if len(records) != 2*runtest.Samples || !records[0].Sample.Reused || len(from) != 1 || run.Cell(records[0].CellID).Samples[0].Reused {
		t.Errorf("got %d records from %v", len(records), from)
	}
	for _, c := range [][2]string{{"a", "changed"}, {"b", "kept"}, {"c", "kept"}, {"new", "kept"}} {
		if records, _ := run.Reusable(series.On(c[0]), c[1]); records != nil {
			t.Errorf("%q is reused", c)
		}
	}
}
