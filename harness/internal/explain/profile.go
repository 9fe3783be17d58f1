package explain

import (
	"context"
	"errors"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/dbgsym"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/secret"
)

// keptProfiles serve later pairs, since a release is often in two. Each holds some 20 MB of symbols.
const keptProfiles = 12

// profile samples both guests while the command runs.
func (x *Explainer) profile(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if e.Usage[0].TimedOut || e.Usage[1].TimedOut {
		e.Gaps = append(e.Gaps, evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.TimedOut})
		return nil
	}
	var err error
	e.Profile, err = x.compareProfiles(ctx, sides)
	return err
}

// compareProfiles returns nil, and leaves a gap, unless both sides give a profile.
func (x *Explainer) compareProfiles(ctx context.Context, sides [2]*side) (*evidence.Profile, error) {
	for _, s := range sides {
		for _, old := range x.recent {
			if s.benchmark == nil && old.cell.Key() == s.cell.Key() && old.engine == s.engine &&
				old.usage.Real == s.usage.Real {
				s.profiled = old.profiled
			}
		}
	}
	err := x.both(sides, func(_ int, s *side) error { return s.takeProfile(ctx) })
	a, b := sides[0], sides[1]
	if err != nil || a.profiled == nil || b.profiled == nil {
		return nil, err
	}
	if a.benchmark == nil {
		x.recent = append(x.recent[max(len(x.recent)+2-keptProfiles, 0):], a, b)
	}
	first := profile.Diff(a.profiled, b.profiled)
	if err := x.both(sides, func(_ int, s *side) error { return s.addSymbols(ctx, first) }); err != nil {
		return nil, err
	}
	d := profile.Diff(a.profiled, b.profiled)
	for i, s := range sides {
		if d.Stored[i], err = x.StoreProfile([2]plan.CellID{a.cell, b.cell}, i, s.profiled.Write); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// takeProfile profiles the side, unless that has been done.
func (s *side) takeProfile(ctx context.Context) error {
	if s.profiled != nil {
		return nil
	}
	err := s.with(ctx, s.cell.Params, profiling, func(g Guest) (err error) {
		seconds := s.usage.Real
		if s.benchmark != nil {
			call, err := g.Sample(ctx, s.cell.Case)
			if err != nil {
				return err
			} else if !s.benchmark.isAlone(call) {
				s.addGap(evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.NotAlone})
				return nil
			}
			seconds = call.Real
		}
		s.profiled, err = g.Profile(ctx, profile.Request{Case: s.cell.Case, Seconds: seconds,
			CPUTime: s.cpuTime, Engine: s.engine, OS: s.recipe.Image.OS(), Cache: s.Cache})
		if err == nil && s.benchmark != nil {
			s.profiled.ScaleTo(s.benchmark.seconds)
		}
		return err
	})
	if _, ok := errors.AsType[*profile.Unavailable](err); ok {
		s.addGap(evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.Failed, Reason: fmt.Sprintf("%.300v", err)})
		return nil
	}
	return s.tolerate(err, evidence.Gap{Topic: evidence.OfProfile})
}

// addSymbols fetches Debian's names for the unnamed code that holds much of a difference.
func (s *side) addSymbols(ctx context.Context, d *evidence.Profile) error {
	p := s.profiled
	ids := p.WantedSymbols(d)
	if len(ids) == 0 || p.Suite() == "" {
		return nil
	}
	s.Progress(s.cell.Place(), "download debug symbols")
	archive := dbgsym.Archive{Mirror: s.recipe.Image.Media, Suite: p.Suite(), Arch: s.recipe.Image.Arch}
	tables, err := archive.Tables(ctx, s.Cache, ids)
	if err != nil {
		reason := fmt.Sprintf("%.300s", secret.MaskLogin(err.Error(), archive.Mirror))
		s.addGap(evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.NoSymbols, Reason: reason})
	}
	p.AddSymbols(tables)
	return context.Cause(ctx)
}
