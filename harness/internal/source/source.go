// Package source makes the releases that are generated: the commits of a git repository, its work tree, and the
// versions of a package. A Source lists them, and a Builder builds one when it is wanted.
//
// A user's work tree, index and refs are only read. Each build gets a folder of its own.
package source

import (
	"context"
	"sync"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
)

// A Source lists releases, oldest first. Each comes with the plan.Tree that its build starts from.
type Source interface {
	List(ctx context.Context) ([]Release, error)
}

// A Release is one that a source can build.
type Release struct {
	Name string
	plan.Origin
}

// held keeps cache entries open until the process ends, so that none is pruned between two builds.
var held sync.Map

// hold returns the folder of an entry in the user's cache, which fill makes if need be.
func hold(ctx context.Context, key cache.Key, fill func(dir string) error) (string, error) {
	dir, err := cache.DefaultDir()
	if err != nil {
		return "", err
	}
	store, err := cache.Open(dir)
	if err != nil {
		return "", err
	}
	entry, err := store.Get(ctx, key, fill)
	if err != nil {
		return "", err
	}
	held.Store(entry, nil)
	return entry.Dir, nil
}
