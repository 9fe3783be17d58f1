package session

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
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

// whyNoContainer returns why the wall clock cannot time all of a plan in containers, or nil. That is an
// error if the user wants them.
func whyNoContainer(p *plan.Plan) (*provision.Unavailable, error) {
	if p.Clock.Repeatable() {
		return nil, nil
	}
	why := provision.WhyNoContainerAlone(seq.Map(p.Units(), p.Recipe)...)
	if why != nil && p.Engine == plan.Host {
		return nil, fmt.Errorf("the engine host cannot be used: %w", why)
	}
	return why, nil
}

// recipes builds the units' commits and images side by side. It leaves out those that fail.
func (g guests) recipes(ctx context.Context, units []plan.Unit) (recipes []plan.Recipe, err error) {
	jobs, _ := g.capacity()
	_ = slot.Each(ctx, jobs, units, func(ctx context.Context, u plan.Unit) error {
		_, _ = g.withImage(ctx, u) // each error is met again below
		return nil
	})
	for _, u := range units {
		if recipe, err := g.withImage(ctx, u); err == nil {
			recipes = append(recipes, recipe)
		} else if !errors.As(err, new(*record.Failure)) {
			return nil, err
		}
	}
	return recipes, nil
}

func (g guests) Prepare(ctx context.Context, units []plan.Unit) error {
	recipes, err := g.recipes(ctx, units)
	if err == nil && len(recipes) > 0 {
		var earlier plan.Engine
		g.out.View(func(run *record.Run) { earlier = engineOf(run) })
		_, err = g.provider.ChooseEngineAfter(ctx, earlier, recipes...)
	}
	return err
}

// engineOf returns the engine of a run's first sample, or "".
func engineOf(run *record.Run) plan.Engine {
	for _, u := range run.Plan.Units() {
		if samples := run.Cell(u.Cell(plan.Subject)).Samples; len(samples) > 0 {
			return plan.Engine(samples[0].Engine)
		}
	}
	return ""
}

// Processor returns guests that run the units on the real processor. If there are none, the error is a
// *provision.Unavailable.
func (g guests) Processor(ctx context.Context, units ...plan.Unit) (guests, error) {
	recipes, err := g.recipes(ctx, units)
	if err == nil {
		g.provider, err = g.provider.Processor(ctx, recipes...)
	}
	return g, err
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
	built := g.provider.Busy()
	recipe, err := g.recipe(ctx, u)
	if built(); err != nil {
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
			m.Images = append(m.Images, record.ImageUse{Release: u.Release, Workload: u.Workload,
				Provenance: img.Provenance})
		}
	})
	if err != nil {
		err = fmt.Errorf("cannot save the manifest: %w", err)
	}
	return recipe, err
}

// BuildImages builds the units' images side by side, and then gives done the
// digest of each, or why it could not be built.
func (s *Session) BuildImages(ctx context.Context, units []plan.Unit,
	done func(u plan.Unit, digest string, err error)) {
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
