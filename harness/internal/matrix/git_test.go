package matrix

import (
	"context"
	"errors"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
)

func (anyHost) repository(string) (source.Repo, error) { return source.Repo{}, nil }

// list knows every ref but missing. Any other source has three releases, unless it lists them itself.
func (anyHost) list(s source.Source) (releases []source.Release, _ error) {
	names := []string{"c0", "c1", "c2"}
	switch s := s.(type) {
	case source.Ref:
		if names = []string{s.Name}; s.Name == "missing" {
			return nil, errors.New("no such ref")
		}
	case source.WorkTree:
		names = []string{source.WorkTreeRef}
	case *source.Versions:
		if s.Command == "" {
			return s.List(context.Background())
		}
	}
	for _, name := range names {
		releases = append(releases, source.Release{Name: name, Origin: plan.Origin{Hash: "hash of " + name}})
	}
	return releases, nil
}

func TestGit(t *testing.T) {
	p := mustRead(t, oneWorkload+`releases:
- debian/bookworm
- image: debian/bookworm
  git: {repo: "https://me:s^cr{t|%é@example.org/app", range: a..b, build: make}
  files: {/bin/app: ./out/app, /data: /srv/folder}
- {name: lto, image: debian/bookworm, git: {refs: [main, HEAD~1]}, files: {/opt/app: .}}`)
	equal(t, "names", p.ReleaseNames(), []string{"bookworm", "c0", "c1", "c2", "lto@main", "lto@HEAD~1"})
	equal(t, "commit", p.Releases[2].Origin, plan.Origin{Hash: "hash of c1", Source: &plan.Source{Dir: "/project",
		Repo: "https://example.org/app", Range: "a..b", Build: "make",
		Timeout: defaultBuildTimeout, Outputs: []plan.Output{{Guest: "/bin/app", Path: "out/app"}}}})
	equal(t, "host files", p.Releases[2].Files, []plan.File{{Guest: "/data", Host: "/srv/folder", Mode: 0o755, SHA256: "sum of folder", Folder: true}})
	equal(t, "the default repository", p.Releases[5].Origin.Source.Repo, "/project")
}
