// Package slot limits how many jobs work at once, and lets a job that only waits
// for another give its place up meanwhile.
package slot

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// mostWaiting bounds the jobs that have started and wait, each of which may poll a lock.
const mostWaiting = 64

type key struct{}

// Each calls job for the items in order, with up to limit of them working at
// once. The first error ends the others.
func Each[T any](ctx context.Context, limit int, items []T, job func(context.Context, T) error) error {
	slots := make(chan struct{}, limit)
	group, ctx := errgroup.WithContext(context.WithValue(ctx, key{}, slots))
	group.SetLimit(limit + mostWaiting)
	for _, item := range items {
		started := make(chan struct{})
		group.Go(func() error {
			slots <- struct{}{}
			close(started)
			defer func() { <-slots }()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return job(ctx, item)
		})
		<-started
	}
	return group.Wait()
}

// Yield gives up the place of the job that ctx belongs to, if there is one. The
// job must call resume before it works again; further calls do nothing.
func Yield(ctx context.Context) (resume func()) {
	slots, ok := ctx.Value(key{}).(chan struct{})
	if !ok {
		return func() {}
	}
	<-slots
	return sync.OnceFunc(func() { slots <- struct{}{} })
}
