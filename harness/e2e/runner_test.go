//go:build guests

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/internal/testkit"
)

// A runner runs our action on this host, with folders in the place of GitHub's caches and artifacts.
// It leaves out the steps that install, and only notes what would be saved of the images.
type runner struct {
	t        *testing.T
	dir      string // the checkout
	storage  string
	caches   []string // their keys, oldest first
	id       int      // of the workflow's run
	attempts int
	temp     string // of the last job
}

func newRunner(t *testing.T, dir string) *runner {
	return &runner{t: t, dir: dir, storage: t.TempDir(), id: 1}
}

type actionStep struct {
	ID, Name, If, Uses, Run string
	Env, With               map[string]string
}

func repositoryFile(t *testing.T, path string) string { return reader(t, "../..")(path) }

func decode[T any](t *testing.T, text string) (value T) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// workflow runs jobs of one of our workflows on matrix.yaml, and returns the steps that failed.
func (r *runner) workflow(file string, jobs ...string) (failures []string) {
	workflow := decode[struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix struct{ Shard []string } }
			Steps    []actionStep
		}
	}](r.t, repositoryFile(r.t, ".github/workflows/"+file+".yml"))
	for _, name := range jobs {
		job := workflow.Jobs[name]
		shards := job.Strategy.Matrix.Shard
		if shards == nil {
			shards = []string{""}
		}
		for _, shard := range shards {
			inputs := expandAll(job.Steps[len(job.Steps)-1].With, map[string]string{"matrix.shard": shard})
			inputs["matrix"] = "matrix.yaml"
			failures = append(failures, r.action(inputs)...)
		}
	}
	return failures
}

func (r *runner) action(inputs map[string]string) (failures []string) {
	action := decode[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []actionStep }
	}](r.t, repositoryFile(r.t, "action.yml"))
	r.temp = r.t.TempDir()
	r.attempts++
	context := map[string]string{"runner.temp": r.temp, "!cancelled()": "true",
		"github.run_id": fmt.Sprint(r.id), "github.run_attempt": fmt.Sprint(r.attempts)}
	for name, input := range action.Inputs {
		context["inputs."+name] = cmp.Or(inputs[name], input.Default)
	}
	for i, s := range action.Runs.Steps {
		if strings.HasPrefix(s.Name, "Install") || failures != nil && !strings.Contains(s.If, "cancelled") ||
			s.If != "" && evaluate(strings.Trim(s.If, "${} "), context) == "" {
			continue
		}
		outputs := filepath.Join(r.temp, fmt.Sprint("output", i))
		write(r.t, "", outputs, r.use(s.Uses, expandAll(s.With, context)), 0o644)
		env := []string{"GITHUB_OUTPUT=" + outputs, "GITHUB_STEP_SUMMARY=" + r.temp + "/summary.md",
			"GITHUB_RUN_ID=" + fmt.Sprint(r.id), "GITHUB_EVENT_PATH="}
		for name, value := range expandAll(s.Env, context) {
			env = append(env, name+"="+value)
		}
		if _, code := runScript(r.t, r.dir, s.Run, env...); code != 0 {
			failures = append(failures, fmt.Sprintf("%s: exit %d", s.Name, code))
		}
		for line := range strings.FieldsSeq(reader(r.t, "")(outputs)) {
			name, value, _ := strings.Cut(line, "=")
			context["steps."+s.ID+".outputs."+name] = value
		}
	}
	return failures
}

// use stands for GitHub's own actions, and returns their outputs.
func (r *runner) use(action string, with map[string]string) string {
	stored := func(name string) string { return filepath.Join(r.storage, name) }
	switch name, _, _ := strings.Cut(action, "@"); name {
	case "actions/cache/restore":
		for _, key := range slices.Backward(r.caches) {
			if strings.HasPrefix(key, with["restore-keys"]) {
				r.copy(with["path"], stored(key))
				return "cache-matched-key=" + key
			}
		}
	case "actions/cache/save":
		r.caches = append(r.caches, with["key"])
		r.copy(stored(with["key"]), with["path"])
	case "actions/upload-artifact":
		r.copy(stored(with["name"]), with["path"])
	case "actions/download-artifact":
		for _, artifact := range testkit.Must(filepath.Glob(stored(with["pattern"]))) {
			r.copy(filepath.Join(with["path"], filepath.Base(artifact)), artifact)
		}
	}
	return ""
}

func (r *runner) copy(to, from string) {
	if _, err := os.Stat(from); err != nil { // such as the images' two paths
		return
	}
	if err := cmp.Or(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from))); err != nil {
		r.t.Fatal(err)
	}
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func expandAll(texts, context map[string]string) map[string]string {
	texts = maps.Clone(texts)
	for name, text := range texts {
		texts[name] = expression.ReplaceAllStringFunc(text, func(e string) string {
			return evaluate(e[4:len(e)-3], context)
		})
	}
	return texts
}

// evaluate knows as much of GitHub's expressions as the action uses. What is false is "".
func evaluate(text string, context map[string]string) string {
	for _, operator := range []string{" || ", " && ", " == ", " != "} {
		if left, right, ok := strings.Cut(text, operator); ok {
			a, b := evaluate(left, context), evaluate(right, context)
			switch {
			case operator == " || ":
				return cmp.Or(a, b)
			case operator == " && " && a != "":
				return b
			case operator == " == " && a == b, operator == " != " && a != b:
				return "true"
			}
			return ""
		}
	}
	if list, ok := strings.CutPrefix(text, "format("); ok {
		args := strings.Split(strings.TrimSuffix(list, ")"), ", ")
		text = args[0]
		for i, arg := range args[1:] {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), context[arg])
		}
	}
	if strings.HasPrefix(text, "'") {
		return strings.Trim(text, "'")
	}
	return context[text]
}

// gitLab runs the template's script, from where slowsince is installed, and returns its output and exit code.
func gitLab(t *testing.T, dir string, inputs map[string]string, env ...string) (string, int) {
	header, body, _ := strings.Cut(repositoryFile(t, "templates/slowsince.yml"), "\n---\n")
	spec := decode[struct {
		Spec struct {
			Inputs map[string]struct{ Default string }
		}
	}](t, header)
	for name, input := range spec.Spec.Inputs {
		body = strings.ReplaceAll(body, "$[[ inputs."+name+" ]]", cmp.Or(inputs[name], input.Default))
	}
	script := decode[map[string]struct{ Script []string }](t, body)["slowsince"].Script
	script = slices.DeleteFunc(script, func(line string) bool { return strings.Contains(line, "$tool") })
	return runScript(t, dir, strings.Join(script, "\n"), append(env, "GITHUB_RUN_ID=", "GITHUB_EVENT_PATH=")...)
}

// runScript runs a script as both CI systems do, and returns its output and exit code.
func runScript(t *testing.T, dir, script string, env ...string) (string, int) {
	cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), env,
		[]string{"SLOWSINCE_CACHE=" + cacheDir, "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")})
	out, _ := cmd.CombinedOutput() // the code is -1 if it did not start
	t.Logf("%s\n%s", script, out)
	return string(out), cmd.ProcessState.ExitCode()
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
