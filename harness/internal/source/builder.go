package source

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
)

// A Builder builds each release once, and can work ahead. It is safe for concurrent use, and must be closed.
type Builder struct {
	Cache   *cache.Cache
	Refresh bool           // build again what is in the cache
	Listed  []plan.Release // those of the plan, oldest first
	// Progress is told what is being done for a release, and "" when nothing is.
	Progress func(release, stage string)
	Warn     func(text string)

	mu      sync.Mutex
	jobs    map[string]*job    // by id
	ledgers map[string]*ledger // by recipe
	queue   []plan.Release     // to build ahead, the likeliest first
	ahead   int                // running jobs that nobody has asked for
	running sync.WaitGroup
}

type job struct {
	cancel func()
	ahead  bool
	done   chan struct{}
	build  Build
	err    error
}

// id is the same for releases that share a build.
func id(r plan.Release) string { return recipe(r.Origin.Source) + " " + r.Origin.ID() }

// Get returns the build of a generated release. An error is the host's, or an interrupt.
func (b *Builder) Get(ctx context.Context, r plan.Release) (Build, error) {
	if r.Origin.Source == nil {
		return Build{}, fmt.Errorf("release %q: %w", r.Name, ErrNotBuilt)
	}
	b.mu.Lock()
	if ctx.Err() != nil { // a job that Close has ended must start no other
		b.mu.Unlock()
		return Build{}, context.Cause(ctx)
	}
	j := b.jobs[id(r)]
	if j == nil {
		j = b.start(r)
	}
	b.settle(j)
	b.mu.Unlock()
	select {
	case <-j.done:
	case <-ctx.Done():
		return Build{}, context.Cause(ctx)
	}
	if j.err != nil {
		return Build{}, fmt.Errorf("release %q: %w", r.Name, j.err)
	}
	// Two releases may share a build, and push it to different places.
	build := j.build
	build.Files = slices.Clone(build.Files)
	for i := range build.Files {
		build.Files[i].Guest = r.Origin.Source.Outputs[i].Guest
	}
	return build, nil
}

// Recall makes Get give the very builds that a run measured, by the digests that it recorded for its releases.
// Unless the cache still has them all it gives none, since one that is built today need not fit the others.
func (b *Builder) Recall(ctx context.Context, releases []plan.Release, digests map[string]string) error {
	found := map[string]*job{}
	for _, r := range releases {
		b.mu.Lock()
		known := r.Origin.Source == nil || b.jobs[id(r)] != nil || found[id(r)] != nil
		b.mu.Unlock()
		if known {
			continue
		}
		build, err := find(ctx, b.Cache, r.Origin, digests[r.Name])
		if build.entry == nil {
			for _, j := range found {
				j.build.close()
			}
			return err
		}
		j := &job{cancel: func() {}, done: make(chan struct{}), build: build}
		close(j.done)
		found[id(r)] = j
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.Copy(found, b.jobs)
	b.jobs = found
	return nil
}

// Ahead names the releases that are likely to be asked for next. They are built
// on the spare cores, and earlier guesses that are not among them are given up.
func (b *Builder) Ahead(releases []plan.Release) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = slices.Clone(releases)
	for key, j := range b.jobs {
		if j.ahead && !slices.ContainsFunc(releases, func(r plan.Release) bool { return id(r) == key }) {
			j.cancel()
			j.ahead, b.ahead = false, b.ahead-1
			delete(b.jobs, key)
		}
	}
	b.fill()
}

// fill starts guesses: a search has two, and leaves one core to the guest.
func (b *Builder) fill() {
	for ; len(b.queue) > 0 && b.ahead < min(runtime.GOMAXPROCS(0)-1, 2); b.queue = b.queue[1:] {
		if r := b.queue[0]; b.jobs[id(r)] == nil {
			b.start(r).ahead = true
			b.ahead++
		}
	}
}

// settle notes that a job is no longer a running guess.
func (b *Builder) settle(j *job) {
	if j.ahead {
		j.ahead, b.ahead = false, b.ahead-1
		b.fill()
	}
}

func (b *Builder) start(r plan.Release) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{cancel: cancel, done: make(chan struct{})}
	if b.jobs == nil {
		b.jobs = map[string]*job{}
	}
	b.jobs[id(r)] = j
	b.running.Go(func() {
		defer cancel()
		j.build, j.err = b.obtain(ctx, r)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.jobs[id(r)] != j { // it was given up
			j.build.close()
		}
		b.settle(j)
		close(j.done)
	})
	return j
}

// Close ends the running builds, and lets the cache prune the finished ones.
func (b *Builder) Close() {
	b.mu.Lock()
	b.queue = nil
	for _, j := range b.jobs {
		j.cancel()
	}
	b.mu.Unlock()
	b.running.Wait()
	for _, j := range b.jobs {
		j.build.close()
	}
	b.jobs = nil
}
