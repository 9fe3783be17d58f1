package explain

import (
	"context"
	"errors"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/dbgsym"
	"github.com/slowsince/slowsince/internal/secret"
)

// profile samples both guests while the command runs.
func (x *Explainer) profile(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if e.Usage[0].TimedOut || e.Usage[1].TimedOut {
		e.Gaps = append(e.Gaps, evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.TimedOut})
		return nil
	}
	var taken [2]*profile.Profile
	err := x.both(sides, func(i int, s *side) error {
		err := s.with(ctx, s.cell.Params, profiling, func(g Guest) (err error) {
			taken[i], err = g.Profile(ctx, profile.Request{Case: s.cell.Case, Seconds: s.usage.Real,
				Clock: x.Run.Plan.Clock, OS: s.recipe.Image.OS(), Cache: x.Cache})
			return err
		})
		if _, ok := errors.AsType[*profile.Unavailable](err); ok {
			reason := fmt.Sprintf("%.300v", err)
			s.addGap(evidence.Gap{Topic: evidence.OfProfile, Cause: evidence.Failed, Reason: reason})
			return nil
		}
		return s.tolerate(err, evidence.Gap{Topic: evidence.OfProfile})
	})
	if err != nil || taken[0] == nil || taken[1] == nil {
		return err
	}
	first := profile.Diff(taken[0], taken[1])
	if err := x.both(sides, func(i int, s *side) error { return s.addSymbols(ctx, taken[i], first) }); err != nil {
		return err
	}
	e.Profile = profile.Diff(taken[0], taken[1])
	for i, p := range taken {
		if e.Profile.Stored[i], err = x.StoreProfile(e.Cells, i, p.Write); err != nil {
			return err
		}
	}
	return nil
}

// addSymbols fetches Debian's names for the unnamed code that holds much of a difference.
func (s *side) addSymbols(ctx context.Context, p *profile.Profile, d *evidence.Profile) error {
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
