package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A link in a pushed folder travels as a link. But the path that a matrix file names is followed, and a commit
// that made it a link could so push any file of the host, and print it into the report.

// leaves reports whether following the links of path leads out of the folder top.
func leaves(top, path string) (bool, error) {
	top, err := filepath.EvalSymlinks(top)
	if err != nil {
		return false, err
	}
	path, err = filepath.EvalSymlinks(path)
	return !within(top, path), err
}

func within(top, path string) bool {
	name, err := filepath.Rel(top, path)
	return err == nil && filepath.IsLocal(name)
}

// CheckLinks refuses a host path that passes through a link which git tracks, and which leaves its repository or
// enters its .git. The user's own links are followed.
func CheckLinks(ctx context.Context, path string) error {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSymlink {
			continue
		}
		dir, name := filepath.Split(path)
		if tracked, _ := gitIn(ctx, dir, "--literal-pathspecs", "ls-files", "--", name); len(tracked) == 0 {
			continue
		}
		repo, err := Open(ctx, dir)
		if err != nil {
			return err
		}
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		annexed := within(filepath.Join(repo.gitDir, "annex", "objects"), target) // git-annex keeps data files so
		if !within(repo.Top, target) || within(repo.gitDir, target) && !annexed {
			return fmt.Errorf("%s is a link that git tracks, and it leads out of the checkout, to %s; "+
				"if you mean that file, give its own path", path, target)
		}
	}
	return nil
}
