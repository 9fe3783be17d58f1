package report

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// checkFormats renders a run in every format, and checks what must hold whatever the run.
func checkFormats(t *testing.T, run *record.Run) map[string]string {
	t.Helper()
	out := map[string]string{}
	for name, f := range formats {
		out[name] = render(t, f, run)
		acts := func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
		}
		if i := strings.IndexFunc(out[name], acts); i >= 0 || !utf8.ValidString(out[name]) {
			t.Errorf("%s could act on a terminal: %.40q", name, out[name][max(i, 0):])
		}
	}
	if !json.Valid([]byte(out["json"])) {
		t.Error("bad JSON")
	}
	if err := xml.Unmarshal([]byte(out["junit"]), new(junitRun)); err != nil {
		t.Error(err)
	}
	for _, record := range parseCSV(t, out["csv"]) {
		for _, field := range record {
			if strings.IndexAny(strings.TrimSpace(field), "=+-@") == 0 {
				t.Errorf("a formula: %q", field)
			}
		}
	}
	runtest.Says(t, out["html"], "!<img", "!<script", "!ZgotmplZ")
	return out
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestTextStaysText(t *testing.T) {
	out := checkFormats(t, runtest.Hostile().Run(t))
	runtest.Says(t, out["html"], "&lt;img src=/x&gt;", `\x1b[31m`)
	var result verdict.Result
	if err := json.Unmarshal([]byte(out["json"]), &result); err != nil || result.Cells[0].Workload != runtest.Awkward {
		t.Errorf("JSON does not give the name back: %v", err)
	}
	for line := range strings.Lines(out["markdown"]) {
		if !strings.HasPrefix(line, "      ") { // a code block
			runtest.Says(t, line, "!<img", "!**b**", "![l]", "! `c`", "!</pre> | ")
		}
	}
	for line := range strings.Lines(out["benchfmt"]) {
		if fields := strings.Fields(line); fields[0] != "#" && fields[0] != "clock:" && (len(fields) != 8 || fields[3] != "ns/op") {
			t.Errorf("not a result: %q", line)
		}
	}
}

func TestMarkdown(t *testing.T) {
	b := runtest.New("a", "b", "c")
	b.Plan.Workloads[0].Name = "1. w"
	runtest.Says(t, render(t, formats["markdown"], b.Subject(1, fails, 2).Run(t)), `- **1\. w: a -> c is 2.00x slower`,
		"| release | subject | user | sys | ratio |\n|---|--:|--:|--:|--:|\n| a | 1.000 s | 750.0 ms | 250.0 ms |  |\n| b | failed |",
		"| **2.00x slower** |", "  Its stderr:\n\n      no such file\n", "QEMU 7.2.0")
}

