package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/slot"
)

// guests gives a measure.Sampler real guests, and notes in the manifest what they run on.
type guests struct {
	*Session
	provider *provision.Provider
}

// guests returns those of the run that has been begun.
func (s *Session) guests() guests {
	use := provision.Use{RunDir: s.out.Dir()}
	s.out.View(func(run *record.Run) { use.Once = run.Bisection != nil })
	return guests{s, s.provider.For(use)}
}

func (g guests) Prepare(ctx context.Context, units []plan.Unit) error {
	jobs, _ := g.capacity()
	var recipes []plan.Recipe
	for _, u := range units {
		recipes = append(recipes, g.plan.Recipe(u))
	}
	err := slot.Each(ctx, jobs, units, func(ctx context.Context, u plan.Unit) error {
		if _, err := g.withImage(ctx, u); !errors.As(err, new(*record.Failure)) {
			return err
		}
		return nil
	})
	if err == nil {
		_, err = g.provider.ChooseEngine(ctx, recipes...)
	}
	return err
}

func (g guests) Open(ctx context.Context, u plan.Unit, setup int) (measure.Guest, error) {
	recipe, err := g.withImage(ctx, u)
	if err != nil {
		return nil, err
	}
	return g.provider.Open(ctx, recipe, setup)
}

func (g guests) MarkSteady(ctx context.Context, u plan.Unit) error {
	recipe, err := g.recipe(ctx, u)
	if err != nil {
		return err
	}
	return g.provider.MarkSteady(ctx, recipe)
}

// withImage returns a unit's recipe once its image is there.
func (g guests) withImage(ctx context.Context, u plan.Unit) (plan.Recipe, error) {
	recipe, err := g.recipe(ctx, u)
	if err != nil {
		return recipe, err
	}
	img, err := g.provider.Image(ctx, recipe)
	if err != nil {
		return recipe, err
	}
	known := false
	if g.out.View(func(run *record.Run) { _, known = run.Image(u.Release, u.Workload) }); known {
		return recipe, nil
	}
	err = g.out.Update(func(m *record.Manifest) {
		if _, known := m.Image(u.Release, u.Workload); !known {
			m.Images = append(m.Images, record.ImageUse{Release: u.Release, Workload: u.Workload, Provenance: img.Provenance})
		}
	})
	if err != nil {
		err = fmt.Errorf("cannot save the manifest: %w", err)
	}
	return recipe, err
}
