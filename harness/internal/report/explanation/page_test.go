package explanation

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/growth"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func markdown(e *evidence.Explanation) string { return doc.Doc{Page(e)}.Markdown(1) }

func compared(change verdict.Change, ratio float64) verdict.Comparison {
	return verdict.Comparison{Change: change, Ratio: &ratio}
}

// scan is a command that took to reading one file over and over.
func scan() evidence.Explanation {
	series := plan.Series{Workload: "w", Params: plan.Params{"n": plan.Int(800)}}
	e := evidence.Explanation{Tool: "v1", Clock: plan.Instructions, Commands: [2]string{"work", "work"},
		Cells:      [2]plan.CellID{series.On("a").Cell(plan.Subject), series.On("b").Cell(plan.Subject)},
		Comparison: compared(verdict.Slower, 5),
		Usage: [2]evidence.Usage{{Real: 0.5, User: 0.4, Sys: 0.1, SplitError: 0.01},
			{Real: 2.5, User: 0.6, Sys: 1.9, SplitError: 0.03}},
		Growth: &evidence.Growth{Param: "n"},
		Calls: &evidence.Calls{
			Traces: [2]evidence.Trace{{Tracer: "strace", Params: series.Params, Seconds: 0.5, Total: 2000},
				{Tracer: "strace", Params: series.Params, Seconds: 2.5, Total: 902_000}},
			Rows: []evidence.Call{{Name: "read", Counts: [2]int64{1000, 901_000},
				Files: []evidence.Target{{Path: "/db", Counts: [2]int64{0, 900_000}}}}}},
		Software: [2]evidence.Software{
			{Kernel: "Linux 1", Loaded: []evidence.Binary{{Path: "/bin/tool", Package: "tool", Version: "1", MD5: "t"},
				{Path: "/lib/libc-2.31.so", Package: "libc6", Version: "2.31", MD5: "old"}}},
			{Kernel: "Linux 1", Loaded: []evidence.Binary{{Path: "/usr/bin/tool", Package: "tool", Version: "1",
				MD5: "t"}, {Path: "/usr/lib/libc.so.6", Package: "libc6", Version: "2.36", MD5: "new"}}}},
		Cures: []evidence.Cure{{Variant: "index", Seconds: 0.5, Effect: compared(verdict.Faster, 0.2),
			Left: compared(verdict.Same, 1)}}}
	for _, share := range []float64{0.125, 0.25, 0.5, 1} {
		for i, seconds := range []float64{0.5 * share, 2.5 * share * share} {
			e.Growth.Points[i] = append(e.Growth.Points[i], growth.Point{Size: 800 * share, Seconds: seconds})
			e.Growth.Fits[i] = growth.Of(e.Growth.Points[i])
		}
	}
	return e
}

