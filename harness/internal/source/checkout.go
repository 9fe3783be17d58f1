package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// whole overrides each setting with which git leaves a file out, or leaves an LFS pointer in its place.
var whole = []string{
	"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "submodule.recurse=false",
	"filter.lfs.process=git-lfs filter-process", "filter.lfs.required=true",
	"lfs.fetchinclude=", "lfs.fetchexclude=", "lfs.skipdownloaderrors=false",
}

// CheckOut makes dir a repository of its own that holds all of a commit's files, or returns why it cannot.
//
// The files are written by r itself, into dir's index. Only r has the filters, the LFS store and the remote of a
// partial clone that it takes to get them.
func (r Repo) CheckOut(ctx context.Context, c plan.Origin, dir string) error {
	if err := r.lend(ctx, c.Hash, dir); err != nil {
		return err
	}
	call := gitCall{config: whole,
		env: []string{"GIT_INDEX_FILE=" + filepath.Join(dir, ".git", "index"), "GIT_LFS_SKIP_SMUDGE=0"}}
	if _, err := r.gitWith(ctx, call, "-C", dir, "--work-tree=.", "read-tree", "--reset", "-u", c.Hash); err != nil {
		return err
	}
	if err := checkWhole(ctx, dir); err != nil {
		return err
	}
	return r.checkOutSubmodules(ctx, dir)
}

// lend makes a repository at dir that borrows r's objects, and has its tags for "git describe".
// "git clone --shared" would do, but it copies a shallow clone and then lacks its detached commits.
func (r Repo) lend(ctx context.Context, head, dir string) error {
	facts, err := r.git(ctx, "rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
	if err != nil {
		return err
	}
	tags, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	if err := create(ctx, dir, facts[0]); err != nil {
		return err
	}
	files := map[string]string{
		"HEAD": head + "\n", "objects/info/alternates": facts[1] + "\n",
		"packed-refs": strings.Join(append(tags, ""), "\n"),
	}
	if cut, err := os.ReadFile(facts[2]); err == nil {
		files["shallow"] = string(cut)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, ".git", name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	origin, _ := r.git(ctx, "config", "remote.origin.url") // it fails if there is none
	for name, value := range map[string]string{
		"remote.origin.url":  cmp.Or(append(origin, r.Top, r.gitDir)...), // submodules may be named relative to it
		"filter.lfs.process": "git-lfs filter-process",                   // or LFS files would look edited
	} {
		if _, err := gitIn(ctx, dir, "config", name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkWhole looks at the files themselves, since git can end well without having written them.
func checkWhole(ctx context.Context, dir string) error {
	const largestPointer = 1024 // by the LFS specification
	missing, err := gitIn(ctx, dir, "ls-files", "-z", "--deleted")
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return fmt.Errorf("git could not get %s; if this is a partial clone, its remote must be within reach",
			missing[0])
	}
	large, err := gitIn(ctx, dir, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	for _, name := range large {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestPointer {
			continue
		}
		if text, _ := os.ReadFile(path); bytes.HasPrefix(text, []byte("version https://git-lfs")) {
			return fmt.Errorf("git could not get the content of %s from Git LFS", name)
		}
	}
	return err
}

// checkOutSubmodules fills those submodules of the checkout at dir that the user has filled in r.
func (r Repo) checkOutSubmodules(ctx context.Context, dir string) error {
	if _, err := os.Lstat(filepath.Join(dir, ".gitmodules")); r.Top == "" || os.IsNotExist(err) {
		return nil
	}
	entries, err := gitIn(ctx, dir, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		facts, name, _ := strings.Cut(entry, "\t")
		hash, isSubmodule := strings.CutPrefix(strings.TrimSuffix(facts, " 0"), "160000 ")
		if !isSubmodule || !isRepo(filepath.Join(r.Top, name)) {
			continue
		}
		sub, err := Open(ctx, filepath.Join(r.Top, name))
		if err != nil {
			return err
		}
		if _, err = sub.Resolve(ctx, hash); err == nil {
			err = sub.CheckOut(ctx, plan.Origin{Hash: hash}, filepath.Join(dir, name))
		} else { // the user's copy has not fetched that commit
			_, err = gitIn(ctx, dir, "--literal-pathspecs", "submodule", "update", "--init", "--recursive", "--", name)
		}
		if err != nil {
			return fmt.Errorf("submodule %s: %w", name, err)
		}
	}
	return nil
}

func isRepo(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
