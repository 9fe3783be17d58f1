package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/internal/bootable"
)

// A model is a guest whose command reads /db n times on release a, and n*n
// times on b without a variant.
type model struct {
	unit     plan.Unit
	perRead  float64 // seconds of system time
	traceErr error
	console  string
}

func (m *model) reads() int {
	n := int(sizeOf(m.unit.Params["n"]))
	if m.unit.Release == "b" && m.unit.Variant == "" {
		return n * n
	}
	return n
}

func (m *model) Sample(context.Context, plan.Case) (record.Sample, error) {
	const startUp = 0.001
	sys := float64(m.reads()) * m.perRead
	return record.Sample{Real: startUp + sys, User: startUp, Sys: sys}, nil
}

func (m *model) Stream(_ context.Context, script string, _ time.Duration, stdout io.Writer) error {
	if strings.HasSuffix(script, softwareScript) {
		_, err := fmt.Fprintln(stdout, "kernel Model", m.unit.Release)
		return err
	}
	if m.traceErr != nil {
		return m.traceErr
	}
	_, err := io.WriteString(stdout, strings.Repeat("1 read(3</db>, \"\"..., 1) = 1\n", m.reads()))
	return err
}

func (m *model) Console() string { return m.console }

func (*model) Profile(context.Context, profile.Request) (*profile.Profile, error) {
	return nil, &profile.Unavailable{Err: errors.New("a model has no code")}
}

func (*model) Close() {}

// modelExplainer has a run of models at n=640. change may alter or refuse each guest.
func modelExplainer(t *testing.T, change func(*model) error) *Explainer {
	open := func(_ context.Context, r plan.Recipe, _ Use) (Guest, error) {
		m := &model{unit: r.Unit, perRead: 4e-6}
		return m, change(m)
	}
	b := sized(map[int64][]float64{640: {1, 1}})
	b.Plan.Workloads[0].Size = "n"
	b.Plan.Variants = []plan.Variant{{Name: "unmeasured"}, {Name: "elsewhere", Only: []string{"a"}}}
	for _, rec := range b.Records {
		g, _ := open(t.Context(), plan.Recipe{Unit: rec.Unit}, Use{})
		*rec.Sample, _ = g.Sample(t.Context(), rec.Case)
	}
	x := &Explainer{Run: b.Run(t), Open: open, Progress: func(_, _ string) {}, Together: true}
	x.Recipe = func(_ context.Context, u plan.Unit) (plan.Recipe, error) { return x.Run.Plan.Recipe(u), nil }
	x.Image = func(context.Context, plan.Recipe) (*bootable.Image, error) { return &bootable.Image{}, nil }
	return x
}

func explainModel(t *testing.T, change func(*model) error) (*Explainer, string, error) {
	x := modelExplainer(t, change)
	pairs, err := Pairs(x.Run, Query{})
	if err != nil || len(pairs) != 1 {
		t.Fatalf("pairs %+v, %v", pairs, err)
	}
	e, err := x.Explain(t.Context(), pairs[0])
	// The rest of the page must do without a profile.
	if err == nil && !slices.ContainsFunc(e.Gaps, func(g evidence.Gap) bool { return g.Topic == evidence.OfProfile }) {
		t.Errorf("no gap for the profile in %v", e.Gaps)
	}
	e.Gaps = slices.DeleteFunc(e.Gaps, func(g evidence.Gap) bool { return g.Topic == evidence.OfProfile })
	return x, doc.Doc{explanation.Page(&e)}.Markdown(1), err
}

