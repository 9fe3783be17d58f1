package explain

import (
	"context"
	"errors"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
)

// profile samples both guests while the command runs.
func (x *Explainer) profile(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if e.Usage[0].TimedOut || e.Usage[1].TimedOut {
		sides[0].gap(evidence.OfProfile, "the profile, which needs a time on both sides. Raise timeout, or lower the size")
		return nil
	}
	var taken [2]*profile.Profile
	err := x.both(ctx, sides, func(ctx context.Context, i int, s *side) error {
		err := s.with(ctx, s.cell.Params, "profile", func(g Guest) (err error) {
			s.spent += profileCost + s.callCost(s.usage.Real)
			taken[i], err = g.Profile(ctx, profile.Request{Case: s.cell.Case, Seconds: s.usage.Real, Clock: x.Run.Plan.Clock, OS: s.recipe.Image.OS()})
			return err
		})
		if err != nil {
			taken[i] = nil
		}
		if _, ok := errors.AsType[*profile.Unavailable](err); ok {
			s.gap(evidence.OfProfile, "the profile of %s: %.300v", s.name(), err)
			return nil
		}
		return s.excuse(evidence.OfProfile, "the profile", err)
	})
	if err != nil || taken[0] == nil || taken[1] == nil {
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
