package measure

import (
	"slices"
	"sync"
)

// A pool keeps paused guests for their next samples, as many as there is room
// for. One that does not fit is restored from its snapshot when it is next needed.
type pool struct {
	room int

	mu     sync.Mutex
	parked []parked // the longest unused first
}

type parked struct {
	key   string
	guest Guest
}

func (p *pool) take(key string) Guest {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.parked, func(e parked) bool { return e.key == key })
	if i < 0 {
		return nil
	}
	g := p.parked[i].guest
	p.parked = slices.Delete(p.parked, i, i+1)
	return g
}

func (p *pool) put(key string, g Guest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parked = append(p.parked, parked{key, g})
	p.trim(p.room)
}

func (p *pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(0)
}

func (p *pool) trim(keep int) {
	for len(p.parked) > keep {
		p.parked[0].guest.Close()
		p.parked = p.parked[1:]
	}
}
