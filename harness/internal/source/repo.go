package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/secret"
)

// A Repo is a git repository on this host.
type Repo struct {
	// Top is the top folder of its work tree, or "" if it has none.
	Top    string
	gitDir string
	remote string // the URL that it is a copy of, login included, or ""
}

// scpLike is git's short form of an SSH address, such as git@host:app.git.
var scpLike = regexp.MustCompile(`^[\w.@-]+:`)

// IsURL reports whether git would take a location for that of a remote repository.
func IsURL(location string) bool {
	return strings.Contains(location, "://") || scpLike.MatchString(location)
}

// Open returns the repository that holds a folder. For a URL, it brings a copy in the user's cache up to date.
func Open(ctx context.Context, location string) (Repo, error) {
	if IsURL(location) {
		repo, err := fetch(ctx, location)
		if err != nil {
			return Repo{}, fmt.Errorf("cannot fetch %s: %w", secret.URL(location), err)
		}
		return repo, nil
	}
	facts, err := gitIn(ctx, location, "rev-parse", "--absolute-git-dir", "--is-inside-work-tree")
	if err != nil {
		return Repo{}, fmt.Errorf("cannot read a git repository at %s: %w", location, err)
	}
	repo := Repo{gitDir: facts[0]}
	if facts[1] == "true" {
		top, err := gitIn(ctx, location, "rev-parse", "--show-toplevel")
		if err != nil {
			return Repo{}, err
		}
		repo.Top = top[0]
	}
	return repo, nil
}

// create makes an empty repository. It spells out what Git 3.0 changes the defaults of: the hash must be that of
// the objects to come, and a checkout's refs are written as files.
func create(ctx context.Context, dir, objectFormat string, flags ...string) error {
	args := append([]string{"init", "--quiet", "--template=", "--object-format=" + objectFormat}, flags...)
	_, err := gitCall{env: []string{"GIT_DEFAULT_REF_FORMAT=files"}}.run(ctx, append(args, dir)...)
	return err
}

func fetch(ctx context.Context, remote string) (Repo, error) {
	// Whatever repository the working directory lies in has no say in this.
	refs, err := gitCall{remote: remote, env: []string{"GIT_DIR=" + os.DevNull}}.run(ctx,
		"ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*", "refs/tags/*")
	if err != nil {
		return Repo{}, err
	}
	if len(refs) == 0 {
		return Repo{}, errors.New("the repository has no commits")
	}
	format := "sha1"
	if hash, _, _ := strings.Cut(refs[len(refs)-1], "\t"); len(hash) == 2*sha256.Size {
		format = "sha256"
	}
	// The entry starts empty, since the cache takes a change to what it recorded for damage.
	key := cache.Key{Kind: cache.Media, Label: "git " + secret.URL(remote), Inputs: []string{format}}
	dir, err := hold(ctx, key, func(string) error { return nil })
	if err != nil {
		return Repo{}, err
	}
	repo := Repo{gitDir: filepath.Join(dir, "repo.git"), remote: remote}
	lock := flock.New(repo.gitDir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Repo{}, err
	}
	defer lock.Close()
	if err := create(ctx, repo.gitDir, format, "--bare"); err != nil {
		return Repo{}, err
	}
	_, err = repo.git(ctx, "fetch", "--quiet", "--prune", "--update-shallow", "--no-write-fetch-head", "origin",
		"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	if head := strings.Fields(refs[0]); err == nil && head[0] == "ref:" {
		_, err = repo.git(ctx, "symbolic-ref", "--", "HEAD", head[1])
	}
	return repo, err
}

// Has reports whether a commit holds a path, which is relative to the top of the repository.
func (r Repo) Has(ctx context.Context, hash, path string) bool {
	_, err := r.git(ctx, "rev-parse", "--verify", "--quiet", hash+":"+strings.TrimPrefix(filepath.Clean("/"+path), "/"))
	return err == nil
}

// Ignores reports whether git ignores a path of the work tree.
func (r Repo) Ignores(ctx context.Context, path string) bool {
	_, err := gitIn(ctx, r.Top, "check-ignore", "--quiet", "--", "./"+path)
	return err == nil
}

// Read returns the text that a file of the work tree had in a commit, under whatever name, or "" if it had none.
// Without a hash it returns today's text, if git tracks the file.
func (r Repo) Read(ctx context.Context, hash, file string) string {
	file, _ = filepath.EvalSymlinks(file)
	name, err := filepath.Rel(r.Top, file)
	if err != nil || !within(r.Top, file) {
		return ""
	}
	if hash == "" {
		if tracked, _ := gitIn(ctx, r.Top, "--literal-pathspecs", "ls-files", "--", name); len(tracked) == 0 {
			return ""
		}
		text, _ := os.ReadFile(file)
		return string(text)
	}
	if !r.Has(ctx, hash, name) {
		renames, _ := gitIn(ctx, r.Top, "diff-index", "-z", "--name-status", "--find-renames", "--diff-filter=R", hash)
		for rename := range slices.Chunk(renames, 3) { // its status, the old name and the new
			if rename[len(rename)-1] == name {
				name = rename[1]
				break
			}
		}
	}
	lines, _ := r.git(ctx, "cat-file", "blob", hash+":"+name)
	return strings.Join(lines, "\n")
}
