package gate

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/internal/image"
)

const fails, timeOut = runtest.Fails, runtest.TimeOut

type builder = runtest.Builder

var line = runtest.Line

func expect(t *testing.T, run, baseline *record.Run, want Status, says string) {
	t.Helper()
	res, err := Check(run, run.Plan.Known, baseline)
	if err != nil {
		t.Fatal(err)
	}
	text := doc.Doc{doc.Notes(res.Notes)}.Text(grid.Terminal{})
	if res.Status != want {
		t.Errorf("got outcome %d, want %d:\n%s", res.Status, want, text)
	}
	runtest.Says(t, text, says)
}

func sweep(change func(*plan.Known)) *builder {
	return runtest.Sweep().Known("a", "b", 0).With(func(b *builder) { change(&b.Plan.Known[0]) })
}

func TestKnown(t *testing.T) {
	interrupt := func(b *builder) { b.Complete = false }
	for name, c := range map[string]struct {
		run  *builder
		want Status
		says string
	}{
		"same":                {line(1, 1), Pass, "The gate passes"},
		"faster":              {line(2, 1), Pass, "!faster"},
		"new":                 {line(1, 2), Slowdown, "a -> b is slower"},
		"known":               {line(1, 2).Known("a", "b", 0), Pass, "It is known."},
		"within":              {line(1, 2).Known("a", "b", 2.1), Pass, "within its max_ratio of 2.1"},
		"outgrown":            {line(1, 2).Known("a", "b", 1.9), Slowdown, "has outgrown"},
		"perhaps outgrown":    {line(1, 2).Known("a", "b", 1.999), Undecided, "may have outgrown"},
		"time-out known":      {line(1, timeOut).Known("a", "b", 0), Pass, "at least"},
		"time-out outgrown":   {line(1, timeOut).Known("a", "b", 10), Slowdown, "has outgrown"},
		"time-out hides":      {line(1, timeOut).Known("a", "b", 100), Undecided, "time limit hides"},
		"another pair":        {line(1, 1, 2).Known("a", "b", 0), Slowdown, "a -> b has gone"},
		"gone":                {line(1, 1).Known("a", "b", 0), Pass, "a -> b has gone"},
		"not shown gone":      {line(1, 1, fails).Known("b", "c", 0), Failed, "could not be checked"},
		"unknown release":     {line(1, 2).Known("old", "b", 0), Slowdown, "could not be checked"},
		"too wide":            {line(1, 1, 2).Known("a", "c", 0), Slowdown, "covers nothing"},
		"bridged":             {line(1, fails, 2).Known("b", "c", 0), Failed, "It is known."},
		"bridged twice":       {line(1, fails, 4).Known("a", "b", 2.1).Known("b", "c", 2), Failed, "within its max_ratio of 4.2"},
		"overlapping entries": {line(1, fails, 4).Known("a", "b", 2.1).Known("a", "c", 3), Slowdown, "outgrown its max_ratio of 3"},
		"drift":               {line(1, 1.03, 1.06, 1.09), Slowdown, "a -> d drifts slower"},
		"drift known":         {line(1, 1.03, 1.06, 1.09).Known("a", "d", 0), Pass, "It is known."},
		"drift partly known":  {line(1, 1.03, 1.06, 1.09).Known("b", "c", 0), Slowdown, "not listed"},
		"drift undecided":     {line(1, 1.025, 1.051), Undecided, "a drift over a -> c is undecided"},
		"any point":           {sweep(func(*plan.Known) {}), Pass, "n=4000"},
		"one point":           {sweep(func(k *plan.Known) { k.Params = plan.Params{"n": plan.Int(250)} }), Slowdown, "It is known."},
		"unchanged release":   {sweep(func(k *plan.Known) { k.Variant = new("") }), Pass, "It is known."},
		"another variant":     {sweep(func(k *plan.Known) { k.Variant = new("cure") }), Slowdown, "!It is known."},
		"another workload":    {sweep(func(k *plan.Known) { k.Workload = "x" }), Slowdown, "!It is known."},
		"undecided":           {line(1, 1.05), Undecided, "noise floor"},
		"interrupted":         {line(1, 1).With(interrupt), Undecided, "interrupted"},
		"records lost":        {line(1, 1, runtest.Absent), Undecided, "no record of w on c"},
		"failed control":      {line(1, 1).Control(1, fails), Failed, "w (control) on b"},
		"1 before 3 and 4":    {line(1, 2, fails).With(interrupt), Slowdown, "1 cell failed"},
		"3 before 4":          {line(1, 1.05, fails), Failed, "undecided"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, c.run.Run(t), nil, c.want, c.says) })
	}
}

func withLibc(version string) func(*builder) {
	return func(b *builder) {
		b.Images = []record.ImageUse{{Release: "a", Workload: "w", Provenance: image.Provenance{Digest: version, Packages: map[string]string{"libc6": version}}}}
		b.Plan.Releases[0].Files = []plan.File{{Guest: "/bin/x", SHA256: version}}
	}
}

func TestBaseline(t *testing.T) {
	for name, c := range map[string]struct {
		baseline, run *builder
		want          Status
		says          string
	}{
		"same":          {line(1, 1), line(1, 1), Pass, "Compared 2 cells"},
		"all moved":     {line(1, 1), line(2, 2), Slowdown, "against the baseline, b is slower, 2.00x"},
		"control moved": {line(1).Control(1), line(1).Control(2), Slowdown, "w (control): against"},
		"control open":  {line(1).Control(1), line(1).Control(1.05), Pass, "whether the control moved for w on a"},
		"subject open":  {line(1), line(1.05), Undecided, "Undecided against the baseline: w on a"},
		"faster":        {line(2), line(1), Pass, "a is faster"},
		"rebuilt":       {line(1).With(withLibc("1")), line(2).With(withLibc("2")), Slowdown, "Its image changed: libc6 1 -> 2.\n  Its files changed: /bin/x."},
		"new release":   {line(1), line(1, 1), Pass, "no timing for w on b"},
		"nothing to go": {line(fails), line(1), Undecided, "Compared 0 cells"},
		"new threshold": {line(1), line(1.08).With(func(b *builder) { b.Plan.Workloads[0].Threshold = 0.2 }), Pass, "Compared 1 cell"},
		"other QEMU":    {line(1), line(1).With(func(b *builder) { b.Invocations[0].Host.QEMU = "9.0" }), Pass, "another QEMU (7.2.0 -> 9.0)"},
		"other host":    {line(1), line(1).With(func(b *builder) { b.Invocations[0].Host.Name = "far" }), Pass, "Compared 1 cell"},
		"wall, 1 host":  {line(1).Wall("x"), line(3).Wall("x"), Slowdown, "a is slower"},
		"wall, 2 hosts": {line(1).Wall("x"), line(3).Wall("y"), Undecided, "different hosts"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, c.run.Run(t), c.baseline.Run(t), c.want, c.says) })
	}
}

func TestRefusals(t *testing.T) {
	for says, pair := range map[string][2]*builder{
		"is shard 1 of 2":      {line(1, 1), line(1, 1).Part(1, 2)},
		"is shard 2 of 2":      {line(1, 1).Part(2, 2), line(1, 1)},
		"different clocks":     {line(1).Wall("x"), line(1)},
		`workload "w" differs`: {line(1).With(func(b *builder) { b.Plan.Workloads[0].Run = "other" }), line(1)},
		"in common":            {runtest.New("x").Subject(1), line(1)},
	} {
		if _, err := Check(pair[1].Run(t), nil, pair[0].Run(t)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
