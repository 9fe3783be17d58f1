package source

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
)

// A Builder builds each commit once, and can work ahead. It is safe for
// concurrent use, and must be closed.
type Builder struct {
	Cache   *cache.Cache
	Refresh bool // build again what is in the cache
	// Progress is told what is being done for a release, and "" when nothing is.
	Progress func(release, stage string)

	mu      sync.Mutex
	jobs    map[string]*job // by the digest of their keys
	queue   []plan.Release  // to build ahead, the likeliest first
	ahead   int             // running jobs that nobody has asked for
	running sync.WaitGroup
}

type job struct {
	cancel func()
	ahead  bool
	done   chan struct{}
	build  Build
	err    error
}

func id(r plan.Release) string { return plan.Digest(key(*r.Commit).Inputs) }

// Get returns the build of a release's commit. An error is the host's, or an interrupt.
func (b *Builder) Get(ctx context.Context, r plan.Release) (Build, error) {
	if r.Commit.Source == nil {
		return Build{}, fmt.Errorf("release %q: %w", r.Name, ErrNotBuilt)
	}
	b.mu.Lock()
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
		build.Files[i].Guest = r.Commit.Source.Outputs[i].Guest
	}
	return build, nil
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
		if b.Refresh && r.Commit.Source.GitDir != "" {
			j.err = b.Cache.Remove(ctx, key(*r.Commit))
		}
		if j.err == nil {
			j.build, j.err = get(ctx, b.Cache, *r.Commit, func(stage string) { b.Progress(r.Name, stage) })
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.jobs[id(r)] != j && j.build.entry != nil { // it was given up
			j.build.entry.Close()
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
		if j.build.entry != nil {
			j.build.entry.Close()
		}
	}
	b.jobs = nil
}
