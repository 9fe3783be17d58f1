package matrix

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
)

const defaultBuildTimeout = 30 * time.Minute

var gitKeys = []string{"repo", "range", "tags", "refs", "build", "timeout"}

// A repository is what the reader needs of a source.Repo.
type repository interface {
	Resolve(ctx context.Context, ref string) (string, error)
	Tags(ctx context.Context, pattern string) ([]source.Rev, error)
	Range(ctx context.Context, from, to string) ([]source.Rev, error)
	Describe(ctx context.Context, revs ...source.Rev) ([]plan.Commit, error)
}

// commits returns the releases of an entry with "git", each a copy of model.
func (r *reader) commits(release fields, model plan.Release) []plan.Release {
	f := release.get("git").fields(gitKeys)
	from := &plan.Source{Range: f.get("range").oneLine(), Build: f.get("build").script(), Timeout: f.get("timeout").duration(defaultBuildTimeout)}
	if release.get("name").present() {
		from.Prefix = model.Name + "@"
	}
	model.Files, from.Outputs = release.get("files").outputs()
	model.Setup, model.Reboot = release.get("setup").script(), release.get("reboot").boolean()
	if len(from.Outputs) == 0 {
		release.failf(`every commit would be the same, since "files" takes nothing from the checkout; add a line such as "files: {/usr/local/bin/app: out/app}"`)
	}
	given := slices.DeleteFunc([]string{"range", "tags", "refs"}, func(key string) bool { return !f.get(key).present() })
	if len(given) != 1 {
		f.failf(`give exactly one of "range", "tags" and "refs", as in "range: v1.0..v2.0"`)
	}
	repo := r.repository(f.get("repo"), from)
	if r.err != nil {
		return nil
	}
	revs, unlisted := r.revisions(repo, given[0], f.get(given[0])), 0
	if len(revs) > max(plan.MaxReleases-len(r.plan.Releases), 2) && from.Range != "" {
		revs, unlisted = []source.Rev{revs[0], revs[len(revs)-1]}, len(revs)-2
	}
	if r.err != nil {
		return nil
	}
	commits, err := repo.Describe(r.ctx, revs...)
	f.check(err)
	commits[len(commits)-1].Unlisted = unlisted
	releases := make([]plan.Release, len(revs))
	for i, rev := range revs {
		commits[i].Source = from
		model.Name, model.Commit = from.Prefix+rev.Name, &commits[i]
		releases[i] = model
	}
	return releases
}

// repository opens the one that v names, by default that of the matrix file, and notes it in from.
func (r *reader) repository(v value, from *plan.Source) (repo repository) {
	location := v.oneLine()
	if !v.present() {
		location = r.dir
	} else if !source.IsURL(location) {
		location, _ = v.hostPath()
	}
	if from.Repo = source.Redact(location); r.err == nil {
		var err error
		repo, from.GitDir, err = r.host.repository(location)
		v.check(err)
	}
	return repo
}

func (r *reader) revisions(repo repository, key string, v value) (revs []source.Rev) {
	var err error
	switch key {
	case "range":
		from, to, _ := strings.Cut(v.text(), "..")
		if from, to = strings.TrimSpace(from), strings.TrimSpace(to); from == "" || to == "" || to[0] == '.' {
			v.failf("expected two ends with two dots between them, such as v1.0..HEAD, found %s", v.describe())
			return nil
		}
		revs, err = repo.Range(r.ctx, from, to)
	case "tags":
		revs, err = repo.Tags(r.ctx, v.oneLine())
	case "refs":
		for _, item := range v.oneOrMore() {
			if ref := item.name(); item.present() {
				hash, err := repo.Resolve(r.ctx, ref)
				item.check(err)
				revs = append(revs, source.Rev{Name: ref, Hash: hash})
			}
		}
	}
	v.check(err)
	return revs
}

// outputs reads the files of an entry with "git". A relative path is one of the checkout.
func (v value) outputs() (files []plan.File, outputs []plan.Output) {
	for _, e := range v.guestPaths() {
		switch name := e.value.oneLine(); {
		case filepath.IsAbs(name) || strings.HasPrefix(name, "~/"):
			files = append(files, e.file())
		case !filepath.IsLocal(name):
			e.value.failf(`with "git", a relative path is one within the checkout, and %s leaves it; give an absolute path, or push the file with the workload`, quote(name))
		case strings.HasSuffix(e.name, "/"):
			e.value.failf("give the guest path without the last slash, as the full name of the file or folder")
		default:
			outputs = append(outputs, plan.Output{Guest: path.Clean(e.name), Path: filepath.Clean(name)})
		}
	}
	return files, outputs
}
