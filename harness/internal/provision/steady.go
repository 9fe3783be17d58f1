package provision

import (
	"context"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/cache"
)

// steadyKey names an empty entry that says that a recipe's set-ups agree. It has
// all the inputs of the recipe's snapshot, so any change asks the question again.
func (g *Guest) steadyKey() cache.Key {
	key := snapshotKey(stages(g.machine.Inputs(), g.recipe, 0, true))
	key.Label += " is steady"
	return key
}

func (g *Guest) hasAgreed(ctx context.Context) bool {
	if g.provider.Cold {
		return false
	}
	entry, _ := g.provider.Cache.Find(ctx, g.steadyKey()) // without it, the set-ups are only made again
	return entry != nil && entry.Close() == nil
}

// MarkSteady remembers that several set-ups of a recipe gave the same figures.
func (p *Provider) MarkSteady(ctx context.Context, r plan.Recipe) error {
	if p.Cold {
		return nil
	}
	engine, err := p.ChooseEngine(ctx, r)
	if err != nil {
		return err
	}
	g, err := p.guest(ctx, r, engine, 0)
	if err != nil {
		return err
	}
	defer g.Close()
	entry, err := p.Cache.Get(ctx, g.steadyKey(), func(string) error { return nil })
	if err != nil {
		return err
	}
	return entry.Close()
}
