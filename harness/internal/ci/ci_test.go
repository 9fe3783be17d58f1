package ci

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

func TestTheBaseOfEachKindOfJob(t *testing.T) {
	t.Chdir(t.TempDir())
	script := exec.Command("sh", "-ec", `git init -q -b main
		git config user.name A; git config user.email a@example.org
		commit() { git commit -q --allow-empty -m "$1"; git tag "$1"; }
		commit fork; git branch base; commit moved; git checkout -q --detach fork; commit first; commit tip
		git checkout -q --detach moved; git merge -q --no-ff -m merged tip; git tag merged`)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	hash := func(name string) string { return testkit.Must(git(t.Context(), "rev-parse", name)) }
	pull := fmt.Sprintf(`{"before": "%s", "pull_request": {"base": {"sha": "%s"}, "head": {"sha": "%s"}}}`,
		hash("first"), hash("fork"), hash("tip"))
	for _, c := range []struct{ head, event, gitLab, want string }{
		{"merged", pull, "", "moved"},
		{"tip", pull, "", "fork"},
		{"tip", `{"before": "` + hash("fork") + `"}`, "", "fork"},
		{"tip", `{"before": "0000000000000000000000000000000000000000"}`, "", "first"},
		{"tip", `{"merge_group": {"base_sha": "` + hash("fork") + `"}}`, "", "fork"},
		{"tip", "", hash("fork"), "fork"},
	} {
		t.Setenv("GITHUB_EVENT_PATH", "event.json")
		t.Setenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", c.gitLab)
		t.Setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", "")
		t.Setenv("CI_COMMIT_BEFORE_SHA", "")
		testkit.Must(git(t.Context(), "checkout", "-q", c.head))
		var got string
		err := errors.Join(os.WriteFile("event.json", []byte(c.event), 0o600),
			Current().WithBase(t.Context(), func() error { got = hash("base"); return nil }))
		if err != nil || got != hash(c.want) || hash("base") != hash("fork") {
			t.Errorf("%+v: got %s, %v, and afterwards %s", c, got, err, hash("base"))
		}
	}
	shallow := Job{Proposed: true, target: strings.Repeat("1", 40)}
	err := shallow.WithBase(t.Context(), func() error { return errors.New(`unknown ref "base"`) })
	if !strings.Contains(err.Error(), "fetch-depth: 0") {
		t.Errorf("without the target's commit: got %v", err)
	}
}

func TestAJobThatIsRunAgainKeepsItsBaseline(t *testing.T) {
	h, run := History(filepath.Join(t.TempDir(), "new")), t.TempDir()
	for _, c := range []struct {
		id       int64
		baseline string
		runs     int
	}{{9, ".", 1}, {10, "job-9-abc", 2}, {10, "job-9-abc", 2}, {11, "job-10-abc", 3}, {10, "job-9-abc", 3}} {
		job := Job{ID: c.id, Commit: "abc"}
		baseline := filepath.Base(testkit.Must(h.Baseline(job)))
		if runs := testkit.Must(h.Add(job, run)); baseline != c.baseline || len(runs) != c.runs {
			t.Errorf("job %d: got the baseline %s and the runs %q", c.id, baseline, runs)
		}
	}
	for id := range int64(kept) {
		testkit.Must(h.Add(Job{ID: 100 + id}, run))
	}
	if all := testkit.Must(h.entries()); len(all) != kept || all[0].job != 100 {
		t.Errorf("kept %d runs, from %v", len(all), all[0])
	}
}
