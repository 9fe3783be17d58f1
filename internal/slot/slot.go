// Package slot limits how many jobs work at once.
package slot

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each calls job for the items in order, with up to limit of them working at
// once. The first error ends the others.
func Each[T any](ctx context.Context, limit int, items []T, job func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return job(ctx, item)
		})
	}
	return group.Wait()
}