func TestCSV(t *testing.T) {
	records := parseCSV(t, render(t, formats["csv"], runtest.Line(1, fails, 2, timeOut).Run(t)))
	var got []string
	for _, record := range records[1:] {
		var fields []string
		for _, column := range []string{"release", "status", "median", "limit", "from", "change", "ratio", "at_least"} {
			fields = append(fields, record[slices.Index(records[0], column)])
		}
		got = append(got, strings.Join(fields, ","))
	}
	if want := []string{"a,ok,1,,,,,", "b,failed,,,,,,", "c,ok,2,,a,slower,2,false", "d,timeout,,60,c,slower,30,true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJUnitFollowsTheGate(t *testing.T) {
	var doc junitRun
	run := runtest.Line(1, 2, 4, fails, 2, 2.1).Known("a", "b", 0).Run(t)
	if err := xml.Unmarshal([]byte(render(t, formats["junit"], run)), &doc); err != nil {
		t.Fatal(err)
	}
	if want := (junitCounts{Tests: 10, Failures: 1, Errors: 1, Skipped: 1}); doc.junitCounts != want {
		t.Errorf("got %+v, want %+v", doc.junitCounts, want)
	}
	for _, c := range doc.Suites[0].Cases {
		if (c.Failure != nil) != (c.Name == "b -> c") || (c.Error != nil) != (c.Name == "d subject") || (c.Skipped != nil) != (c.Name == "e -> f") {
			t.Errorf("%+v", c)
		}
	}
}

func TestBenchstatReadsIt(t *testing.T) {
	benchstat := func(b *runtest.Builder, args ...string) string {
		cmd := exec.Command("go", slices.Concat([]string{"run", "golang.org/x/perf/cmd/benchstat"}, args, []string{"-"})...)
		cmd.Stdin = strings.NewReader(render(t, formats["benchfmt"], b.Run(t)))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	runtest.Says(t, benchstat(runtest.New("build-1", "build-2", "gone", "late").Subject(1, 1.5, fails, timeOut), "-col", "/release"),
		"build-1", "build-2", "sec/op", "+50.00% (p=0.000 n=16)", "!gone", "!late", "!parsing")
	runtest.Says(t, benchstat(runtest.Line(1, 2).Wall("far")), "clock: wall", "host: far", "!parsing")
}

func TestPage(t *testing.T) {
	b := runtest.Sweep()
	b.Plan.Releases[0].Image.Media = "https://me:secret@mirror.example/debian"
	b.Plan.Releases[1].Image.Media = "/home/me/disc.iso"
	run := b.Run(t)
	if err := os.WriteFile(filepath.Join(run.Dir, store.ExplainFile), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Save(run); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(run.Dir, store.ReportFile))
	if err != nil {
		t.Fatal(err)
	}
	runtest.Says(t, string(page), "<h1>w is slower since b</h1>", `class="slower3 slower"`, `class="band slower"`, "w: time against n",
		"4.7995 4.8000 4.8005", "QEMU 7.2.0", "The findings of explain are left out", "https://mirror.example/debian", "!secret", "!/home/me", "!NaN")
}

// The folder is a real run, with only its host's name changed. Every later release
// must open it: never make it anew.
func TestFormat1StillOpens(t *testing.T) {
	out := checkFormats(t, runtest.Open(t, filepath.Join("testdata", "format-1")))
	runtest.Says(t, out["text"], "multi-uid-ls users=1000: bullseye -> bookworm is 1.25x slower", "440.0 ms", "511.4 ms",
		"+nss-compat: against unchanged bookworm, the variant is 1.064x faster", "spin: bullseye -> bookworm is at least 30.4x slower",
		"| cannot set up", "within its max_ratio of 1.5", "4 of 19 cells failed")
	runtest.Says(t, out["html"], "<h2>Why</h2>", "Time against users", "coreutils 8.32-4", "QEMU 7.2.22", "!explain are left out")
}

// This is "bisect --explain" on examples/git.yaml, with only its host's name changed. Never make it anew either.
func TestABisectionOfCommitsStillOpens(t *testing.T) {
	out := checkFormats(t, runtest.Open(t, filepath.Join("testdata", "git-profile")))
	runtest.Says(t, out["text"], "0da967f2466e -> bdfb1244643d is 173x slower", "It visited 6 of 16 releases", `"Keep the lines in a list", by An Example`,
		"The pushed /usr/local/bin/dedupe alone gives 100% of the step", "unnamed code of mawk")
	runtest.Says(t, out["html"], "mawk", "!explain are left out")
}

// This is the demo with its cross-check and its explanation. Never make it anew either.
func TestACrossCheckedRunStillOpens(t *testing.T) {
	text := checkFormats(t, runtest.Open(t, filepath.Join("testdata", "cross-check")))["text"]
	runtest.Says(t, text, "bullseye -> bookworm is 1.11x slower", "on the processor, from 41.48 ms to 46.11 ms",
		"bookworm -> trixie is the same", "libc6 2.31 -> 2.36 alone gives 97% of the step")
	if n := strings.Count(text, "bullseye -> bookworm is"); n != 1 {
		t.Errorf("the verdict is said %d times", n)
	}
}