func TestWording(t *testing.T) {
	for name, c := range map[string]struct {
		change func(e *evidence.Explanation)
		says   []string
	}{
		"all the evidence agrees": {func(*evidence.Explanation) {}, []string{"# w n=800: a -> b",
			"linear on a (exponent 1.00), quadratic on b (exponent 2.00)", "mostly system time (90%)",
			"are read (901,000 against 1,000), mostly on /db",
			"can account for the system time, at about 2.000 µs each.",
			"differ in libc6.", "libc6 2.36", "The variant index removes the difference", "!Left out",
			"!smaller size"}},
		"more calls beside a step in user time": {func(e *evidence.Explanation) {
			e.Usage[1].User, e.Usage[1].Sys = 2.35, 0.15
		},
			[]string{"mostly user time", "The system calls do not account for the difference", "!can account"}},
		"more of one call, and fewer in all": {func(e *evidence.Explanation) {
			e.Calls.Traces[0].Total = 1_000_000
			e.Calls.Rows = append(e.Calls.Rows, evidence.Call{Name: "close", Counts: [2]int64{5, 7},
				Files: []evidence.Target{{Path: "/trifle", Counts: [2]int64{0, 2}}}})
		}, []string{"In all it makes fewer calls (902,000 against 1,000,000)", "does not account", "close",
			"!/trifle"}},
		"a renamed linker and a pushed program": {func(e *evidence.Explanation) {
			e.Software[0].Loaded[1].Path, e.Software[1].Loaded[1].Path = "/lib/ld-2.31.so", "/lib/ld-linux-x86-64.so.2"
			e.Software[1].Loaded[0] = evidence.Binary{Path: "/bin/tool", MD5: "mine", Pushed: true}
		}, []string{"differ in libc6 and tool.", "/bin/tool (pushed)", "\nld.so ", "!not loaded"}},
		"two calls on two files": {func(e *evidence.Explanation) {
			e.Calls.Rows = append(e.Calls.Rows, evidence.Call{Name: "write", Counts: [2]int64{0, 500_000},
				Files: []evidence.Target{{Path: "/log", Counts: [2]int64{0, 500_000}}}})
		}, []string{"read (901,000 against 1,000, mostly on /db) and write (500,000 against 0, mostly on /log)."}},
		"system time without more calls": {func(e *evidence.Explanation) {
			e.Calls.Traces[1].Total, e.Calls.Rows, e.Software[1].Kernel = 2010, nil, "Linux 2"
		},
			[]string{"The number of system calls does not account", "confirm this on a host that has KVM",
				"!extra calls"}},
		"too few extra calls for the time": {func(e *evidence.Explanation) { e.Calls.Traces[1].Total = 3000 },
			[]string{"only if the extra ones are costly", "!can account", "!KVM"}},
		"a step of a few ticks": {func(e *evidence.Explanation) {
			e.Usage = [2]evidence.Usage{{Real: 0.02, User: 0.02, SplitError: 0.005},
				{Real: 0.04, User: 0.01, Sys: 0.03, SplitError: 0.005}}
		}, []string{"tick is too coarse", "its share of system time is not known", "!mostly system", "!\nuser ",
			"!\nsystem "}},
		"many samples of a short command": {func(e *evidence.Explanation) {
			e.Usage = [2]evidence.Usage{{Real: 0.005, User: 0.005, SplitError: 0.0001},
				{Real: 0.04, User: 0.005, Sys: 0.035, SplitError: 0.0001}}
		}, []string{"tick is too coarse", "!mostly system"}},
		"a step of a few ticks that the profile places": {func(e *evidence.Explanation) {
			e.Usage = [2]evidence.Usage{{Real: 0.02, User: 0.02, SplitError: 0.005},
				{Real: 0.04, User: 0.04, SplitError: 0.005}}
			e.Profile = &evidence.Profile{Seconds: [2]float64{0.02, 0.04},
				Files: evidence.Breakdown{Rows: []evidence.Share{{File: "/bin/tool", Extra: 0.02}}}}
		}, []string{"mostly user time (100%)", "The system calls do not account", "!too coarse"}},
		"a step of a few ticks in the kernel": {func(e *evidence.Explanation) {
			e.Usage = [2]evidence.Usage{{Real: 0.02, User: 0.02, SplitError: 0.005},
				{Real: 0.04, User: 0.04, SplitError: 0.005}}
			e.Profile = &evidence.Profile{Seconds: [2]float64{0.02, 0.04},
				Files: evidence.Breakdown{Rows: []evidence.Share{{File: evidence.KernelFile, Extra: 0.02}}}}
		}, []string{"mostly system time (100%)", "!The system calls do not account", "!too coarse"}},
		"many brief processes": {func(e *evidence.Explanation) {
			e.Usage[1].User, e.Usage[1].Sys, e.Calls.Traces[1].Processes = 2.35, 0.15, 3000
		},
			[]string{"shorter than a tick", "tick is too coarse", "!mostly user", "!do not account", "!\nuser "}},
		"a share that its margin leaves open": {func(e *evidence.Explanation) {
			e.Usage[1] = evidence.Usage{Real: 2.5, User: 1, Sys: 1.5, SplitError: 0.25}
		},
			[]string{"about 30% user time and 70% system time", "!mostly system", "but not for the rest"}},
		"waiting": {func(e *evidence.Explanation) { e.Usage[1].Sys = 0.1 },
			[]string{"mostly waiting (90%)", "do not show what the command waited for"}},
		"a time-out, whose CPU time is lost": {func(e *evidence.Explanation) {
			e.Usage[1] = evidence.Usage{Real: 2.5, TimedOut: true}
		},
			[]string{"to over 2.500 s", "Raise timeout", "is not known", "!wait", "!faults"}},
		"no tracer": {func(e *evidence.Explanation) {
			e.Calls, e.Gaps = nil, []evidence.Gap{{Topic: evidence.OfCalls, Reason: "the guest has no strace"}}
		},
			[]string{"## System calls\n\nLeft out: the guest has no strace.\n\n##", "quadratic on b",
				"mostly system time", "only a trace would show", "!account"}},
		"lost records on the slow side": {func(e *evidence.Explanation) { e.Calls.Traces[1].Drops = 3 },
			[]string{"lost records in 3 places", "the traces are incomplete", "The extra calls on b", "!can account"}},
		"two cut traces": {func(e *evidence.Explanation) {
			e.Calls.Traces[0].Cut, e.Calls.Traces[1].Cut = "the limit",
				"the limit"
		},
			[]string{"Left out: both traces were cut short", "!all calls", "!extra calls"}},
		"a cut trace on the fast side": {func(e *evidence.Explanation) { e.Calls.Traces[0].Cut = "the limit" },
			[]string{"The trace on a was cut short", "may be missing", "!The extra calls"}},
		"a smaller trace": {func(e *evidence.Explanation) {
			for i := range e.Calls.Traces {
				e.Calls.Traces[i].Params = plan.Params{"n": plan.Int(200)}
			}
		}, []string{"taken at a smaller size: n=200", "The extra calls on b at n=200"}},
		"no curve": {func(e *evidence.Explanation) {
			e.Growth.Fits = [2]growth.Fit{{Shape: growth.TooFew, Points: 2}, {Shape: growth.NoFit}}
		},
			[]string{"too few points on a (2, and a fit needs 3), no power of the size fits on b", "!exponent"}},
		"three sizes": {func(e *evidence.Explanation) {
			e.Growth.Points[0] = e.Growth.Points[0][1:]
			e.Growth.Fits[0].Points, e.Growth.Fits[1].Points = 3, 3
		}, []string{"1.00, from only three sizes)", "2.00, at the 3 largest sizes)"}},
		"half a cure": {func(e *evidence.Explanation) {
			e.Cures[0].Seconds, e.Cures[0].Left = 1.5,
				compared(verdict.Slower, 3)
		},
			[]string{"removes 50% of the difference"}},
		"a variant that halves both sides": {func(e *evidence.Explanation) {
			e.Cures[0].Seconds, e.Cures[0].Left = 0.4, compared(verdict.Faster, 0.8)
			e.Cures[0].Beside = &evidence.Beside{Seconds: 0.08, Step: compared(verdict.Slower, 5)}
		}, []string{"makes b faster, but the difference stays: with it, a takes 80.00 ms and b takes 400.0 ms",
			"!removes"}},
		"a variant that levels both sides": {func(e *evidence.Explanation) {
			e.Cures[0].Beside = &evidence.Beside{Seconds: 0.5, Step: compared(verdict.Same, 1)}
		}, []string{"The variant index removes the difference: with it, a takes 500.0 ms"}},
		"a variant that narrows the step": {func(e *evidence.Explanation) {
			e.Cures[0].Beside = &evidence.Beside{Seconds: 0.25, Step: compared(verdict.Slower, 2)}
		}, []string{"reduces the difference from 5.00x to 2.00x", "!removes"}},
		"a variant that may help the other side as much": {func(e *evidence.Explanation) {
			e.Cures[0].Seconds, e.Cures[0].Left = 0.4, compared(verdict.Faster, 0.8)
		}, []string{"where it was not measured and may help as much", "!removes"}},
		"a pushed file that the command does not load": {func(e *evidence.Explanation) {
			e.Software[1] = e.Software[0]
			e.Software[1].Pushed = []plan.File{{Guest: "/opt/server", SHA256: "new"}}
		}, []string{"differ in the pushed /opt/server.", "!Both sides load the same"}},
		"a server that differs": {func(e *evidence.Explanation) {
			for i, sum := range []string{"old", "new"} {
				e.Software[i].Loaded = []evidence.Binary{{Path: "/opt/db", MD5: sum, Server: true}}
			}
		}, []string{"differ in db.", "db (server)", "!Both sides load the same"}},
		"a static program": {func(e *evidence.Explanation) {
			e.Software[1].Loaded[0].MD5,
				e.Software[1].Loaded[0].Static = "u", true
		},
			[]string{"On b, tool is statically linked: the program contains its libc"}},
		"one call in place of another": {func(e *evidence.Explanation) {
			e.Calls.Traces[0].Total = 902_000
			e.Calls.Rows = append(e.Calls.Rows, evidence.Call{Name: "getrandom", Counts: [2]int64{900_000, 0}})
		}, []string{"Where a calls getrandom, b calls read about as often.", "!extra calls"}},
		"a fixed cost above a measured time": {func(e *evidence.Explanation) { e.Growth.Fits[0].Fixed = 0.1 },
			[]string{"!a fixed cost of"}},
		"a server's work": {func(e *evidence.Explanation) {
			e.Usage[0].Idle, e.Usage[1].Idle, e.Usage[1].Sys = new(0.0), new(0.0), 0.1
		},
			[]string{"mostly the work of other processes, such as a server (90%)", "only the command was traced",
				"!waiting"}},
		"sleep": {func(e *evidence.Explanation) {
			e.Usage[0].Idle, e.Usage[1].Idle, e.Usage[1].Sys = new(0.0), new(1.8), 0.1
		},
			[]string{"mostly sleep (90%)", "\nidle "}},
		"no cure": {func(e *evidence.Explanation) {
			e.Cures[0].Seconds, e.Cures[0].Effect = 2.5,
				compared(verdict.Same, 1)
		},
			[]string{"To test a guess at the cause or a remedy", "!removes"}},
		"no difference": {func(e *evidence.Explanation) {
			e.Comparison, e.Usage[1].Real = compared(verdict.Same, 1.01),
				0.505
		},
			[]string{"the same", "!The difference", "!account", "!removes"}},
	} {
		t.Run(name, func(t *testing.T) {
			e := scan()
			c.change(&e)
			runtest.Says(t, markdown(&e), c.says...)
		})
	}
}

