package matrix

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
)

// anyRepo has every ref but missing. A range has three commits, or as many as its end says.
type anyRepo struct{}

func (anyHost) repository(location string) (repository, string, error) {
	return anyRepo{}, location + "/.git", nil
}

func (anyRepo) Resolve(_ context.Context, ref string) (string, error) {
	if ref == "missing" {
		return "", errors.New("no such ref")
	}
	return "hash of " + ref, nil
}

func (r anyRepo) Tags(ctx context.Context, _ string) ([]source.Rev, error) {
	return r.Range(ctx, "", "")
}

func (anyRepo) Range(_ context.Context, _, to string) (revs []source.Rev, _ error) {
	n, _ := strconv.Atoi(to)
	for i := range min(max(n, 3), 100_000) {
		revs = append(revs, source.Rev{Name: fmt.Sprint("c", i), Hash: fmt.Sprint("hash ", i)})
	}
	return revs, nil
}

func (anyRepo) Describe(_ context.Context, revs ...source.Rev) (commits []plan.Commit, _ error) {
	for _, rev := range revs {
		commits = append(commits, plan.Commit{Hash: rev.Hash})
	}
	return commits, nil
}

func TestGit(t *testing.T) {
	p := mustRead(t, oneWorkload+`releases:
- debian/bookworm
- image: debian/bookworm
  git: {repo: "https://me:secret@example.org/app", range: a..b, build: make}
  files: {/bin/app: ./out/app, /data: /srv/folder}
- {name: lto, image: debian/bookworm, git: {refs: [main, HEAD~1]}, files: {/opt/app: .}}`)
	equal(t, "names", p.ReleaseNames(), []string{"bookworm", "c0", "c1", "c2", "lto@main", "lto@HEAD~1"})
	equal(t, "commit", *p.Releases[2].Commit, plan.Commit{Hash: "hash 1", Source: &plan.Source{Repo: "https://example.org/app", Range: "a..b", Build: "make",
		Timeout: defaultBuildTimeout, Outputs: []plan.Output{{Guest: "/bin/app", Path: "out/app"}}, GitDir: "https://me:secret@example.org/app/.git"}})
	equal(t, "host files", p.Releases[2].Files, []plan.File{{Guest: "/data", Host: "/srv/folder", Mode: 0o755, SHA256: "sum of folder", Folder: true}})
	equal(t, "the default repository", p.Releases[5].Commit.Source.Repo, "/project")

	p = mustRead(t, commits("range: a..100000"))
	equal(t, "a long range", p.ReleaseNames(), []string{"c0", "c99999"})
	equal(t, "within it", p.Between("c0", "c99999"), []string{"99998 commits"})
}
