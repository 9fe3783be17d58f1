//go:build guests

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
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

// TestNightlyWorkflows runs GitHub's workflow for one night and GitLab's for the
// next. Their jobs share a folder, which stands for artifacts and caches.
func TestNightlyWorkflows(t *testing.T) {
	dir := project(t, nightlyMatrix)
	read := reader(t, dir)
	verdicts := func(r verdict.Result) (all []string) {
		for _, s := range r.Steps {
			all = append(all, fmt.Sprint(s.From, " ", s.To, " ", s.Change))
		}
		return all
	}

	if failures := gitHub(t, dir, "nightly", "images", "measure", "report"); !slices.Equal(failures, []string{"Gate: exit 1"}) {
		t.Fatalf("want only the gate to trip, got %q", failures)
	}
	runtest.Says(t, read("summary.md"), "## count is slower since c", "    The gate trips", "There is no baseline")
	merged := verdicts(command(t, dir, "report", "tonight", "--format", "json").expect(0).result())
	whole := verdicts(command(t, dir, "run", "--json").expect(0).result())
	if !slices.Equal(merged, whole) || !slices.Equal(whole, []string{"a b same", "b c slower"}) {
		t.Errorf("two shards gave %q, and one run %q", merged, whole)
	}

	write(t, dir, "matrix.yaml", nightlyMatrix+"known: [{workload: count, from: b, to: c, max_ratio: 2.5}]\n", 0o644)
	command(t, dir, "check", "tonight", "-f", "matrix.yaml").expect(0)
	for _, artifact := range []string{"shards", "tonight"} {
		if err := os.RemoveAll(filepath.Join(dir, artifact)); err != nil {
			t.Fatal(err)
		}
	}
	runtest.Says(t, gitLab(t, dir, 0, "images", "measure", "report"), "It is known", "Compared 3 cells with the baseline", "The gate passes")
	runtest.Says(t, read("tonight/junit.xml"), `tests="8" failures="0" errors="0"`)
	runtest.Says(t, read("tonight/history.html"), "No move was found in 2 runs")
}

// TestWorkflowsWithOneRelease gives the report jobs made-up shards of a single
// release, which only a baseline can judge.
func TestWorkflowsWithOneRelease(t *testing.T) {
	for _, system := range []string{"GitHub", "GitLab"} {
		dir := t.TempDir()
		read := reader(t, dir)
		night := func(b *runtest.Builder, code int) {
			t.Helper()
			shard := filepath.Join(dir, "shards", "1")
			if err := errors.Join(os.RemoveAll(shard), os.RemoveAll(filepath.Join(dir, "tonight")), os.CopyFS(shard, os.DirFS(b.Part(1, 1).Write(t)))); err != nil {
				t.Fatal(err)
			}
			if system == "GitLab" {
				gitLab(t, dir, code, "report")
			} else if got := strings.Join(gitHub(t, dir, "nightly", "report"), ""); got != map[bool]string{true: fmt.Sprint("Gate: exit ", code)}[code != 0] {
				t.Fatalf("got %q, want exit %d", got, code)
			}
			// Nights are named by the second, and these follow each other faster.
			kept, _ := filepath.Glob(filepath.Join(dir, "nights", "2*"))
			if err := os.Rename(kept[0], filepath.Join(dir, "nights", b.Started.Format("0-01-02"))); err != nil {
				t.Fatal(err)
			}
		}
		nights := runtest.Nights([]float64{1}, []float64{1}, []float64{6.55}, []float64{1})
		night(nights[0], 0)
		night(nights[1], 0)
		night(nights[2], 1)
		runtest.Says(t, read("tonight/report.html"), "<h1>w on a is 6.55x slower than in the baseline")
		runtest.Says(t, read("tonight/junit.xml"), `failures="1"`)
		runtest.Says(t, read("tonight/check.json"), `"status": "regression"`)
		nights[3].Plan.Workloads[0].Run = "other work"
		night(nights[3], 2)
		runtest.Says(t, read("tonight/report.html"), "<h1>No two releases")
	}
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
	if failures := gitHub(t, dir, "pull-request", "measure"); !slices.Equal(failures, []string{"Gate: exit 1"}) {
		t.Fatalf("want only the gate to trip, got %q", failures)
	}
	runtest.Says(t, reader(t, dir)("summary.md"), "## app is slower since HEAD", "### Why", "sort")
}

func reader(t *testing.T, dir string) func(name string) string {
	return func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
}

func readWorkflow[T any](t *testing.T, path string) (workflow T) {
	data, err := os.ReadFile(filepath.Join("..", "..", path))
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	return workflow
}

// runScript runs a script as both CI systems do, and returns its output and exit code.
func runScript(t *testing.T, dir, script string, env ...string) (string, int) {
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), env,
		[]string{"MATRIX=matrix.yaml", "SLOWSINCE_CACHE=" + cacheDir, "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")})
	out, _ := cmd.CombinedOutput() // the code is -1 if it did not start
	t.Logf("%s\n%s", script, out)
	return string(out), cmd.ProcessState.ExitCode()
}

// gitHub runs each step of some jobs but those that install, and returns those that failed.
func gitHub(t *testing.T, dir, file string, jobs ...string) (failures []string) {
	workflow := readWorkflow[struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Shard []string } }
			Env      map[string]string
			Steps    []struct{ Name, Run, If string }
		}
	}](t, ".github/workflows/"+file+".yml")
	for _, name := range jobs {
		job := workflow.Jobs[name]
		shards := job.Strategy.Matrix.Shard
		if shards == nil {
			shards = []string{""}
		}
		for _, shard := range shards {
			env := []string{"GITHUB_OUTPUT=outputs", "GITHUB_STEP_SUMMARY=summary.md", "GITHUB_SHA=0123456789abcdef"}
			expand := strings.NewReplacer("${{ matrix.shard }}", shard, "${{ strategy.job-total }}", strconv.Itoa(len(shards)))
			for key, value := range job.Env {
				env = append(env, key+"="+expand.Replace(value))
			}
			for _, step := range job.Steps {
				if step.Run == "" || strings.HasPrefix(step.Name, "Install") || len(failures) > 0 && step.If == "" {
					continue
				}
				if _, code := runScript(t, dir, step.Run, env...); code != 0 {
					failures = append(failures, fmt.Sprintf("%s: exit %d", step.Name, code))
				}
			}
		}
	}
	return failures
}

// gitLab runs the scripts of some jobs, each of which must end in a code, and returns the last one's output.
func gitLab(t *testing.T, dir string, want int, jobs ...string) (out string) {
	workflow := readWorkflow[map[string]yaml.Node](t, "examples/gitlab-ci.yml")
	for _, name := range jobs {
		var job struct {
			Parallel int
			Script   []string
		}
		if err := new(workflow[name]).Decode(&job); err != nil {
			t.Fatal(err)
		}
		// The weekly pruning would empty the cache that the other tests share.
		lines := slices.DeleteFunc(job.Script, func(line string) bool { return strings.Contains(line, "images prune") })
		for i := range max(job.Parallel, 1) {
			var code int
			out, code = runScript(t, dir, strings.Join(lines, "\n"), fmt.Sprint("CI_NODE_INDEX=", i+1), fmt.Sprint("CI_NODE_TOTAL=", job.Parallel))
			if code != want {
				t.Fatalf("%s: exit %d, want %d", name, code, want)
			}
		}
	}
	return out
}
