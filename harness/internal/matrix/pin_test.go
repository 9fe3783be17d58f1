package matrix

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/internal/testkit"
)

// project makes a repository with one commit, which is the branch base and the tag v1, and runs a script in it.
// There "matrix REFS KNOWN" writes m.yaml.
func project(t *testing.T, script string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	cmd := exec.Command("/bin/sh", "-ec", `
		commit() { git add -A; git -c user.name=Ada -c user.email=ada@example.org commit -qm change --allow-empty; }
		matrix() {
			printf '%s\n' "releases: [{image: debian/12, git: {refs: [$1]}, files: {/a: a}}]" \
				"workloads: [{name: w, run: a}]" "known: [$2]" > m.yaml
		}
		git init -q; touch a; commit; git branch base; git tag v1
		`+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestAKnownEntryAcceptsOneChange(t *testing.T) {
	const (
		add    = `matrix 'base, HEAD' '{workload: w, from: base, to: HEAD, max_ratio: 1.35}'; `
		next   = `git branch -f base; commit; `
		byHash = `commit; matrix 'base, HEAD' "{workload: w, from: $(git rev-parse --short base), to: HEAD}"; `
		edit   = `matrix 'HEAD, WORKTREE' ''; commit; matrix 'HEAD, WORKTREE' '{workload: w, from: HEAD, to: WORKTREE}'; `
		onTag  = `matrix 'v1, HEAD' '{workload: w, from: v1, to: HEAD, max_ratio: 1.35}'; commit; `
	)
	for name, c := range map[string]struct {
		script string
		want   gate.Status
	}{
		"the change that adds it": {add + "commit", gate.Pass},
		"more commits of that":    {add + "commit; commit", gate.Pass},
		"the next change":         {add + "commit; " + next, gate.Slowdown},
		"one that moves the file": {add + "mv m.yaml a.yaml; commit; " + next + "mv a.yaml m.yaml; commit",
			gate.Slowdown},
		"one that only lays it out": {add + "commit; " + next +
			"sed 's/from: base, to: HEAD/to: HEAD,  from: base/' m.yaml > n; mv n m.yaml; commit", gate.Slowdown},
		"a file that is untracked": {"commit; " + add, gate.Slowdown},
		"a hash":                   {byHash, gate.Pass},
		"a hash that is past":      {byHash + next, gate.Slowdown},
		"an edit":                  {edit, gate.Pass},
		"the next edit":            {edit + "commit; echo > a", gate.Slowdown},
		"a tag":                    {onTag + "commit", gate.Pass},
		"a tag that was moved":     {onTag + "git tag -f v1; commit", gate.Slowdown},
	} {
		p := testkit.Must(Load(t.Context(), filepath.Join(project(t, c.script), "m.yaml")))
		step := verdict.Step{Series: p.Series()[0], Metric: plan.Time, From: p.Releases[0].Name, To: p.Releases[1].Name,
			Comparison: verdict.Comparison{Change: verdict.Slower, Ratio: new(1.29)}}
		if got := gate.OnStep(p, step).Status; got != c.want {
			t.Errorf("%s: status %d, want %d", name, got, c.want)
		}
		// As when "check -f" holds today's file against a run of other commits.
		p.Releases[0].Origin.Hash = "another"
		if gate.OnStep(p, step).Status != gate.Slowdown {
			t.Errorf("%s: it passes on another base", name)
		}
	}
	dir := project(t, `matrix 'v1, HEAD' '{workload: w, from: v1, to: HEAD}'; commit`)
	if _, err := Load(t.Context(), filepath.Join(dir, "m.yaml")); !strings.Contains(fmt.Sprint(err), "every slowdown") {
		t.Errorf("without a limit: %v", err)
	}
}

func TestOneCommitTwiceAndEditsThatAreLeftOut(t *testing.T) {
	p := testkit.Must(Load(t.Context(), filepath.Join(project(t, `matrix 'base, HEAD' ''; echo > a`), "m.yaml")))
	equal(t, "warnings", Warnings(p), []string{"base and HEAD are the same commit, so comparing them shows nothing",
		`the uncommitted edits on top of HEAD are left out; to measure them, add WORKTREE to "refs"`})
}
