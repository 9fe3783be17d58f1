package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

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
	list := []string{"rev-list", "--first-parent", "--parents", "--reverse", tip, "--not"}
	chain, err := r.git(ctx, slices.Concat(list, known, []string{"--"})...)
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
