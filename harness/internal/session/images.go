package session

import (
	"context"
	"runtime"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/slot"
)

// BuildImages builds the units' images side by side, and then gives done the
// digest of each, or why it could not be built.
func (s *Session) BuildImages(ctx context.Context, units []plan.Unit, done func(u plan.Unit, digest string, err error)) {
	_ = slot.Each(ctx, runtime.GOMAXPROCS(0), units, func(ctx context.Context, u plan.Unit) error {
		_, _ = s.provider.Image(ctx, s.plan.Recipe(u)) // each error is met again below
		return nil
	})
	s.board.Close()
	for _, u := range units {
		if img, err := s.provider.Image(ctx, s.plan.Recipe(u)); err != nil {
			done(u, "", err)
		} else {
			done(u, img.Provenance.Digest, nil)
		}
	}
}
