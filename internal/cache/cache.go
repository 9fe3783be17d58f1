// Package cache keeps media, images, builds and snapshots between runs.
//
// An entry is a folder that appears whole, by a rename, or not at all. Two file
// locks guard it across processes: its builder holds NAME.build, and everyone
// who reads it shares NAME.use. Lock files are never deleted, since a process
// may be about to lock one.
package cache

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/slowsince/slowsince/internal/fileio"
)

// A Kind is one kind of entry.
type Kind string

// The kinds, from the dearest to make again to the cheapest.
const (
	Media     Kind = "downloads"
	Images    Kind = "images"
	Builds    Kind = "builds"
	Snapshots Kind = "snapshots"
)

// Kinds lists them in that order.
var Kinds = []Kind{Media, Images, Builds, Snapshots}

const (
	lockPoll      = 50 * time.Millisecond
	partialSuffix = ".partial"
)

// A Key names an entry. Inputs must hold everything that shapes its content.
type Key struct {
	Kind   Kind
	Label  string // for people; shown by "images list"
	Inputs []string

	// Rebuild makes Get replace an entry unless this Cache built it, so that
	// callers who share an entry do not wait for each other to give it up.
	Rebuild bool
	// Waiting, if set, is called when Get has to wait for another caller.
	Waiting func()
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

func (k Key) name() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", k.Label, k.Inputs))
	return fmt.Sprintf("%.48s-%x", unsafeInName.ReplaceAllString(k.Label, "-"), sum[:10])
}

// A Cache is a folder of entries.
type Cache struct {
	dir   string
	limit int64    // bytes, for the kinds that are bounded
	built sync.Map // the paths of the entries that it has built
}

// DefaultDir is $SLOWSINCE_CACHE, or slowsince in the user's cache directory.
func DefaultDir() (string, error) {
	if dir := os.Getenv("SLOWSINCE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place for the cache (%w): set SLOWSINCE_CACHE", err)
	}
	return filepath.Join(dir, "slowsince"), nil
}

// Open opens the cache in dir, making it if need be. Images hold SSH keys, so
// the kinds are closed to other users.
func Open(dir string) (*Cache, error) {
	for _, sub := range append([]Kind{"locks", digestFolder}, Kinds...) {
		if err := os.MkdirAll(filepath.Join(dir, string(sub)), 0o700); err != nil {
			return nil, fmt.Errorf("cannot use the cache (SLOWSINCE_CACHE moves it): %w", err)
		}
	}
	limit, err := sizeLimit()
	if err != nil {
		return nil, err
	}
	return &Cache{dir: dir, limit: limit}, nil
}

// Dir returns the cache's folder.
func (c *Cache) Dir() string { return c.dir }

func (c *Cache) path(k Key) string { return filepath.Join(c.dir, string(k.Kind), k.name()) }

func (c *Cache) lock(path, role string) *flock.Flock {
	return flock.New(filepath.Join(c.dir, "locks", filepath.Base(path)+"."+role))
}

// Find returns the entry for k, or nil if there is no whole one.
func (c *Cache) Find(ctx context.Context, k Key) (*Entry, error) {
	path := c.path(k)
	use := c.lock(path, "use")
	if _, err := use.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, c.Explain(err)
	}
	rec, whole := readRecord(path, true)
	if !whole {
		return nil, use.Unlock()
	}
	now := time.Now()
	_ = os.Chtimes(filepath.Join(path, recordFile), now, now) // only pruning by age reads it
	return &Entry{Dir: path, ID: rec.ID, use: use}, nil
}

// Get returns the entry for k. If there is none, build fills an empty folder
// that then becomes it. Of several callers one builds and the others wait.
func (c *Cache) Get(ctx context.Context, k Key, build func(dir string) error) (*Entry, error) {
	if !k.Rebuild { // readers of a whole entry need not wait for each other
		if e, err := c.Find(ctx, k); e != nil || err != nil {
			return e, err
		}
	}
	path := c.path(k)
	building := c.lock(path, "build")
	if err := acquire(ctx, building, k.Waiting); err != nil {
		return nil, c.Explain(err)
	}
	defer building.Close()
	if _, fresh := c.built.Load(path); k.Rebuild && !fresh {
		if err := c.removeUnused(ctx, k); err != nil {
			return nil, err
		}
	}
	if e, err := c.Find(ctx, k); e != nil || err != nil {
		return e, err
	}
	if err := fill(path, k.Label, build); err != nil {
		return nil, c.Explain(err)
	}
	c.built.Store(path, true)
	e, err := c.Find(ctx, k)
	if e == nil && err == nil {
		err = fmt.Errorf("%s vanished from the cache as it was built", k.Label)
	}
	if slices.Contains(bounded, k.Kind) {
		c.Trim()
	}
	return e, err
}

func fill(path, label string, build func(dir string) error) error {
	partial := path + partialSuffix
	defer os.RemoveAll(partial)
	if err := errors.Join(os.RemoveAll(partial), os.RemoveAll(path), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	if err := build(partial); err != nil {
		return err
	}
	sizes, err := fileSizes(partial)
	if err != nil {
		return err
	}
	if err := fileio.WriteJSON(filepath.Join(partial, recordFile), record{label, rand.Text(), sizes}); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// Remove deletes the entry for k, once nobody uses it.
func (c *Cache) Remove(ctx context.Context, k Key) error {
	return c.alone(ctx, k, "build", func() error { return c.removeUnused(ctx, k) })
}

func (c *Cache) removeUnused(ctx context.Context, k Key) error {
	return c.alone(ctx, k, "use", func() error { return os.RemoveAll(c.path(k)) })
}

// alone does work while it holds one of an entry's two locks.
func (c *Cache) alone(ctx context.Context, k Key, role string, work func() error) error {
	lock := c.lock(c.path(k), role)
	if err := acquire(ctx, lock, k.Waiting); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// acquire takes a lock for one holder alone, and calls waiting if it is not free.
func acquire(ctx context.Context, l *flock.Flock, waiting func()) error {
	if free, err := l.TryLock(); free || err != nil {
		return err
	}
	if waiting != nil {
		waiting()
	}
	_, err := l.TryLockContext(ctx, lockPoll)
	return err
}

// Explain adds advice to an error that comes from a full disk.
func (c *Cache) Explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds %s is full; free some room, "+
			"run \"slowsince images prune\" or set SLOWSINCE_CACHE: %w", c.dir, err)
	}
	return err
}
