package provision

import (
	"context"
	"sync"
)

// A gate lets work go on side by side, or one measurement alone.
type gate struct {
	sync.RWMutex
	running sync.Map // the set of guests that are open and not paused
}

// Busy marks work of the caller's, such as a build, that Quiet must not run beside. Until done is
// called, the caller must not use the provider.
func (p *Provider) Busy() (done func()) {
	p.gate.RLock()
	return p.gate.RUnlock
}

// busy is Busy for a guest, whose methods call each other.
func (g *Guest) busy() (done func()) {
	if g.working {
		return func() {}
	}
	g.working = true
	release := g.provider.Busy()
	return func() { g.working = false; release() }
}

// Quiet calls measure while nothing of p's takes the host's processor. It waits for the builds, set-ups
// and samples in progress, holds new ones back, and pauses p's guests. measure must not use those.
func (p *Provider) Quiet(ctx context.Context, measure func() error) error {
	p.gate.Lock()
	defer p.gate.Unlock()
	for guest := range p.gate.running.Range {
		// A guest that cannot pause or resume has failed, which its own next call finds out.
		if m, ok := guest.(*Guest).machine.(pauser); ok && m.Pause(ctx) == nil {
			defer func() { _ = m.Resume(ctx) }()
		}
	}
	return measure()
}
