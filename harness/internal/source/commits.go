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

// Tags returns the tags that match a pattern, in the order of their versions.
func (r Repo) Tags(ctx context.Context, pattern string) ([]Rev, error) {
	revs, err := r.tags(ctx, pattern)
	if err == nil && len(revs) == 0 {
		err = r.lacks(ctx, fmt.Sprintf("no tag matches %q", pattern))
	}
	return revs, err
}

func (r Repo) tags(ctx context.Context, pattern string) ([]Rev, error) {
	var args []string
	for _, early := range []string{"-", "alpha", "beta", "pre", "rc"} { // 2.0-rc1 and 2.0rc1 come before 2.0
		args = append(args, "-c", "versionsort.suffix="+early)
	}
	lines, err := r.git(ctx, append(args, "tag", "--list", "--no-column", "--sort=version:refname", "--format=%(refname:lstrip=2)", "--", pattern)...)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	hashes, err := r.gitWith(ctx, "refs/tags/"+strings.Join(lines, "^{commit}\nrefs/tags/")+"^{commit}\n", "cat-file", "--batch-check=%(objectname)")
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
	revs := make([]Rev, len(hashes))
	for i, hash := range hashes {
		revs[i] = Rev{cmp.Or(names[hash], hash[:shortHash]), hash}
	}
	return revs, err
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
	hashes, err := r.git(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(MaxRange), last, "^"+first, "--")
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

// Describe returns commits with their subjects and authors.
func (r Repo) Describe(ctx context.Context, revs ...Rev) ([]plan.Commit, error) {
	var hashes strings.Builder
	for _, rev := range revs {
		fmt.Fprintln(&hashes, rev.Hash)
	}
	lines, err := r.gitWith(ctx, hashes.String(), "log", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "--format=%H%x00%an%x00%s")
	byHash := map[string]plan.Commit{}
	for _, line := range lines {
		if f := strings.SplitN(line, "\x00", 3); len(f) == 3 {
			byHash[f[0]] = plan.Commit{Hash: f[0], Author: clip(f[1]), Subject: clip(f[2])}
		}
	}
	commits := make([]plan.Commit, len(revs))
	for i, rev := range revs {
		commits[i] = byHash[rev.Hash]
	}
	return commits, err
}

func clip(text string) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.*s", maxSubject, text), "\ufffd")
}

// Inside returns the lines of commits that to has and from lacks, where the two
// are neighbours in a range but more than one commit apart. Each line starts with
// the parent of its oldest commit. No step along a line brings in anything that
// from has already, so a change along one is a change between from and to.
func (r Repo) Inside(ctx context.Context, from, to string) ([][]Rev, error) {
	tips, err := r.git(ctx, "rev-parse", to+"^@") // its parents
	if err != nil {
		return nil, err
	}
	if len(tips) > 0 && tips[0] == from {
		tips = tips[1:]
	} else {
		tips = []string{to} // the range starts beside its first parents
	}
	var lines [][]Rev
	known := []string{from}
	for _, tip := range tips {
		more, err := r.lines(ctx, tip, known)
		if err != nil {
			return nil, err
		}
		lines, known = append(lines, more...), append(known, tip)
	}
	return lines, nil
}

// lines follows the first parents from tip back to what is known. A line ends
// before a merge that brings known commits in, as that of main into a branch does.
func (r Repo) lines(ctx context.Context, tip string, known []string) ([][]Rev, error) {
	chain, err := r.git(ctx, slices.Concat([]string{"rev-list", "--first-parent", "--parents", "--reverse", tip, "--not"}, known, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var lines [][]Rev
	stretches := [][]string{nil}
	for i, entry := range chain {
		hash, rest, _ := strings.Cut(entry, " ")
		parents := strings.Fields(rest)
		if i == 0 && len(parents) > 0 {
			stretches[0] = []string{parents[0]}
		}
		if mixed, err := r.mergesKnown(ctx, hash, parents, known); err != nil {
			return nil, err
		} else if mixed {
			stretches = append(stretches, nil)
			for j, other := range parents[1:] {
				more, err := r.lines(ctx, other, slices.Concat(known, parents[:j+1]))
				if err != nil {
					return nil, err
				}
				lines = append(lines, more...)
			}
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], hash)
	}
	for _, hashes := range stretches {
		if len(hashes) > 1 {
			line, err := r.named(ctx, hashes)
			if err != nil {
				return nil, err
			}
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// mergesKnown reports whether a commit merges in anything that is known.
func (r Repo) mergesKnown(ctx context.Context, hash string, parents, known []string) (bool, error) {
	if len(parents) < 2 {
		return false, nil
	}
	count := []string{"rev-list", "--count", hash, "--not", parents[0]}
	all, err := r.git(ctx, append(count, "--")...)
	if err != nil {
		return false, err
	}
	unknown, err := r.git(ctx, slices.Concat(count, known, []string{"--"})...)
	return !slices.Equal(all, unknown), err
}

// Apart counts the commits that only one of two commits has. It returns 0 if
// to is an ancestor of from, since to has then brought in nothing.
func (r Repo) Apart(ctx context.Context, from, to string) (int, error) {
	lines, err := r.git(ctx, "rev-list", "--count", "--left-right", from+"..."+to, "--")
	if err != nil {
		return 0, err
	}
	var lost, gained int
	if _, err := fmt.Sscan(lines[0], &lost, &gained); err != nil || gained == 0 {
		return 0, err
	}
	return lost + gained, nil
}
