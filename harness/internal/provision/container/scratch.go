package container

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A scratch is the folder that takes one container's writes. It lies on the cache's disk, so that
// fsync costs what it costs, and is locked while it is in use.
type scratch struct {
	dir  string
	lock *flock.Flock
}

func (h *Host) scratchRoot() string { return filepath.Join(h.cache.Dir(), "containers") }

func lockFolder(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func (h *Host) newScratch() (*scratch, error) {
	if err := os.MkdirAll(h.scratchRoot(), 0o700); err != nil {
		return nil, err
	}
	making := lockFolder(h.scratchRoot()) // or a sweep could take the folder before it is locked
	if err := making.RLock(); err != nil {
		return nil, err
	}
	defer making.Close()
	s := &scratch{dir: filepath.Join(h.scratchRoot(), rand.Text())}
	s.lock = lockFolder(s.dir)
	err := errors.Join(h.ids.mkdir(s.dir), s.lock.Lock(),
		h.ids.mkdir(filepath.Join(s.dir, "upper")), h.ids.mkdir(filepath.Join(s.dir, "work")))
	if err != nil {
		h.discard(s)
		return nil, h.cache.Explain(err)
	}
	return s, nil
}

// discard removes a scratch. What cannot be removed is left for the next sweep.
func (h *Host) discard(s *scratch) {
	defer s.lock.Close()
	if os.RemoveAll(s.dir) != nil { // some of it belongs to the container's other users
		_ = h.ids.run(context.Background(), task{script: "exec rm -rf upper work", dir: s.dir})
		_ = os.RemoveAll(s.dir)
	}
}

// sweep removes what killed runs have left behind.
func (h *Host) sweep() {
	listing := lockFolder(h.scratchRoot())
	if listing.Lock() != nil {
		return // there has never been a container
	}
	folders, _ := os.ReadDir(h.scratchRoot())
	listing.Close()
	for _, folder := range folders {
		s := &scratch{dir: filepath.Join(h.scratchRoot(), folder.Name())}
		s.lock = lockFolder(s.dir)
		if free, _ := s.lock.TryLock(); free {
			h.discard(s)
		}
	}
}
