//go:build guests

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/source/gittest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// The build makes a folder, which verify checks for its link, mode and time.
const gitMatrix = `releases:
  - image: debian/bookworm
    git:
      range: first..main
      build: |
        git log -1 --format=%%s >> %s/built
        test ! -e broken || test "$(cat broken)" = no || { echo syntax error; exit 1; }
        mkdir -p out/bin; cp app out/real; ln -s ../real out/bin/app; chmod 2750 out/real; TZ=UTC touch -t 200109090146.40 out/real
    files: {/opt/app: out}
workloads:
  - name: app
    run: /opt/app/bin/app
    verify: test -L /opt/app/bin/app && test "$(stat -c '%%a %%u %%Y' /opt/app/real)" = '2750 0 1000000000'
`

func app(turns int) map[string]string {
	return map[string]string{"app": fmt.Sprintf("#!/bin/sh\ni=0; while [ $i -lt %d ]; do i=$((i+1)); done\n", turns)}
}

func gitProject(t *testing.T, h *gittest.History) string {
	dir := t.TempDir()
	h.Tag("first", 1)
	if err := h.Write(dir); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "matrix.yaml", fmt.Sprintf(gitMatrix, dir), 0o644)
	return dir
}

func TestGitBisection(t *testing.T) {
	t.Parallel()
	h := &gittest.History{}
	first := h.Next("Start", app(1000))
	broken := h.Next("Break the build", map[string]string{"broken": "yes"})
	mended := h.Commit("Mend it", map[string]string{"broken": "no"}, broken)
	h.Commit("Count further", app(2000), first)
	tip := h.Next("Tidy up", nil)
	h.Commit("Merge", app(2000), mended, tip)
	dir := gitProject(t, h)

	r := command(t, dir, "bisect", "--json", "--out", "run").expect(0).result()
	hash, err := exec.Command("git", "-C", dir, "rev-parse", "main^2^").Output()
	if b := r.Bracket; err != nil || b.Commit != strings.TrimSpace(string(hash)) || b.From != "first" || b.To != b.Commit[:12] || b.Merge == "" {
		t.Errorf("bracket %+v, want %s (%v)", b, hash, err)
	}
	text := command(t, dir, "report", "run").expect(0).stdout.String()
	if !strings.Contains(text, "syntax error") || !strings.Contains(text, `"Count further", by Ada Lovelace.`) {
		t.Error(text)
	}
}

func TestLongEveryStepResumed(t *testing.T) {
	long(t)
	t.Parallel()
	h := &gittest.History{}
	for i, turns := range []int{1000, 1000, 3000, 3000, 1000} {
		h.Next(fmt.Sprint("Commit ", i), app(turns))
	}
	dir := gitProject(t, h)
	bisect := []string{"bisect", "--all", "--json", "--out", "run", "--resume"}
	c := command(t, dir, bisect...).start()
	for strings.Count(c.stderr.String(), ": sample") < 3 {
		if time.Sleep(50 * time.Millisecond); strings.Contains(c.stderr.String(), "slowsince:") || strings.Contains(c.stderr.String(), "Saved:") {
			t.Fatal(c.stderr.String())
		}
	}
	if err := c.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	c.expect(130)
	command(t, dir, append(bisect, "--good", "main~1")...).expect(2)

	var steps []string
	for _, b := range command(t, dir, bisect...).expect(0).result().Brackets {
		steps = append(steps, b.Subject+" "+b.Change)
	}
	if !slices.Equal(steps, []string{"Commit 2 slower", "Commit 4 faster"}) {
		t.Errorf("found %q", steps)
	}

	// Without the builds in the cache, only the matrix file could make them again.
	built, _ := os.ReadFile(filepath.Join(dir, "built"))
	c = command(t, dir, "explain", "run")
	c.Env = append(c.Env, "SLOWSINCE_CACHE="+t.TempDir())
	c.expect(2)
	if now, _ := os.ReadFile(filepath.Join(dir, "built")); string(now) != string(built) || !strings.Contains(c.stderr.String(), "with -f") {
		t.Errorf("built %q, then %q\n%s", built, now, c.stderr.String())
	}
}

func TestLongCompare(t *testing.T) {
	long(t)
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "short", app(1000)["app"], 0o755)
	write(t, dir, "long", app(3000)["app"], 0o755)
	// Three files go as a stream: over a running program, through a link, and into a new folder.
	r := command(t, dir, "compare", "--json", "--file", "/bin/short=short", "--file", "/opt/a b/long=long", "--file", "/usr/bin/tar=short",
		"short", "'/opt/a b/long'").expect(0).result()
	if len(r.Steps) != 1 || r.Steps[0].From != "short" || r.Steps[0].Change != verdict.Slower {
		t.Errorf("%+v", r.Steps)
	}
}
