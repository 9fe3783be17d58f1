//go:build guests

package e2e

import (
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
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	verdicts := func(r verdict.Result) (all []string) {
		for _, s := range r.Steps {
			all = append(all, fmt.Sprint(s.From, " ", s.To, " ", s.Change))
		}
		return all
	}

	if failures := gitHubNight(t, dir); !slices.Equal(failures, []string{"Gate: exit 1"}) {
		t.Fatalf("want only the gate to trip, got %q", failures)
	}
	runtest.Says(t, read("summary.md"), "## count is slower since c", "    The gate trips")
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
	runtest.Says(t, gitLabNight(t, dir), "It is known", "Compared 3 cells with the baseline", "The gate passes")
	runtest.Says(t, read("tonight/junit.xml"), `tests="5" failures="0" errors="0"`)
	runtest.Says(t, read("tonight/history.html"), "No move was found in 2 runs")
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

// gitHubNight runs each step but those that install, and returns those that failed.
func gitHubNight(t *testing.T, dir string) (failures []string) {
	workflow := readWorkflow[struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Shard []string } }
			Env      map[string]string
			Steps    []struct{ Name, Run, If string }
		}
	}](t, ".github/workflows/nightly.yml")
	for _, name := range []string{"images", "measure", "report"} {
		job := workflow.Jobs[name]
		shards := job.Strategy.Matrix.Shard
		if shards == nil {
			shards = []string{""}
		}
		for _, shard := range shards {
			env := []string{"GITHUB_OUTPUT=outputs", "GITHUB_STEP_SUMMARY=summary.md"}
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

// gitLabNight runs each job's script, which must pass, and returns the last one's output.
func gitLabNight(t *testing.T, dir string) (out string) {
	type job struct {
		Parallel int
		Script   []string
	}
	workflow := readWorkflow[struct{ Images, Measure, Report job }](t, "examples/gitlab-ci.yml")
	for _, job := range []job{workflow.Images, workflow.Measure, workflow.Report} {
		// The weekly pruning would empty the cache that the other tests share.
		lines := slices.DeleteFunc(job.Script, func(line string) bool { return strings.Contains(line, "images prune") })
		for i := range max(job.Parallel, 1) {
			var code int
			out, code = runScript(t, dir, strings.Join(lines, "\n"), fmt.Sprint("CI_NODE_INDEX=", i+1), fmt.Sprint("CI_NODE_TOTAL=", job.Parallel))
			if code != 0 {
				t.Fatalf("exit %d", code)
			}
		}
	}
	return out
}