func TestHostileTextStaysText(t *testing.T) {
	const text = runtest.Awkward + "\n```\n# heading"
	e := scan()
	e.Tool, e.Commands[1], e.Cells[1].Release, e.Growth.Param, e.Cures[0].Variant = text, text, text, text, text
	e.Calls.Rows[0].Files[0].Path, e.Software[1].Kernel, e.Software[1].Loaded[0].Path = text, text, text
	e.Warnings, e.Gaps = []string{text}, []evidence.Gap{{Topic: evidence.OfCalls, Reason: text}}
	page := markdown(&e)
	runtest.Says(t, page, "!\x1b", "!\u009b", "!\u202e", "!\r", "!\x00")

	var prose strings.Builder
	fence := ""
	for line := range strings.Lines(page) {
		switch marks := line[:len(line)-len(strings.TrimLeft(line, "`"))]; {
		case fence == "" && len(marks) >= 3:
			fence = marks
		case fence == "":
			prose.WriteString(line)
		case len(marks) >= len(fence):
			fence = ""
		}
	}
	runtest.Says(t, prose.String(), "&lt;img", "Measured by slowsince", "! <img", "!**b**", "![l](u)", "!`c`",
		"!\n# heading")
}

// FuzzPage demands a sound page of any file that Check lets through.
func FuzzPage(f *testing.F) {
	seed, err := json.Marshal(evidence.File{Format: evidence.Format, Explanations: []evidence.Explanation{scan()}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"format": 1, "explanations": [{"usage": [{"real": 1}, {"real": 2}], "comparison": {"at_least": true},
		"calls": {}, "cures": [{}], "growth": {"fits": [{"shape": "power", "exponent": -9}, {"shape": "?"}]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var file evidence.File
		if json.Unmarshal(data, &file) != nil || file.Check() != nil {
			return
		}
		for _, e := range file.Explanations {
			if page := markdown(&e); strings.ContainsAny(page, "\x00\x1b\r") {
				t.Errorf("a control character in %q", page)
			}
		}
	})
}
