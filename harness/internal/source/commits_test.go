package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/source/gittest"
	"github.com/slowsince/slowsince/internal/testkit"
)

func written(t *testing.T, h *gittest.History) (repo Repo, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "a repo")
	if err := h.Write(dir); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(Open(t.Context(), dir)), dir
}

func names(revs []Rev) string {
	var all []string
	for _, rev := range revs {
		all = append(all, rev.Name)
	}
	return strings.Join(all, " ")
}

// tangled has a commit for each letter, with that tag:
//
//	a - b - c ------- m - z     the first parents
//	 \       \       /
//	  p - q - r - s -           a branch, which merged c
//	   \
//	    x                       never merged
func tangled() *gittest.History {
	h, number := &gittest.History{}, map[rune]int{}
	for _, entry := range strings.Fields("a ba cb pa xp qp rqc sr mcs zm") {
		var parents []int
		for _, parent := range entry[1:] {
			parents = append(parents, number[parent])
		}
		number[rune(entry[0])] = h.Commit("Subject of "+entry[:1], map[string]string{"name": entry[:1]}, parents...)
		h.Tag(entry[:1], number[rune(entry[0])])
	}
	return h
}

func TestRanges(t *testing.T) {
	repo, _ := written(t, tangled())
	for ends, want := range map[[2]string]string{
		{"a", "main"}:  "a b c m z",
		{"x", "c"}:     "x b c",
		{"q", "z"}:     "q b c m z",
		{"z", "a"}:     "the range is empty, because a comes before z; did you mean a..z?",
		{"z", "HEAD"}:  "the range is empty, because z and HEAD are the same commit",
		{"a", "v9"}:    `the repository has no commit, tag or branch "v9"`,
		{"--all", "z"}: `the repository has no commit, tag or branch "--all"`,
		{"^a", "z"}:    `the repository has no commit, tag or branch "^a"`,
	} {
		revs, err := repo.Range(t.Context(), ends[0], ends[1])
		if got := names(revs); got != want && fmt.Sprint(err) != want {
			t.Errorf("%s: %q, %v; want %q", ends, got, err, want)
		}
	}
	c := testkit.Must(Tags{repo, "m"}.List(t.Context()))[0]
	if c.Subject != "Subject of m" || c.Author != "Ada Lovelace" || len(c.Hash) != 40 {
		t.Errorf("%+v", c)
	}
}

func TestInside(t *testing.T) {
	repo, _ := written(t, tangled())
	for pair, want := range map[[2]string]string{
		{"b", "c"}: "",
		{"c", "m"}: "[a p q][r s]", // from q to r, the branch gained only what c has
		{"q", "r"}: "[a b c]",
		{"x", "b"}: "[a b]",
	} {
		got := ""
		for _, line := range testkit.Must(repo.Inside(t.Context(), testkit.Must(repo.Resolve(t.Context(), pair[0])),
			testkit.Must(repo.Resolve(t.Context(), pair[1])))) {
			got += "[" + names(line) + "]"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", pair, got, want)
		}
	}
}

func TestOnlyAChildIsOneCommitApart(t *testing.T) {
	repo, _ := written(t, tangled())
	for pair, want := range map[[2]string]int{{"b", "c"}: 1, {"c", "b"}: 0, {"c", "m"}: 5, {"p", "b"}: 2} {
		if got := testkit.Must(repo.Apart(t.Context(), pair[0], pair[1])); got != want {
			t.Errorf("%s: %d, want %d", pair, got, want)
		}
	}
}

func TestALinkedWorkTree(t *testing.T) {
	_, dir := written(t, tangled())
	linked := filepath.Join(t.TempDir(), "linked")
	testkit.Must(gitIn(t.Context(), dir, "worktree", "add", "--detach", linked, "q"))
	repo := testkit.Must(Open(t.Context(), linked))
	if got := content(t, newBuilder(t), release(t, repo, "HEAD", "", "name")); got != "q" {
		t.Errorf("its HEAD gave %q", got)
	}
}

func TestTagsAreInTheOrderOfVersions(t *testing.T) {
	const want = "v1.2 v1.9 v1.10-rc1 v1.10 v1.10.1"
	h := &gittest.History{}
	for _, name := range strings.Fields("v1.10 v1.10.1 v1.9 v1.10-rc1 v2.0 v1.2") {
		h.Tag(name, h.Next(name, nil))
	}
	h.Next("untagged", nil)
	repo, dir := written(t, h)
	testkit.Must(gitIn(t.Context(), dir, "tag", "v1.tree", "HEAD^{tree}"))
	if got := names(testkit.Must(repo.tags(t.Context(), "v1.*"))); got != want {
		t.Errorf("%s, want %s", got, want)
	}
	if revs := testkit.Must(repo.Range(t.Context(), "v1.2", "HEAD")); revs[1].Name != revs[1].Hash[:12] {
		t.Errorf("a commit without a tag: %v", revs[1])
	}
	if _, err := (Tags{repo, "v3*"}).List(t.Context()); fmt.Sprint(err) != `no tag matches "v3*"` {
		t.Error(err)
	}
}

func TestShallowClone(t *testing.T) {
	_, dir := written(t, tangled())
	clone := t.TempDir()
	testkit.Must(gitIn(t.Context(), dir, "clone", "--quiet", "--depth=1", "file://"+dir, clone))
	testkit.Must(gitIn(t.Context(), clone, "fetch", "--quiet", "--depth=1", "origin", "tag", "b"))
	repo := testkit.Must(Open(t.Context(), clone))
	for _, from := range []string{"a", "b"} { // one is missing, and the other cut off
		if _, err := repo.Range(t.Context(), from, "HEAD"); !strings.Contains(fmt.Sprint(err), "shallow clone") {
			t.Errorf("from %s: %v", from, err)
		}
	}
	if got := content(t, newBuilder(t), release(t, repo, "b", "git log >&2", "name")); got != "b" {
		t.Errorf("a commit that it has gave %q", got)
	}
}

func TestURL(t *testing.T) {
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	upstream, dir := written(t, tangled())
	for _, tip := range []string{"z", "b"} {
		testkit.Must(gitIn(t.Context(), dir, "reset", "--hard", tip))
		repo := testkit.Must(Open(t.Context(), "file://"+dir))
		if testkit.Must(repo.Resolve(t.Context(), "HEAD")) != testkit.Must(upstream.Resolve(t.Context(), tip)) ||
			strings.HasPrefix(repo.gitDir, dir) {
			t.Errorf("%s is not a copy at %s", repo, tip)
		}
	}
	if _, err := Open(t.Context(), "file://"+dir+"-none"); !strings.Contains(fmt.Sprint(err), "cannot fetch") {
		t.Error(err)
	}
	t.Setenv("GIT_CEILING_DIRECTORIES", os.TempDir())
	if _, err := Open(t.Context(), t.TempDir()); !strings.Contains(fmt.Sprint(err), "cannot read a git repository") {
		t.Error(err)
	}
}