func TestExplain(t *testing.T) {
	noTracer := &record.Failure{Fault: record.CommandFault, Stage: "script", Message: "exit status 127",
		Stderr: "noise\nno strace\n"}
	for name, c := range map[string]struct {
		change func(*model) error
		broken bool
		says   []string
	}{
		"the size is swept, and the trace made at a smaller one": {func(*model) error { return nil }, false,
			[]string{"linear on a", "quadratic on b", "mostly system time",
				"at n=80 are read (6,400 against 80), mostly on /db", "can account", "Model b", "!Left out",
				"The variant unmeasured removes the difference", "!elsewhere"}},
		"a variant that cannot be set up": {func(m *model) error {
			if m.unit.Variant != "" {
				return noTracer
			}
			return nil
		}, false, []string{"Left out: the timing failed on b+unmeasured", "!no other variant", "are read"}},
		"a cut trace is made again, smaller": {func(m *model) error { m.perRead = 1e-7; return nil }, false,
			[]string{"at n=160 are read (25,600 against 160)", "!cut short"}},
		"a loss that only the console tells of": {func(m *model) error {
			m.console = "login:\nOut of ktrace request objects."
			return nil
		}, false,
			[]string{"lost records", "lower bounds", "!can account", "!extra calls"}},
		"no tracer": {func(m *model) error {
			if m.unit.Release == "b" {
				m.traceErr = noTracer
			}
			return nil
		}, false, []string{"Left out: the trace failed on b (script: exit status 127: no strace).", "quadratic on b",
			"Model b", "!extra calls"}},
		"a size that cannot be set up": {func(m *model) error {
			if m.unit.Params["n"].Text == "40" {
				return noTracer
			}
			return nil
		}, false, []string{"Left out: n=40 failed on a", "quadratic on b", "are read"}},
		"a guest that does not come up": {func(m *model) error {
			if m.unit.Release == "b" {
				return &record.Failure{Fault: record.GuestFault, Stage: "boot", Message: "it hangs"}
			}
			return nil
		}, true, []string{"the trace failed on b (boot: it hangs)", "linear on a", "too few points on b",
			"mostly system time"}},
	} {
		t.Run(name, func(t *testing.T) {
			x, page, err := explainModel(t, c.change)
			if err != nil || (x.Broken() != nil) != c.broken {
				t.Errorf("error %v, broken %v", err, x.Broken())
			}
			runtest.Says(t, page, c.says...)
		})
	}
}

// A traced is a guest whose command has a given trace.
type traced struct {
	model
	trace string
}

func (g *traced) Stream(_ context.Context, _ string, _ time.Duration, stdout io.Writer) error {
	_, err := io.WriteString(stdout, g.trace)
	return err
}

func TestATraceStartsInTheImagesWorkingFolder(t *testing.T) {
	for workDir, want := range map[string]string{"": "/root/server", "/app": "/app/server"} {
		s := &side{workload: &plan.Workload{}, Explainer: &Explainer{
			Run:      runtest.Line(1).Run(t),
			Progress: func(_, _ string) {},
			Recipe:   func(context.Context, plan.Unit) (plan.Recipe, error) { return plan.Recipe{}, nil },
			Image: func(context.Context, plan.Recipe) (*bootable.Image, error) {
				return &bootable.Image{WorkDir: workDir}, nil
			},
			Open: func(context.Context, plan.Recipe, Use) (Guest, error) {
				return &traced{trace: "1 execve(\"./server\", 0x1000, 0x2000) = 0\n"}, nil
			},
		}}
		if sum, _, err := s.traceAt(t.Context(), timedSize{}); err != nil || !slices.Equal(sum.Loaded, []string{want}) {
			t.Errorf("in %q: got %+v, %v", workDir, sum, err)
		}
	}
}

