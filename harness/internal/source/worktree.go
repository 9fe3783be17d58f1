package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
)

// WorkTreeRef stands for the work tree where a ref is expected.
const WorkTreeRef = "WORKTREE"

// A WorkTree is the source of one release: a repository's tracked and unignored files as they are now.
type WorkTree struct{ Repo Repo }

// List copies what differs from HEAD into the cache, so that the user can go on editing while a run lasts.
// A work tree without edits is simply HEAD.
func (w WorkTree) List(ctx context.Context) ([]Release, error) {
	if w.Repo.Top == "" {
		return nil, errors.New(WorkTreeRef + ` needs a repository with a work tree, so "repo" must be the path of one`)
	}
	s, err := takeSnapshot(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	if len(s.Edits) == 0 {
		return w.Repo.releases(ctx, Rev{WorkTreeRef, s.Head})
	}
	origin := plan.Origin{Edits: plan.Digest(s), Tree: s,
		Subject: fmt.Sprintf("%.*s and its uncommitted edits", shortHash, s.Head)}
	return []Release{{WorkTreeRef, origin}}, nil
}

// Edited counts the tracked files of the work tree that differ from a commit, if that commit is HEAD.
func (r Repo) Edited(ctx context.Context, hash string) int {
	if r.Top == "" {
		return 0
	}
	if head, _ := r.Resolve(ctx, "HEAD"); head != hash {
		return 0
	}
	changed, _ := r.status(ctx, "no") // the count is only for a remark
	return len(changed)
}

// status returns an entry such as " M name" or "?? name" for each file that differs from HEAD.
func (r Repo) status(ctx context.Context, untracked string) ([]string, error) {
	return gitIn(ctx, r.Top, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none",
		"--untracked-files="+untracked)
}

// A snapshot is a work tree at one moment. Its JSON identifies its content.
type snapshot struct {
	Head  string
	Edits []edit
	repo  Repo
	dir   string // holds the content of the edited files, each under its digest
}

// An edit is a path that differs from HEAD. With none of SHA256, Link and Nested, it is gone.
type edit struct {
	Name       string
	Tracked    bool
	SHA256     string
	Executable bool
	Link       string
	Nested     *snapshot // a submodule, or another repository
	modified   time.Time
}

func takeSnapshot(ctx context.Context, repo Repo) (*snapshot, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	s := &snapshot{Head: head, repo: repo}
	if s.Edits, err = repo.edits(ctx); err != nil || len(s.Edits) == 0 {
		return s, err
	}
	for i := range s.Edits {
		if err := s.Edits[i].read(ctx, repo.Top); err != nil {
			return nil, err
		}
	}
	key := cache.Key{Kind: cache.Builds, Label: "the edits of a work tree", Inputs: []string{plan.Digest(s)}}
	s.dir, err = hold(ctx, key, func(dir string) error {
		for _, e := range s.Edits {
			if e.SHA256 == "" {
				continue
			}
			if err := copyFile(filepath.Join(dir, e.SHA256), 0o600, filepath.Join(repo.Top, e.Name),
				e.SHA256); err != nil {
				return err
			}
		}
		return nil
	})
	return s, err
}

// edits names the paths that may differ from HEAD, in order.
func (r Repo) edits(ctx context.Context) ([]edit, error) {
	changed, err := r.status(ctx, "all")
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, entry := range changed {
		e := edit{Name: strings.TrimSuffix(entry[3:], "/"), Tracked: entry[0] != '?'}
		if e.Tracked || !isOurs(r.Top, e.Name) {
			edits = append(edits, e)
		}
	}
	// Git does not look at the files that are marked assume-unchanged (a small letter) or skip-worktree (S).
	// Those that a sparse checkout lacks are not gone.
	marked, err := gitIn(ctx, r.Top, "ls-files", "-z", "-v")
	for _, entry := range marked {
		if mark, name := rune(entry[0]), entry[2:]; unicode.IsLower(mark) || mark == 'S' {
			if _, err := os.Lstat(filepath.Join(r.Top, name)); err == nil || unicode.ToUpper(mark) != 'S' {
				edits = append(edits, edit{Name: name, Tracked: true})
			}
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(edits, func(a, b edit) bool { return a.Name == b.Name }), err
}

// isOurs reports whether a file lies in a run folder or in the cache, which are no edits of the user's.
func isOurs(top, name string) bool {
	if dir, err := cache.DefaultDir(); err == nil && within(dir, filepath.Join(top, name)) {
		return true
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		_, noManifest := os.Lstat(filepath.Join(top, dir, store.ManifestFile))
		if _, noRecords := os.Lstat(filepath.Join(top, dir, store.RecordsFile)); noManifest == nil && noRecords == nil {
			return true
		}
	}
	return false
}

// read fills in what the path is now.
func (e *edit) read(ctx context.Context, top string) error {
	path := filepath.Join(top, e.Name)
	parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil
	case parent != filepath.Dir(path): // a link has replaced its folder
		return nil
	case err != nil:
	case info.Mode().IsRegular():
		var f plan.File
		f, err = hostfile.Describe(path)
		e.SHA256, e.Executable, e.modified = f.SHA256, f.Mode&0o100 != 0, info.ModTime()
	case info.Mode().Type() == fs.ModeSymlink:
		e.Link, err = os.Readlink(path)
	case isRepo(path):
		var nested Repo
		if nested, err = Open(ctx, path); err == nil {
			e.Nested, err = takeSnapshot(ctx, nested)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read %s in the work tree: %w", e.Name, err)
	}
	return nil
}

// CheckOut makes the edits again in a checkout of the commit that they were made on.
func (s *snapshot) CheckOut(ctx context.Context, _ plan.Origin, dir string) error {
	if err := s.repo.CheckOut(ctx, plan.Origin{Hash: s.Head}, dir); err != nil {
		return err
	}
	// A path sorts before those below it. So a link that has become a folder is gone before anything is put there.
	for _, e := range s.Edits {
		if err := os.RemoveAll(filepath.Join(dir, e.Name)); err != nil {
			return err
		}
	}
	// With the index to match, "git ls-files" lists what is there and "git submodule update" undoes nothing.
	var removed, added strings.Builder
	for _, e := range s.Edits {
		if e.Tracked {
			removed.WriteString(e.Name + "\x00")
		}
		if e.SHA256 == "" && e.Link == "" && e.Nested == nil {
			continue
		}
		if err := s.write(ctx, e, filepath.Join(dir, e.Name)); err != nil {
			return err
		}
		if e.Tracked {
			added.WriteString(e.Name + "\x00")
		}
	}
	for _, step := range [][2]string{{"--force-remove", removed.String()}, {"--add", added.String()}} {
		if _, err := (gitCall{stdin: step[1]}).run(ctx, "-C", dir, "update-index", step[0], "-z",
			"--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (s *snapshot) write(ctx context.Context, e edit, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	switch {
	case e.Nested != nil:
		return e.Nested.CheckOut(ctx, plan.Origin{}, path)
	case e.Link != "":
		return os.Symlink(e.Link, path)
	}
	mode := fs.FileMode(0o666)
	if e.Executable {
		mode = 0o777
	}
	if err := copyFile(path, mode, filepath.Join(s.dir, e.SHA256), e.SHA256); err != nil || e.Tracked {
		return err
	}
	// It may be what an earlier build left, which make must still find older than the sources.
	return os.Chtimes(path, e.modified, e.modified)
}

// copyFile fails if the content is no longer that of the digest.
func copyFile(to string, mode fs.FileMode, from, sha256 string) error {
	return fileio.Write(to, os.O_TRUNC, mode, func(w io.Writer) error {
		return hostfile.Copy(w, plan.File{Host: from, SHA256: sha256})
	})
}
