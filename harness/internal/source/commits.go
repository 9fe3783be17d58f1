package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	shortHash  = 12
	maxName    = 100
	maxSubject = 200
	// MaxRange bounds the first parents of one range, which are held in memory.
	MaxRange = 500_000
)

// A Rev is a commit and the name of its release.
type Rev struct{ Name, Hash string }

// A Ref is the source of the one commit that a branch, a tag or a hash names.
type Ref struct {
	Repo Repo
	Name string
}

// List names the release as the user named the commit.
func (s Ref) List(ctx context.Context) ([]Release, error) {
	hash, err := s.Repo.Resolve(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	return s.Repo.releases(ctx, Rev{s.Name, hash})
}

// A Range is the source of two commits and the first parents between them.
type Range struct {
	Repo     Repo
	From, To string
	Most     int // of a longer range, only the ends are listed
}

// List names each release by its tag, or else by the start of its hash.
func (s Range) List(ctx context.Context) ([]Release, error) {
	revs, err := s.Repo.Range(ctx, s.From, s.To)
	if err != nil {
		return nil, err
	}
	if len(revs) <= s.Most {
		return s.Repo.releases(ctx, revs...)
	}
	ends, err := s.Repo.releases(ctx, revs[0], revs[len(revs)-1])
	ends[1].Unlisted = len(revs) - 2
	return ends, err
}

// Tags is the source of the commits whose tags match a pattern.
type Tags struct {
	Repo    Repo
	Pattern string
}

// List puts the tags in the order of their versions.
func (s Tags) List(ctx context.Context) ([]Release, error) {
	revs, err := s.Repo.tags(ctx, s.Pattern)
	if err != nil {
		return nil, err
	}
	if len(revs) == 0 {
		return nil, s.Repo.lacks(ctx, fmt.Sprintf("no tag matches %q", s.Pattern))
	}
	return s.Repo.releases(ctx, revs...)
}

// Resolve returns the hash of the commit that a ref names.
func (r Repo) Resolve(ctx context.Context, ref string) (string, error) {
	lines, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil && len(lines) == 1 && !strings.HasPrefix(lines[0], "^") {
		return lines[0], nil
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	problem := fmt.Sprintf("the repository has no commit, tag or branch %q", ref)
	if _, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+ref); err == nil {
		return "", fmt.Errorf("%s; did you mean %q?", problem, "origin/"+ref)
	}
	return "", r.lacks(ctx, problem)
}

// lacks is the error for something that is missing, perhaps only from this clone.
func (r Repo) lacks(ctx context.Context, problem string) error {
	if r.shallow(ctx) {
		problem += `; it is a shallow clone, so fetch the rest of its history with "git fetch --unshallow --tags"`
	}
	return errors.New(problem)
}

func (r Repo) shallow(ctx context.Context) bool {
	lines, _ := r.git(ctx, "rev-parse", "--is-shallow-repository")
	return slices.Equal(lines, []string{"true"})
}

func (r Repo) tags(ctx context.Context, pattern string) ([]Rev, error) {
	var byVersion gitCall
	for _, early := range []string{"-", "alpha", "beta", "pre", "rc"} { // 2.0-rc1 and 2.0rc1 come before 2.0
		byVersion.config = append(byVersion.config, "versionsort.suffix="+early)
	}
	lines, err := r.gitWith(ctx, byVersion,
		"tag", "--list", "--no-column", "--sort=version:refname", "--format=%(refname:lstrip=2)", "--", pattern)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	commits := "refs/tags/" + strings.Join(lines, "^{commit}\nrefs/tags/") + "^{commit}\n"
	hashes, err := r.gitWith(ctx, gitCall{stdin: commits}, "cat-file", "--batch-check=%(objectname)")
	var revs []Rev
	for i, hash := range hashes {
		if !strings.HasSuffix(hash, " missing") { // a tag may be of a tree or a blob
			revs = append(revs, Rev{lines[i], hash})
		}
	}
	return revs, err
}

// named gives each commit its tag, or else the start of its hash. Of several
// tags it takes the last version, unless one is among those preferred.
func (r Repo) named(ctx context.Context, hashes []string, preferred ...string) ([]Rev, error) {
	tags, err := r.tags(ctx, "*")
	names := map[string]string{}
	for _, tag := range tags {
		if len(tag.Name) <= maxName && !slices.Contains(preferred, names[tag.Hash]) {
			names[tag.Hash] = tag.Name
		}
	}
	return seq.Map(hashes, func(hash string) Rev { return Rev{cmp.Or(names[hash], hash[:shortHash]), hash} }), err
}

// Range returns the commit from, and then the first parents that lead from it to to.
func (r Repo) Range(ctx context.Context, from, to string) ([]Rev, error) {
	first, err := r.Resolve(ctx, from)
	if err != nil {
		return nil, err
	}
	last, err := r.Resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	hashes, err := r.git(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(MaxRange), last, "^"+first,
		"--")
	switch {
	case err != nil:
		return nil, err
	case first == last:
		return nil, fmt.Errorf("the range is empty, because %s and %s are the same commit", from, to)
	case len(hashes) == 0:
		return nil, fmt.Errorf("the range is empty, because %s comes before %s; did you mean %[1]s..%[2]s?", to, from)
	case len(hashes) == MaxRange:
		return nil, fmt.Errorf("the range has more than the limit of %d commits", MaxRange)
	}
	// merge-base walks the range again, so it is asked only if the first parents ran out.
	if _, err := r.Resolve(ctx, hashes[len(hashes)-1]+"^"); err != nil {
		if _, err := r.git(ctx, "merge-base", first, last); err != nil {
			return nil, r.lacks(ctx, fmt.Sprintf("%s and %s have no history in common", from, to))
		}
	}
	hashes = append(hashes, first)
	slices.Reverse(hashes)
	return r.named(ctx, hashes, from, to)
}

// Describe returns the release of a commit.
func (r Repo) Describe(ctx context.Context, rev Rev) (Release, error) {
	releases, err := r.releases(ctx, rev)
	return releases[0], err
}

// releases gives commits their subjects and authors.
func (r Repo) releases(ctx context.Context, revs ...Rev) ([]Release, error) {
	var hashes strings.Builder
	for _, rev := range revs {
		fmt.Fprintln(&hashes, rev.Hash)
	}
	lines, err := r.gitWith(ctx, gitCall{stdin: hashes.String()},
		"log", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "--format=%H%x00%an%x00%s")
	byHash := map[string]plan.Origin{}
	for _, line := range lines {
		if f := strings.SplitN(line, "\x00", 3); len(f) == 3 {
			byHash[f[0]] = plan.Origin{Hash: f[0], Author: clip(f[1]), Subject: clip(f[2]), Tree: r}
		}
	}
	return seq.Map(revs, func(rev Rev) Release { return Release{rev.Name, byHash[rev.Hash]} }), err
}

func clip(text string) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.*s", maxSubject, text), "\ufffd")
}