func TestAnErrorOfTheHostIsNoGap(t *testing.T) {
	full := errors.New("the disk is full")
	if _, _, err := explainModel(t, func(*model) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestALongCommandIsNotGivenALargerSize(t *testing.T) {
	var sizes []string
	b := sized(map[int64][]float64{1: {1, 2}})
	b.Plan.Workloads[0].Size = "n"
	x := &Explainer{Run: b.Run(t), Progress: func(_, _ string) {}}
	x.Recipe = func(_ context.Context, u plan.Unit) (plan.Recipe, error) { return plan.Recipe{Unit: u}, nil }
	x.Open = func(_ context.Context, r plan.Recipe, _ Use) (Guest, error) {
		sizes = append(sizes, r.Unit.Params["n"].Text)
		return &model{unit: r.Unit, perRead: 1}, nil
	}
	s := &side{Explainer: x, cell: x.Run.Plan.Series()[0].On("b").Cell(plan.Subject),
		workload: &x.Run.Plan.Workloads[0]}
	err := s.timeSizes(t.Context(), axis(s.workload))
	want := []evidence.Gap{{Topic: evidence.OfGrowth, Cause: evidence.OverLimit, Place: "b", Size: "n=8"}}
	if err != nil || !slices.Equal(sizes, []string{"2", "4"}) || !slices.Equal(s.gaps, want) {
		t.Errorf("sizes %v, gaps %v, %v", sizes, s.gaps, err)
	}
}

func TestSweepSizes(t *testing.T) {
	for listed, want := range map[string]string{
		"1000":         "1000 500 250 125 62",
		"100 200 400":  "100 200 400 50 25",
		"1 2 3 4 5 6":  "1 2 3 4 5 6",
		"2":            "2 1 4 8",
		"0.5":          "0.5 0.25 0.125 0.0625 0.03125",
		"0":            "0",
		"1000 1000000": "1000 1000000 500000 250000 125000",
	} {
		var values []plan.Value
		for text := range strings.FieldsSeq(listed) {
			values = append(values, plan.Value{Text: text, Literal: true})
		}
		var got []string
		for _, v := range sweepSizes(values) {
			got = append(got, v.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", listed, got, want)
		}
	}
}

func TestSamplesThatAgreeAreNoProofOfTheSplit(t *testing.T) {
	sample := record.Sample{Real: 0.02, User: 0.02}
	few := usageOf([]record.Sample{sample, sample, sample})
	many := usageOf([]record.Sample{sample, sample, sample, sample, sample, sample, sample, sample, sample})
	if few.SplitError < 0.002 || many.SplitError >= few.SplitError/2 {
		t.Errorf("the error is %g s of 3 samples, and %g s of 9", few.SplitError, many.SplitError)
	}
}

func TestOneSlowSampleIsNoNoise(t *testing.T) {
	if got := medianError([]record.Sample{{Real: 1}, {Real: 1.001}, {Real: 1.4}}); got < 0.0005 || got > 0.002 {
		t.Errorf("got %g", got)
	}
}

func TestParseSoftware(t *testing.T) {
	got := parseSoftware(`kernel Linux 6.1
file aa /usr/lib/libc.so.6
file bb /opt/my tool
static
file aa /usr/lib/libc.so.6
file cc /usr/bin/python3.11
link /usr/bin/python3
server aa /usr/lib/libc.so.6
server dd /opt/server
owner diversion by dash from: /lib/libc.so.6
owner libc6:amd64: /lib/libc.so.6
owner python3-minimal: /usr/bin/python3
version libc6 2.36-9
`)
	want := evidence.Software{Kernel: "Linux 6.1", Loaded: []evidence.Binary{
		{Path: "/usr/lib/libc.so.6", MD5: "aa", Package: "libc6", Version: "2.36-9"},
		{Path: "/opt/my tool", MD5: "bb", Static: true},
		{Path: "/usr/bin/python3.11", MD5: "cc", Link: "/usr/bin/python3",
			LinkPackage: "python3-minimal"}, {Path: "/opt/server", MD5: "dd", Server: true}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestPeaksOfTheCommandAndOfServers(t *testing.T) {
	process := func(pid int, name string, kib int) string {
		return fmt.Sprintf("/proc/%d/oom_score_adj:500\n/proc/%[1]d/status:Name:\t%[2]s\n"+
			"/proc/%[1]d/status:VmHWM:\t %[3]d kB\n", pid, name, kib)
	}
	const notTheUsers = "/proc/1/status:Name:\tinit\n/proc/1/status:VmHWM:\t 900 kB\n"
	servers := process(7, "db", 100) + process(8, "db", 50)
	got := parsePeaks("look\n" + notTheUsers + servers + "look\n" + servers + process(20, "my perl", 30) + process(21,
		"my perl", 40) +
		"look\n  PID RSS UCOMM\n   22 1540 ls     \n")
	const system = "   11 16 idle\n  400 2048 sshd\n"
	if got := parsePeaks("look\n" + system + "look\n" + system + "  500 1540 ls\n"); len(got) != 1 {
		t.Errorf("on FreeBSD: %v", got)
	}
	want := map[evidence.Process]int64{{Name: "db", Server: true}: 150, {Name: "my perl"}: 40, {Name: "ls"}: 1540}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// The sh of FreeBSD 5.0 and 5.1 has neither form.
func TestScriptsSuitTheOldestShell(t *testing.T) {
	tooNew := regexp.MustCompile(`command -v|\$\(\((?:[^)]*[^$\w)])?[A-Za-z_]`)
	if !tooNew.MatchString("i=$((i + 1))") || !tooNew.MatchString("$(($a * b))") {
		t.Fatal("the pattern misses a bare name")
	}
	for _, script := range []string{ktraceScript, softwareScript, memoryScript} {
		if form := tooNew.FindString(script); form != "" {
			t.Errorf("%q in:\n%s", form, script)
		}
	}
}

func TestCheckInputs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tool")
	run := runtest.Line(1, 2).Run(t)
	pairs, _ := Pairs(run, Query{})
	check := func() string { return fmt.Sprint(CheckInputs(run, pairs)) }
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("measured")
	described, _ := hostfile.Describe(path)
	sum := described.SHA256
	run.Plan.Releases[1].Files = []plan.File{{Host: path, SHA256: sum}}
	runtest.Says(t, check(), "<nil>")
	write("rebuilt")
	runtest.Says(t, check(), "has changed since the run")
	os.Remove(path)
	runtest.Says(t, check(), "name the matrix file with -f")
}
