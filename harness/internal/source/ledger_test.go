package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestAllBuildsOfARunHaveTodaysSurroundings(t *testing.T) {
	repo, _ := written(t, tangled())
	count, store := filepath.Join(t.TempDir(), "count"), newBuilder(t).Cache
	script := "cat name >> " + count + "; echo $(cat name) $FLAGS $PWD > out; echo the log"
	for i, run := range []struct{ flags, commits, built string }{
		{"-O2", "abc", "abc"},
		{"-O2", "abc", "c"},   // the witness vouches for the rest
		{"-O2", "abcm", "cm"}, // and what is new joins them
		{"-O2", "am", "m"},
		{"-O0", "az", "az"},   // the cached base does not meet a new commit
		{"-O0", "abz", "zb"},  // nor does a witness vouch for what was built before it changed
		{"-O2", "p", "p"},     // nothing shows that this fits the others
		{"-O0", "abp", "abp"}, // so it does not join them
		{"refresh", "abp", "abp"},
	} {
		b := builderOn(t, store)
		if b.Refresh = run.flags == "refresh"; !b.Refresh {
			t.Setenv("FLAGS", run.flags)
		}
		for _, name := range strings.Split(run.commits, "") {
			b.Listed = append(b.Listed, release(t, repo, name, script, "out"))
		}
		for _, r := range b.Listed {
			if got := content(t, b, r); !strings.HasPrefix(got, r.Name+" "+os.Getenv("FLAGS")+" ") {
				t.Errorf("run %d: %s gave %q", i, r.Name, got)
			}
			if log := testkit.Must(b.Get(t.Context(), r)).Log; log != "the log\n" {
				t.Errorf("run %d: the log of %s is %q", i, r.Name, log)
			}
		}
		b.Close()
		if got := string(testkit.Must(os.ReadFile(count))); got != run.built {
			t.Errorf("run %d built %q, want %q", i, got, run.built)
		}
		_ = os.Remove(count)
	}
}

func TestRecallGivesAllOfARunsBuildsOrNone(t *testing.T) {
	repo, _ := written(t, tangled())
	first, digests := newBuilder(t), map[string]string{}
	var releases []plan.Release
	t.Setenv("FLAGS", "then")
	for _, name := range []string{"a", "b"} {
		r := release(t, repo, name, "printf $FLAGS > out", "out")
		releases, digests[name] = append(releases, r), testkit.Must(first.Get(t.Context(), r)).Digest
	}
	t.Setenv("FLAGS", "now")
	for _, want := range []string{"then", "now"} {
		b := builderOn(t, first.Cache)
		if err := b.Recall(t.Context(), releases, digests); err != nil {
			t.Fatal(err)
		}
		if got := content(t, b, releases[0]) + content(t, b, releases[1]); got != want+want {
			t.Errorf("got %s, want %s twice", got, want)
		}
		digests["b"] = "pruned"
	}
}
