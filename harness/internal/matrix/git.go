package matrix

import (
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/internal/secret"
)

var gitKeys = []string{"repo", "range", "tags", "refs", "build", "timeout"}

// commits lists the releases of "git", and notes in from where they come from.
func (r *reader) commits(f fields, from *plan.Source) (releases []source.Release) {
	absent := func(key string) bool { return !f.get(key).present() }
	if len(slices.DeleteFunc([]string{"range", "tags", "refs"}, absent)) != 1 {
		f.failf(`give exactly one of "range", "tags" and "refs", as in "range: v1.0..v2.0"`)
	}
	repo := r.repository(f.get("repo"), from)
	if v := f.get("tags"); v.present() {
		return v.listed(source.Tags{Repo: repo, Pattern: v.oneLine()})
	}
	if v := f.get("range"); v.present() {
		from.Range = v.oneLine()
		releases = v.listed(r.commitRange(v, repo))
	}
	withEdits := false
	for _, item := range f.get("refs").oneOrMore() {
		var s source.Source = source.Ref{Repo: repo, Name: item.name()}
		if item.name() == source.WorkTreeRef {
			s, withEdits = source.WorkTree{Repo: repo}, true
		}
		releases = append(releases, item.listed(s)...)
	}
	if n := len(releases); n > 0 && !withEdits {
		releases[n-1].LeftOut = repo.Edited(r.ctx, releases[n-1].Hash)
	}
	return releases
}

// repository opens the one that v names, by default that of the matrix file, and notes it in from.
func (r *reader) repository(v value, from *plan.Source) source.Repo {
	location := v.oneLine()
	if !v.present() {
		location = r.dir
	} else if !source.IsURL(location) {
		location, _ = v.hostPath()
	}
	if from.Repo = secret.URL(location); r.err != nil {
		return source.Repo{}
	}
	repo, err := r.host.repository(location)
	v.check(err)
	return repo
}

func (r *reader) commitRange(v value, repo source.Repo) source.Range {
	from, to, _ := strings.Cut(v.text(), "..")
	switch from, to = strings.TrimSpace(from), strings.TrimSpace(to); {
	case from == "" || to == "" || to[0] == '.':
		v.failf("expected two ends with two dots between them, such as v1.0..HEAD, found %s", v.describe())
	case from == source.WorkTreeRef || to == source.WorkTreeRef:
		v.failf(`a range has only commits; give %s under "refs", as in "refs: [HEAD, %[1]s]"`, source.WorkTreeRef)
	}
	return source.Range{Repo: repo, From: from, To: to, Most: max(plan.MaxReleases-len(r.plan.Releases), 2)}
}
