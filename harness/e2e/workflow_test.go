//go:build guests

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

// Two shards hold a and b, and c: the slowdown lies between them.
const nightlyMatrix = `
releases:
  - {name: a, image: debian/bookworm, setup: echo 100000 >/etc/amount}
  - {name: b, image: debian/bookworm, setup: echo 100000 >/etc/amount}
  - {name: c, image: debian/bookworm, setup: echo 200000 >/etc/amount}
workloads:
  - name: count
    run: seq "$(cat /etc/amount)" >/dev/null
`

// TestNightlyWorkflows runs our workflow on GitHub for one night, and GitLab's template for the next.
func TestNightlyWorkflows(t *testing.T) {
	dir := project(t, nightlyMatrix)
	r := newRunner(t, dir)
	failures := r.workflow("nightly", "images", "measure", "report")
	if !slices.Equal(failures, []string{"Merge and check: exit 1"}) {
		t.Fatalf("want only the gate to trip, got %q", failures)
	}
	runtest.Says(t, reader(t, r.temp)("summary.md"), "## count is slower since c", "    The gate trips",
		"There is no baseline")
	var steps []string
	for _, s := range command(t, r.storage, "report", "nightly-report", "--format", "json").expect(0).result().Steps {
		steps = append(steps, fmt.Sprint(s.From, " ", s.To, " ", s.Change))
	}
	if !slices.Equal(steps, []string{"a b same", "b c slower"}) {
		t.Errorf("two shards gave %q", steps)
	}

	write(t, dir, "matrix.yaml", nightlyMatrix+"known: [{workload: count, from: b, to: c, max_ratio: 2.5}]\n", 0o644)
	r.copy(filepath.Join(dir, ".slowsince/history"), filepath.Join(r.temp, "nightly/history"))
	out, code := gitLab(t, dir, map[string]string{"history": "true"}, "CI_PIPELINE_ID=2")
	if runtest.Says(t, out, "It is known", "with the baseline", "The gate passes"); code != 0 {
		t.Errorf("exit %d", code)
	}
	read := reader(t, filepath.Join(dir, "slowsince-result"))
	runtest.Says(t, read("junit.xml"), `failures="0" errors="0"`)
	runtest.Says(t, read("history.html"), "No move was found in 2 runs")
}

// TestNightsOfOneRelease gives the last job made-up shards of a single release, which only a baseline can judge.
func TestNightsOfOneRelease(t *testing.T) {
	r := newRunner(t, t.TempDir())
	read := reader(t, filepath.Join(r.storage, "nightly-report"))
	night := func(id int, b *runtest.Builder, want string) {
		t.Helper()
		r.id = id
		r.copy(filepath.Join(r.storage, "nightly-shard-1"), b.Part(1, 1).Write(t))
		if got := strings.Join(r.workflow("nightly", "report"), ""); strings.TrimPrefix(got,
			"Merge and check: ") != want {
			t.Fatalf("night %d: got %q, want %q", id, got, want)
		}
	}
	nights := runtest.Nights([]float64{1}, []float64{1}, []float64{6.55}, []float64{6.55}, []float64{1})
	night(1, nights[0], "")
	night(2, nights[1], "")
	night(3, nights[2], "exit 1")
	night(3, nights[3], "exit 1") // run again, it stays red
	runtest.Says(t, read("report.html"), "<h1>w on a is 6.55x slower than in the baseline")
	runtest.Says(t, read("junit.xml"), `failures="1"`)
	runtest.Says(t, read("check.json"), `"status": "regression"`)
	nights[4].Plan.Workloads[0].Run = "other work"
	night(4, nights[4], "exit 2")
	runtest.Says(t, read("summary.md"), "its baseline cannot be compared")
}

func TestLongPullRequestWorkflow(t *testing.T) {
	long(t)
	dir := project(t, `
releases:
  - image: debian/bookworm
    git: {refs: [base, HEAD], build: cp app.sh app && chmod +x app}
    files: {/usr/local/bin/app: app}
workloads:
  - {name: app, run: app}
`)
	if _, code := runScript(t, dir, `
		git init -q -b main
		git config user.name Ann && git config user.email ann@example.org
		printf '#!/bin/sh\nseq 100000 >/dev/null\n' >app.sh && git add . && git commit -qm Start
		git checkout -qb change && echo 'seq 100000 | sort >/dev/null' >>app.sh && git commit -qam 'Sort them too'
		git checkout -q --detach main && git merge -q --no-ff -m Merge change`); code != 0 {
		t.Fatal("cannot make the repository")
	}
	r := newRunner(t, dir)
	failures := slices.Concat(r.action(map[string]string{"task": "images"}), r.workflow("pull-request", "measure"))
	if !slices.Equal(failures, []string{"Measure and check: exit 1"}) {
		t.Fatalf("want only the gate to trip, got %q", failures)
	}
	runtest.Says(t, reader(t, r.temp)("summary.md"), "## app is slower since HEAD", "### Why", "sort")
}
