package source

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/testkit"
)

func newBuilder(t *testing.T) *Builder { return builderOn(t, testkit.Must(cache.Open(t.TempDir()))) }

func builderOn(t *testing.T, c *cache.Cache) *Builder {
	b := &Builder{Cache: c, Progress: func(string, string) {}, Warn: func(string) {}}
	t.Cleanup(b.Close)
	return b
}

func release(t *testing.T, repo Repo, ref, script, output string) plan.Release {
	return plan.Release{Name: ref, Origin: plan.Origin{Hash: testkit.Must(repo.Resolve(t.Context(), ref)),
		Tree:   repo,
		Source: &plan.Source{Build: script, Timeout: time.Minute, Outputs: []plan.Output{{Guest: "/out", Path: output}}}}}
}

func content(t *testing.T, b *Builder, r plan.Release) string {
	t.Helper()
	build := testkit.Must(b.Get(t.Context(), r))
	if build.Failure != nil {
		t.Fatalf("%+v", build.Failure)
	}
	return string(testkit.Must(os.ReadFile(build.Files[0].Host)))
}

func TestABuildLeavesTheRepositoryAlone(t *testing.T) {
	repo, dir := written(t, tangled())
	if err := os.WriteFile(filepath.Join(dir, "name"), []byte("not committed"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", repo.gitDir) // as within a hook
	t.Setenv("GIT_INDEX_FILE", filepath.Join(repo.gitDir, "index"))
	before := testkit.Must(hostfile.Describe(dir))
	const script = "cat name > real; git describe --tags >> real; ln -s real out; " +
		"git tag mine; git add real; mkdir -p ro/x; chmod 500 ro"
	if got := content(t, newBuilder(t), release(t, repo, "q", script, "out")); got != "qq\n" {
		t.Errorf("the build gave %q", got)
	}
	if after := testkit.Must(hostfile.Describe(dir)); after != before {
		t.Error("the repository has changed")
	}
}

func TestEachCommitGetsItsOwnBuild(t *testing.T) {
	repo, _ := written(t, tangled())
	b := newBuilder(t)
	for _, name := range []string{"a", "b", "a"} {
		if got := content(t, b, release(t, repo, name, "", "name")); got != name {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestAStoredScriptNeverRuns(t *testing.T) {
	repo, _ := written(t, tangled())
	mark := filepath.Join(t.TempDir(), "ran")
	trusted := release(t, repo, "a", "touch "+mark, "name")
	var stored plan.Release
	if err := json.Unmarshal(testkit.Must(json.Marshal(trusted)), &stored); err != nil {
		t.Fatal(err)
	}
	b := newBuilder(t)
	if _, err := b.Get(t.Context(), stored); !errors.Is(err, ErrNotBuilt) {
		t.Error(err)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the script ran")
	}
	digest := testkit.Must(builderOn(t, b.Cache).Get(t.Context(), trusted)).Digest
	b = builderOn(t, b.Cache)
	if err := b.Recall(t.Context(), []plan.Release{stored}, map[string]string{"a": digest}); err != nil {
		t.Fatal(err)
	}
	if got := content(t, b, stored); got != "a" {
		t.Errorf("from the cache: %q", got)
	}
}

func TestFailedBuilds(t *testing.T) {
	t.Setenv("A_TOKEN", "swordfish")
	repo, _ := written(t, tangled())
	for script, want := range map[string][2]string{
		"seq 100; echo oops >&2; false; touch out": {"the build failed", "99\n100\noops"},
		"echo fine":             {"left no file out", "fine"},
		"ln -s /etc/passwd out": {"leads out of the checkout", ""},
		"ln -s .git/config out": {"left no file out", ""},
		"ln -s .. out":          {"leads out of the checkout", ""},
		"echo $A_TOKEN; false":  {"the build failed", "***"},
		"mkfifo out":            {"cannot be pushed", ""},
		"kill -s KILL $$":       {"the build failed", ""},
		"echo slow; sleep 600":  {"did not end within 2s", ""},
	} {
		r := release(t, repo, "a", script, "out")
		if strings.Contains(script, "sleep") {
			r.Origin.Source.Timeout = 2 * time.Second
		}
		f := testkit.Must(newBuilder(t).Get(t.Context(), r)).Failure
		if f == nil || !strings.Contains(f.Message, want[0]) || !strings.HasSuffix(f.Stderr, want[1]) || len(f.Stderr) > 100 {
			t.Errorf("%s: %+v", script, f)
		}
	}
}

// Each build blocks on a pipe of its own, which a reader finds closed once the build is dead.
func TestGuessesAreBuiltAndGivenUp(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	repo, _ := written(t, tangled())
	b, dir := newBuilder(t), t.TempDir()
	var guesses []plan.Release
	for _, name := range []string{"a", "b"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
		guesses = append(guesses, release(t, repo, name, "sleep 600 > "+dir+"/$(cat name)", "name"))
	}
	b.Ahead(guesses)
	first := testkit.Must(os.Open(filepath.Join(dir, "a")))
	defer first.Close()
	b.Ahead(guesses[1:])
	second := testkit.Must(os.Open(filepath.Join(dir, "b")))
	defer second.Close()
	if _, err := first.Read(make([]byte, 1)); err == nil {
		t.Error("the first guess still runs")
	}
	b.Close()
	if _, err := second.Read(make([]byte, 1)); err == nil {
		t.Error("a build outlives the builder")
	}
	if items := testkit.Must(b.Cache.List()); len(items) > 0 {
		t.Errorf("the cache holds %+v", items)
	}
}
