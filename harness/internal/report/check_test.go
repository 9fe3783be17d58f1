package report

import (
	"io"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/internal/image"
)

type builder = runtest.Builder

var line = runtest.Line

func check(w io.Writer, run, earlier *record.Run) (gate.Status, error) {
	r, err := compared(run, earlier)
	if err != nil {
		return 0, err
	}
	c, err := r.Check()
	if err != nil {
		return 0, err
	}
	return c.Status, c.Text(w, doc.Terminal{})
}

func expect(t *testing.T, run, baseline *record.Run, want gate.Status, says string) {
	t.Helper()
	var text strings.Builder
	got, err := check(&text, run, baseline)
	if err != nil {
		t.Fatal(err)
	}
	if got != want {
		t.Errorf("got outcome %d, want %d:\n%s", got, want, &text)
	}
	runtest.Says(t, text.String(), says)
}

func sweep(change func(*plan.Known)) *builder {
	return runtest.Sweep().Known("a", "b", 0).With(func(b *builder) { change(&b.Plan.Known[0]) })
}

func TestKnown(t *testing.T) {
	interrupt := func(b *builder) { b.Complete = false }
	for name, c := range map[string]struct {
		run  *builder
		want gate.Status
		says string
	}{
		"same":                {line(1, 1), gate.Pass, "The gate passes"},
		"faster":              {line(2, 1), gate.Pass, "!faster"},
		"new":                 {line(1, 2), gate.Slowdown, "a -> b is 2.00x slower"},
		"known":               {line(1, 2).Known("a", "b", 0), gate.Pass, "It is known."},
		"within":              {line(1, 2).Known("a", "b", 2.1), gate.Pass, "within its max_ratio of 2.1"},
		"outgrown":            {line(1, 2).Known("a", "b", 1.9), gate.Slowdown, "has outgrown"},
		"perhaps outgrown":    {line(1, 2).Known("a", "b", 1.999), gate.Undecided, "may have outgrown"},
		"time-out known":      {line(1, timeOut).Known("a", "b", 0), gate.Pass, "at least"},
		"time-out outgrown":   {line(1, timeOut).Known("a", "b", 10), gate.Slowdown, "has outgrown"},
		"time-out hides":      {line(1, timeOut).Known("a", "b", 100), gate.Undecided, "time limit hides"},
		"another pair":        {line(1, 1, 2).Known("a", "b", 0), gate.Slowdown, "a -> b has gone"},
		"gone":                {line(1, 1).Known("a", "b", 0), gate.Pass, "a -> b has gone"},
		"not shown gone":      {line(1, 1, fails).Known("b", "c", 0), gate.Failed, "could not be checked"},
		"unknown release":     {line(1, 2).Known("old", "b", 0), gate.Slowdown, "could not be checked"},
		"too wide":            {line(1, 1, 2).Known("a", "c", 0), gate.Slowdown, "covers nothing"},
		"bridged":             {line(1, fails, 2).Known("b", "c", 0), gate.Failed, "It is known."},
		"bridged twice":       {line(1, fails, 4).Known("a", "b", 2.1).Known("b", "c", 2), gate.Failed, "within its max_ratio of 4.2"},
		"overlapping entries": {line(1, fails, 4).Known("a", "b", 2.1).Known("a", "c", 3), gate.Slowdown, "outgrown its max_ratio of 3"},
		"drift":               {line(1, 1.03, 1.06, 1.09), gate.Slowdown, "the drift over a -> d is 1.090x slower"},
		"drift known":         {line(1, 1.03, 1.06, 1.09).Known("a", "d", 0), gate.Pass, "It is known."},
		"drift partly known":  {line(1, 1.03, 1.06, 1.09).Known("b", "c", 0), gate.Slowdown, "not listed"},
		"drift undecided":     {line(1, 1.025, 1.051), gate.Undecided, "the drift over a -> c is undecided"},
		"any point":           {sweep(func(*plan.Known) {}), gate.Pass, "n=4000"},
		"one point":           {sweep(func(k *plan.Known) { k.Params = plan.Params{"n": plan.Int(250)} }), gate.Slowdown, "It is known."},
		"unchanged release":   {sweep(func(k *plan.Known) { k.Variant = new("") }), gate.Pass, "It is known."},
		"another variant":     {sweep(func(k *plan.Known) { k.Variant = new("cure") }), gate.Slowdown, "!It is known."},
		"another workload":    {sweep(func(k *plan.Known) { k.Workload = "x" }), gate.Slowdown, "!It is known."},
		"undecided":           {line(1, 1.05), gate.Undecided, "noise floor"},
		"interrupted":         {line(1, 1).With(interrupt), gate.Undecided, "interrupted"},
		"records lost":        {line(1, 1, runtest.Absent), gate.Undecided, "no record of w on c"},
		"failed control":      {line(1, 1).Control(1, fails), gate.Failed, "w (control) on b"},
		"one release":         {line(1), gate.Undecided, "no pair of releases to compare"},
		"only the ends":       {bisected(record.SameEnds, nil, 1, absent, absent, absent, 1), gate.Undecided, "only its two ends"},
		"the ends are all":    {bisected(record.SameEnds, nil, 1, 1), gate.Pass, "1 pair"},
		"memory is not asked": {line(1, 1).Memory(10, 30), gate.Pass, "!memory"},
		"memory grew":         {line(1, 1).Memory(10, 30).MemoryThreshold(0.1), gate.Slowdown, "a new regression in peak memory"},
		"memory within":       {line(1, 1).Memory(100, 130).MemoryThreshold(0.5), gate.Pass, "passes"},
		"memory fell":         {line(1, 1).Memory(30, 10).MemoryThreshold(0.1), gate.Pass, "passes"},
		"memory open":         {line(1, 1).Memory(100, 110).MemoryThreshold(0.1), gate.Undecided, "is undecided in peak memory"},
		"memory unknown":      {line(1, 1).MemoryThreshold(0.1), gate.Undecided, "no figure for the peak memory"},
		"known is about time": {line(1, 2).Known("a", "b", 0).Memory(10, 30).MemoryThreshold(0.1), gate.Slowdown, "over the threshold of 10%"},
		"1 before 3 and 4":    {line(1, 2, fails).With(interrupt), gate.Slowdown, "1 cell failed"},
		"3 before 4":          {line(1, 1.05, fails), gate.Failed, "undecided"},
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

// reusing returns a later run that took all its samples from b.
func reusing(b *builder) *builder {
	later := line(1, 1).Each("", func(s *record.Sample) { s.Invocation, s.Reused = b.Invocations[0].ID, true })
	later.Invocations = append(later.Invocations, b.Invocations...)
	return later
}

func TestBaseline(t *testing.T) {
	own := line(1, 1)
	reused := reusing(own)
	for name, c := range map[string]struct {
		baseline, run *builder
		want          gate.Status
		says          string
	}{
		"same":          {line(1, 1), line(1, 1), gate.Pass, "Compared 2 cells"},
		"all moved":     {line(1, 1), line(2, 2), gate.Slowdown, "against the baseline, b is 2.00x slower"},
		"control moved": {line(1).Control(1), line(1).Control(2), gate.Slowdown, "w (control): against"},
		"control open":  {line(1).Control(1), line(1).Control(1.05), gate.Pass, "whether the control moved for w on a"},
		"subject open":  {line(1), line(1.05), gate.Undecided, "Undecided against the baseline: w on a"},
		"faster":        {line(2), line(1), gate.Pass, "a is 2.00x faster"},
		"rebuilt":       {line(1).With(withLibc("1")), line(2).With(withLibc("2")), gate.Slowdown, "Its image changed: libc6 1 -> 2.\n  Its files changed: /bin/x."},
		"new release":   {line(1), line(1, 1), gate.Pass, "no timing for w on b"},
		"nothing to go": {line(fails), line(1), gate.Undecided, "Compared 0 cells"},
		"new threshold": {line(1), line(1.08).With(func(b *builder) { b.Plan.Workloads[0].Threshold = 0.2 }), gate.Pass, "Compared 1 cell"},
		"other QEMU":    {line(1), line(1).With(func(b *builder) { b.Invocations[0].Host.QEMU = "9.0" }), gate.Pass, "another QEMU (7.2.0 -> 9.0)"},
		"other host":    {line(1), line(1).With(func(b *builder) { b.Invocations[0].Host.Name = "far" }), gate.Pass, "Compared 1 cell"},
		"other CPU":     {line(1), line(2).With(func(b *builder) { b.Plan.Releases[0].CPU = "x86-64-v3" }), gate.Undecided, "another CPU model (x86-64-v1 -> x86-64-v3)"},
		"one other CPU": {line(1, 1), line(1, 1).With(func(b *builder) { b.Plan.Releases[1].CPU = "x86-64-v2" }), gate.Pass, "not compared for w on b"},
		"itself":        {own, own, gate.Undecided, "proves nothing as its own baseline"},
		"reused":        {own, reusing(own), gate.Pass, "are reused"},
		"reused itself": {reused, reused, gate.Undecided, "proves nothing as its own baseline"},
		"other output":  {line(2), line(1).Each("", func(s *record.Sample) { s.Output = 0 }), gate.Pass, "Warning: the output went from 100 to 0 bytes"},
		"memory free":   {line(1).Memory(10), line(1).Memory(30), gate.Pass, "a needs 3.00x more memory"},
		"memory gated":  {line(1).Memory(10), line(1).Memory(30).MemoryThreshold(0.1), gate.Slowdown, "a new regression in peak memory"},
		"wall, 1 host":  {line(1).Wall("x"), line(3).Wall("x"), gate.Slowdown, "a is 3.00x slower"},
		"wall, 2 hosts": {line(1).Wall("x"), line(3).Wall("y"), gate.Undecided, "different hosts"},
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
		if _, err := check(io.Discard, pair[1].Run(t), pair[0].Run(t)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
