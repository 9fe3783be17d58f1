package matrix

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
)

// hashLike begins at seven digits, the shortest that git prints.
var hashLike = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// knownEnd reads an end of a known entry, which is a release or the hash of a commit. For a hash it also returns
// what to pin. A hash that no release has is no mistake: it is what an entry becomes once the branches have moved on.
func (r *reader) knownEnd(v value) (release, pin string) {
	text, p := v.text(), &r.plan
	fromGit := func(each plan.Release) bool { return each.Origin.Hash != "" }
	if p.ReleaseIndex(text) >= 0 || !hashLike.MatchString(text) || !slices.ContainsFunc(p.Releases, fromGit) {
		return v.reference("release", p.ReleaseNames()), ""
	}
	for _, each := range p.Releases {
		if hash := each.Origin.Hash; strings.HasPrefix(hash, text) {
			return each.Name, hash
		}
	}
	return text, text
}

// pin settles which change an entry is for, if its later end moves and no hash says so already. It is for the
// change that adds it to this file, so it stops counting once the earlier end has it too.
func (r *reader) pin(entry value, k plan.Known) plan.Pin {
	from, to := r.plan.Release(k.From), r.plan.Release(k.To)
	repo, isCommit := from.Origin.Tree.(source.Repo)
	if !isCommit || k.Pin != (plan.Pin{}) || !r.moves(to) {
		return k.Pin
	}
	pin, before, after := plan.Pin{From: from.Origin.Hash}, from.Origin.Hash, to.Origin.Hash
	file := filepath.Join(r.dir, filepath.Base(r.file))
	switch {
	case hasEntry(repo.Read(r.ctx, before, file), entry):
		pin.Merged = true
	case r.moves(from):
		pin.Loose = !hasEntry(repo.Read(r.ctx, after, file), entry)
	case k.MaxRatio == 0:
		entry.failf(`%s moves, so this entry would accept every slowdown to come; add "max_ratio", `+
			`or give the hash of a commit as "to"`, k.To)
	}
	return pin
}

// moves reports whether a release's name is one that will stand for other files later, as that of a branch will.
func (r *reader) moves(release plan.Release) bool {
	origin := release.Origin
	repo, isCommit := origin.Tree.(source.Repo)
	if !isCommit {
		return origin.Edits != ""
	}
	ref := strings.TrimPrefix(release.Name, origin.Source.Prefix)
	_, notTag := repo.Resolve(r.ctx, "refs/tags/"+ref)
	return notTag != nil && !strings.HasPrefix(origin.Hash, ref)
}

// hasEntry reports whether some version of the matrix file lists a known entry, in whatever layout.
func hasEntry(text string, entry value) bool {
	var file struct{ Known []map[string]any }
	var wanted map[string]any
	if yaml.Unmarshal([]byte(text), &file) != nil || entry.node.Decode(&wanted) != nil {
		return false
	}
	return slices.ContainsFunc(file.Known, func(k map[string]any) bool { return reflect.DeepEqual(k, wanted) })
}
