package session

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain"
	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// Explain goes on from the run or bisection that the session has just measured to
// the causes of its steps, and saves the report again. A shard has no steps yet.
func (s *Session) Explain(ctx context.Context) error {
	var run *record.Run
	if s.out.View(func(r *record.Run) { run = r }); run.Shard != nil {
		return nil
	}
	pairs, err := explain.Pairs(run, explain.Query{})
	if err != nil {
		return err
	}
	stored, err := store.ReadExplanations(run.Dir)
	if err != nil {
		return err
	}
	if _, pairs = explain.Stored(run, s.Tool, pairs, stored); len(pairs) == 0 {
		return nil
	}
	return s.ExplainPairs(ctx, run, pairs, stored)
}

// ExplainPairs adds to a run's explanations. It stores each as it is made, so that an interrupt loses only one.
func (s *Session) ExplainPairs(ctx context.Context, run *record.Run, pairs []explain.Pair, into *evidence.File) error {
	provider := s.provider.For(provision.Use{RunDir: run.Dir})
	if err := s.readyToExplain(ctx, run, pairs); err != nil {
		return err
	}
	jobs, _ := s.capacity()
	x := &explain.Explainer{Run: run, Tool: s.Tool, Cache: s.provider.Cache, Progress: s.board.Set,
		Together: jobs > 1,
		Recipe:   s.recipe, Image: provider.Image,
		Open: func(ctx context.Context, r plan.Recipe, use explain.Use) (explain.Guest, error) {
			p, err := onEngine(ctx, provider.For(provision.Use{RunDir: run.Dir, Profile: use.Profile}), use.Engine, r)
			if err != nil {
				return nil, err
			}
			g, err := p.Open(ctx, r, use.Setup)
			return explainedGuest{g}, err
		},
		StoreProfile: func(cells [2]plan.CellID, side int, write func(io.Writer) error) (string, error) {
			return store.WriteProfile(run.Dir, cells, side, write)
		}}
	for _, pair := range pairs {
		phrase.DescribeStep(&pair.Verdict)
		e, err := x.Explain(ctx, pair)
		if err == nil {
			into.Put(e)
			err = errors.Join(store.WriteExplanations(run.Dir, into), report.Save(run))
		}
		if err != nil {
			return Failed(err)
		}
	}
	return Failed(x.Broken())
}

// onEngine returns a provider that runs a recipe as the run did, since no other engine's times compare with the
// run's. If this host cannot, that is the guest's failure.
func onEngine(ctx context.Context, p *provision.Provider, e plan.Engine, r plan.Recipe) (*provision.Provider, error) {
	var err error
	if p.Wanted = e; p.Clock.Repeatable() && !e.Emulated() {
		p, err = p.Processor(ctx, r)
	} else {
		_, err = p.ChooseEngine(ctx, r)
	}
	if errors.As(err, new(*provision.Unavailable)) {
		err = &record.Failure{Fault: record.GuestFault, Stage: "the engine " + string(e), Message: err.Error()}
	}
	return p, err
}

// readyToExplain refuses images that differ from the run's.
func (s *Session) readyToExplain(ctx context.Context, run *record.Run, pairs []explain.Pair) error {
	if err := s.recallBuilds(ctx, run, pairs); err != nil {
		return Failed(err)
	}
	var recipes []plan.Recipe
	for _, pair := range pairs {
		for _, cell := range pair.Uses(run) {
			recipe, err := s.recipe(ctx, cell.Unit)
			if errors.Is(err, source.ErrNotBuilt) {
				return err
			} else if err != nil {
				return Failed(err)
			}
			recipes = append(recipes, recipe)
		}
	}
	uses := slices.DeleteFunc(slices.Clone(run.Images), func(use record.ImageUse) bool {
		return !slices.ContainsFunc(recipes, func(r plan.Recipe) bool {
			return r.Unit.Release == use.Release && r.Unit.Workload == use.Workload
		})
	})
	return s.checkImages(ctx, uses)
}

// An explainedGuest is an explain.Guest.
type explainedGuest struct{ *provision.Guest }

func (g explainedGuest) Profile(ctx context.Context, r profile.Request) (*profile.Profile, error) {
	return profile.Take(ctx, g.Guest, r)
}
