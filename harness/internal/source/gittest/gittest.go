// Package gittest makes git repositories for tests and benchmarks.
package gittest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A History is a repository that is yet to be written. Its commits are numbered from 1.
type History struct {
	stream strings.Builder // for git fast-import
	count  int
}

// Commit adds a commit that writes some executable files over those of its first parent.
func (h *History) Commit(subject string, files map[string]string, parents ...int) int {
	h.count++
	fmt.Fprintf(&h.stream, "reset refs/heads/main\ncommit refs/heads/main\nmark :%d\n", h.count)
	fmt.Fprintf(&h.stream, "committer Ada Lovelace <ada@example.org> %d +0000\ndata %d\n%s\n",
		1_600_000_000+h.count, len(subject), subject)
	for i, parent := range parents {
		fmt.Fprintf(&h.stream, "%s :%d\n", map[bool]string{true: "from", false: "merge"}[i == 0], parent)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&h.stream, "M 755 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	return h.count
}

// Next adds a commit on top of the last.
func (h *History) Next(subject string, files map[string]string) int {
	if h.count == 0 {
		return h.Commit(subject, files)
	}
	return h.Commit(subject, files, h.count)
}

// Tag names a commit.
func (h *History) Tag(name string, commit int) {
	fmt.Fprintf(&h.stream, "reset refs/tags/%s\nfrom :%d\n\n", name, commit)
}

// Write makes the repository at dir, with the last commit checked out as main.
func (h *History) Write(dir string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main", dir},
		{"-C", dir, "fast-import", "--quiet"},
		{"-C", dir, "reset", "--quiet", "--hard"},
	} {
		cmd := exec.Command("git", args...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(h.stream.String()), os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("git %s: %w", args, err)
		}
	}
	return nil
}
