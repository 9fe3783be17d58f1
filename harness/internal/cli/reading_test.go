package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

func TestReadingCommands(t *testing.T) {
	line := runtest.Line
	same, slower, merged := line(1, 1).Write(t), line(1, 2).Write(t), filepath.Join(t.TempDir(), "merged")
	first, second := line(1, 2).Part(1, 2).Write(t), line(1, 2).Part(2, 2).Write(t)
	file := filepath.Join(t.TempDir(), "matrix.yaml")
	if err := os.WriteFile(file, []byte(`
releases: [{name: a, image: debian/bookworm}, {name: b, image: debian/bookworm}]
workloads: [{name: w, run: work}]
known: [{workload: w, from: a, to: b}]`), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"report", slower}, 0, "a -> b is 2.00x slower"},
		{[]string{"report", slower, "--format", "json"}, 0, `"change": "slower"`},
		{[]string{"report", slower, "--format", "HTML"}, 0, "<!doctype html>"},
		{[]string{"report", slower, "--format", "markdown"}, 0, "## w is slower"},
		{[]string{"report", slower, "--format", "junit"}, 0, "<failure"},
		{[]string{"report", slower, "--format", "csv"}, 0, "release,workload"},
		{[]string{"report", slower, "--format", "benchfmt"}, 0, "ns/op"},
		{[]string{"report", slower, "--format", "pdf"}, 2, "use one of text, json"},
		{[]string{"report"}, 2, "slowsince report DIR"},
		{[]string{"report", t.TempDir()}, 2, "not a run folder"},
		{[]string{"check", same}, 0, "passes"},
		{[]string{"check", slower}, 1, "trips"},
		{[]string{"check", slower, "-f", file}, 0, "known"},
		{[]string{"check", slower, "-f", file, "--baseline", same}, 1, "against the baseline"},
		{[]string{"check", same, "--baseline", ""}, 2, "needs a run folder"},
		{[]string{"check", same, "--baseline", same}, 4, "its own baseline"},
		{[]string{"check", slower, "--json"}, 1, `"status": "regression"`},
		{[]string{"check", line(1).Write(t), "--json"}, 4, `"no_evidence": "no-pairs"`},
		{[]string{"report", slower, "--baseline", same, "--format", "markdown"}, 0, "## w on b is 2.00x slower than in the baseline"},
		{[]string{"report", slower, "--baseline", first}, 2, "shard 1 of 2"},
		{[]string{"check", first}, 2, "shard 1 of 2"},
		{[]string{"check", line(1, runtest.Fails).Write(t)}, 3, "failed"},
		{[]string{"check", line(1, 1.05).Write(t)}, 4, "undecided"},
		{[]string{"history", same, slower}, 0, "b moved on"},
		{[]string{"history", same, slower, "--format", "html"}, 0, "<h1>1 move in 2 runs"},
		{[]string{"merge", first, second}, 2, "needs --out"},
		{[]string{"merge", "--out", merged, first}, 2, "missing: shard 2/2"},
		{[]string{"merge", "--out", merged, first, second}, 0, "a -> b is 2.00x slower"},
		{[]string{"merge", "--out", merged, first, second}, 2, "never overwritten"},
	} {
		var out strings.Builder
		if code := Main(c.args, &out, &out); code != c.code {
			t.Errorf("%q: exit %d, want %d:\n%s", c.args, code, c.code, &out)
		}
		runtest.Says(t, out.String(), c.says)
	}
	if _, err := os.Stat(filepath.Join(merged, store.ReportFile)); err != nil {
		t.Error(err)
	}
}
