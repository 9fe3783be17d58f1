package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An Item describes an entry, or what an interrupted build left of one.
type Item struct {
	Kind     Kind
	Label    string
	Bytes    int64
	LastUsed time.Time
	Whole    bool
	id, path string
}

// List describes all that the cache holds.
func (c *Cache) List() ([]Item, error) { return c.list(Kinds, true) }

func (c *Cache) list(kinds []Kind, thorough bool) ([]Item, error) {
	var items []Item
	for _, kind := range kinds {
		dirs, err := os.ReadDir(filepath.Join(c.dir, string(kind)))
		if err != nil {
			return nil, err
		}
		for _, d := range dirs {
			items = append(items, describe(kind, filepath.Join(c.dir, string(kind), d.Name()), thorough))
		}
	}
	return items, nil
}

func describe(kind Kind, path string, thorough bool) Item {
	item := Item{Kind: kind, Label: filepath.Base(path), path: path}
	rec, whole := readRecord(path, thorough)
	if info, err := os.Stat(filepath.Join(path, recordFile)); err == nil && whole &&
		!strings.HasSuffix(path, partialSuffix) {
		item.Label, item.id, item.LastUsed, item.Whole = rec.Label, rec.ID, info.ModTime(), true
	} else {
		rec.Sizes, _ = fileSizes(path) // a build may be changing it
	}
	for _, size := range rec.Sizes {
		item.Bytes += size
	}
	return item
}

// Drop deletes an item unless someone is building or using it, and reports
// whether it did.
func (c *Cache) Drop(item Item) (bool, error) {
	for _, role := range []string{"build", "use"} {
		l := c.lock(strings.TrimSuffix(item.path, partialSuffix), role)
		if free, err := l.TryLock(); !free {
			return false, err
		}
		defer l.Close()
	}
	return true, RemoveAll(item.path)
}

// Prune deletes all snapshots, whatever is unfinished or damaged, and all else that
// was last used at least age ago. It returns the items that were in use, and so stay.
func (c *Cache) Prune(age time.Duration) (freed int64, inUse []Item, err error) {
	items, err := c.List()
	for _, item := range items {
		if item.Whole && item.Kind != Snapshots && age > 0 && time.Since(item.LastUsed) < age {
			continue
		}
		dropped, dropErr := c.Drop(item)
		if err = errors.Join(err, dropErr); dropped {
			freed += item.Bytes
		} else {
			inUse = append(inUse, item)
		}
	}
	return freed, inUse, err
}

// Expire deletes the images that were built at least age ago, so that they get today's packages when next wanted.
func (c *Cache) Expire(age time.Duration) error {
	items, err := c.list([]Kind{Images}, false)
	for _, item := range items {
		if info, statErr := os.Stat(item.path); statErr == nil && time.Since(info.ModTime()) >= age {
			_, dropErr := c.Drop(item)
			err = errors.Join(err, dropErr)
		}
	}
	return err
}

// Fingerprint changes whenever an image is built or deleted.
func (c *Cache) Fingerprint() (string, error) {
	items, err := c.list([]Kind{Images}, false)
	sum := sha256.New()
	for _, item := range items {
		sum.Write([]byte(item.id))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

// Sweep deletes what killed builds have left behind, and what is over the limit.
func (c *Cache) Sweep() {
	for _, kind := range Kinds {
		dirs, _ := os.ReadDir(filepath.Join(c.dir, string(kind)))
		for _, d := range dirs {
			if strings.HasSuffix(d.Name(), partialSuffix) {
				_, _ = c.Drop(Item{path: filepath.Join(c.dir, string(kind), d.Name())}) // the next sweep tries again
			}
		}
	}
	c.Trim()
}
