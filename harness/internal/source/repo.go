// Package source lists the commits of a git repository and builds them on
// demand. It only reads the user's repository: a build gets a checkout of its
// own, which borrows the objects.
package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
)

// A Repo is the path of a repository's git directory.
type Repo string

// scpLike is git's short form of an SSH address, such as git@host:app.git.
var scpLike = regexp.MustCompile(`^[\w.@-]+:`)

// IsURL reports whether git would take a location for that of a remote repository.
func IsURL(location string) bool {
	return strings.Contains(location, "://") || scpLike.MatchString(location)
}

// Redact removes the login from a URL.
func Redact(location string) string {
	if u, err := url.Parse(location); err == nil && u.User != nil {
		u.User = nil
		return u.String()
	}
	return location
}

// Open returns the repository that holds a folder. For a URL, it brings a copy
// in the user's cache up to date.
func Open(ctx context.Context, location string) (Repo, error) {
	if IsURL(location) {
		repo, err := fetch(ctx, location)
		if err != nil {
			return "", fmt.Errorf("cannot fetch %s: %s", Redact(location), strings.ReplaceAll(err.Error(), location, Redact(location)))
		}
		return repo, nil
	}
	lines, err := git(ctx, "", "-C", location, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", fmt.Errorf("cannot read a git repository at %s: %w", location, err)
	}
	return Repo(lines[0]), nil
}

// fetched holds the copies open until the process ends, so that none is pruned between two builds.
var fetched sync.Map

func fetch(ctx context.Context, remote string) (Repo, error) {
	dir, err := cache.DefaultDir()
	if err != nil {
		return "", err
	}
	store, err := cache.Open(dir)
	if err != nil {
		return "", err
	}
	// The entry starts empty, since the cache takes a change to what it recorded for damage.
	entry, err := store.Get(ctx, cache.Key{Kind: cache.Media, Label: "git " + Redact(remote)}, func(string) error { return nil })
	if err != nil {
		return "", err
	}
	fetched.Store(entry, nil)
	repo := Repo(entry.Path("repo.git"))
	return repo, repo.update(ctx, remote)
}

func (r Repo) update(ctx context.Context, remote string) error {
	lock := flock.New(string(r) + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := git(ctx, "", "init", "--quiet", "--bare", "--template=", string(r)); err != nil {
		return err
	}
	head, err := r.git(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	if err != nil {
		return err
	}
	commands := [][]string{
		{"fetch", "--quiet", "--prune", "--no-auto-gc", "--", remote, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"},
		{"config", "remote.origin.url", Redact(remote)},
	}
	if words := strings.Fields(strings.Join(head, " ")); len(words) > 1 && words[0] == "ref:" {
		commands = append(commands, []string{"symbolic-ref", "--", "HEAD", words[1]})
	}
	for _, args := range commands {
		if _, err := r.git(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (r Repo) git(ctx context.Context, args ...string) ([]string, error) {
	return r.gitWith(ctx, "", args...)
}

func (r Repo) gitWith(ctx context.Context, stdin string, args ...string) ([]string, error) {
	return git(ctx, stdin, append([]string{"--git-dir=" + string(r)}, args...)...)
}

// git returns the lines that a git command prints.
func git(ctx context.Context, stdin string, args ...string) ([]string, error) {
	var stdout strings.Builder
	stderr := process.NewTail(1024)
	cmd := exec.Command("git", append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environment(), strings.NewReader(stdin), &stdout, stderr
	switch err := process.Run(ctx, cmd); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the program git is not installed")
	case err != nil && ctx.Err() == nil && stderr.String() != "":
		return nil, errors.New("git says: " + strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	case err != nil || stdout.Len() == 0:
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(stdout.String(), "\n"), "\n"), nil
}

// environment is ours, less what would turn git to the user's work tree, as it
// is set within a hook. Children cannot read the terminal, so nothing may prompt.
func environment() []string {
	local := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"}
	return append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(local, name)
	}), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=force")
}

// checkOut writes a commit's files into a new repository at dir. "git clone
// --shared" would do, but it copies a shallow clone and then lacks its detached commits.
func (r Repo) checkOut(ctx context.Context, hash, dir string) error {
	facts, err := r.git(ctx, "rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
	if err != nil {
		return err
	}
	tags, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags") // for "git describe"
	if err != nil {
		return err
	}
	if _, err := git(ctx, "", "init", "--quiet", "--template=", "--object-format="+facts[0], dir); err != nil {
		return err
	}
	files := map[string]string{"objects/info/alternates": facts[1] + "\n", "packed-refs": strings.Join(append(tags, ""), "\n")}
	if cut, err := os.ReadFile(facts[2]); err == nil {
		files["shallow"] = string(cut)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, ".git", name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	// Submodules may be named relative to the origin.
	if origin, _ := r.git(ctx, "config", "remote.origin.url"); len(origin) > 0 {
		if _, err := git(ctx, "", "-C", dir, "config", "remote.origin.url", origin[0]); err != nil {
			return err
		}
	}
	_, err = git(ctx, "", "-C", dir, "checkout", "--quiet", "--detach", hash)
	return err
}
