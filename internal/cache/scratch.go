package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Scratch lends work an empty folder, on the file system of the entries. One key always gets the same path, so
// that a compiler that records it gives the same bytes again. Callers with one key take turns.
func (c *Cache) Scratch(ctx context.Context, k Key, work func(dir string) error) error {
	dir := c.path(k) + partialSuffix // which a sweep removes, should this process be killed
	return c.Explain(c.alone(ctx, k, "build", func() error {
		if err := errors.Join(vacate(dir), os.Mkdir(dir, 0o700)); err != nil {
			return err
		}
		return errors.Join(work(dir), vacate(dir))
	}))
}

// vacate frees a path. What cannot be removed, such as the files that a build in Docker leaves as root, is set aside.
func vacate(dir string) error {
	if RemoveAll(dir) == nil {
		return nil
	}
	return os.Rename(dir, dir+"-"+rand.Text()+partialSuffix)
}

// RemoveAll is os.RemoveAll that also removes read-only folders, which Go's and Bazel's builds leave.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(name, 0o700) // the removal reports what stays
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Memo returns the path of a small file that belongs to no entry, and whose loss costs only time.
func (c *Cache) Memo(k Key) string { return filepath.Join(c.dir, digestFolder, k.name()) }
