package profile

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/freebsd"
	"github.com/slowsince/slowsince/internal/qemu"
)

// A stopper stops a guest again and again, as a *qemu.Ticker does.
type stopper interface {
	freebsd.CPU
	// Next lets the guest run until the next stop. It returns false if over closes first.
	Next(ctx context.Context, over <-chan struct{}) (bool, error)
	// Stop leaves the guest running.
	Stop(context.Context) error
}

// A hostTimer stops a guest at random times of the host. It serves the wall
// clock, on which the guest's timers would go on during a stop.
type hostTimer struct {
	*qemu.VM
	mean time.Duration
}

func (h hostTimer) Next(ctx context.Context, over <-chan struct{}) (bool, error) {
	if err := h.Resume(ctx); err != nil {
		return false, err
	}
	select {
	case <-over:
		return false, nil
	case <-time.After(h.mean/2 + rand.N(h.mean)):
		return true, h.Pause(ctx)
	}
}

func (h hostTimer) Stop(ctx context.Context) error { return h.Resume(ctx) }
