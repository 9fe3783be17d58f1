package explain

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/swap"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	askTime = 5 * time.Minute // on the guest's clock
	// freshSetups are the fewest whose spread shows how much set-ups differ.
	freshSetups = 3
	// maxTrials lets the search halve its way to two culprits among thirty parts.
	maxTrials = 20
)

// swap looks for the culprit by experiment.
func (x *Explainer) swap(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	// New libraries run old programs, but seldom the reverse, so the older
	// release is the one that is given parts, even if it is the slower.
	base, _ := e.Sides()
	if a, b := x.Run.Plan.ReleaseIndex(e.Cells[0].Release), x.Run.Plan.ReleaseIndex(e.Cells[1].Release); a < b {
		base = 0
	} else if b < a {
		base = 1
	}
	a, b := e.Cells[0], e.Cells[1]
	switch {
	case !e.Comparison.Change.Moved() || a.Workload != b.Workload || a.Case != b.Case ||
		a.Params.String() != b.Params.String():
		return nil
	case e.Usage[0].TimedOut || e.Usage[1].TimedOut:
		e.Gaps = append(e.Gaps, evidence.Gap{Topic: evidence.OfSwap, Cause: evidence.TimedOut})
		return nil
	}
	var known [2]swap.Side
	for i, s := range sides {
		var err error
		if known[i], err = s.forSwap(ctx); err != nil {
			return s.tolerate(err, evidence.Gap{Topic: evidence.OfSwap})
		}
	}
	m := verdict.MetricOf(e.Metric, x.Run.Cell(a), x.Run.Cell(b))
	experiment := swap.Experiment{Base: known[base], Donor: known[1-base], Metric: m, MaxTrials: maxTrials,
		Measure: sides[base].measure, Ask: sides[base].fetchParts, Gap: sides[base].addGap}
	if m.Clocked && !x.Run.Plan.Clock.Repeatable() {
		experiment.Metric.Floor.Share = wallDrift
	}
	if e.Profile != nil {
		experiment.Suspects = e.Profile.Files.Grown()
	}
	result, err := experiment.Run(ctx)
	if err == nil {
		result.Base, e.Swap = base, result
	}
	return err
}

// forSwap takes new samples where the run's cannot stand beside a mixture's: on
// the wall clock, which drifts, and where they all show one run of a setup script.
func (s *side) forSwap(ctx context.Context) (swap.Side, error) {
	if s.down != nil {
		return swap.Side{}, s.down
	}
	img, err := s.Image(ctx, s.recipe)
	result := swap.Side{Recipe: s.recipe, Image: img, Samples: s.samples(), Loaded: s.software.Loaded, Used: s.used}
	varied := slices.ContainsFunc(result.Samples, func(s record.Sample) bool { return s.Steady || s.Setup > 0 })
	if err != nil || s.Run.Plan.Clock.Repeatable() && (varied || !s.recipe.HasSetup()) {
		return result, err
	}
	result.Samples = nil
	for setup := range freshSetups {
		samples, err := s.measure(ctx, s.recipe, setup)
		if err != nil {
			return result, err
		}
		result.Samples = append(result.Samples, samples...)
	}
	return result, nil
}

// measure samples the side's command in a guest of any recipe.
func (s *side) measure(ctx context.Context, r plan.Recipe, setup int) (samples []record.Sample, err error) {
	err = s.withRecipe(ctx, r, setup, "swap", s.sampling(ctx, &samples, s.enough))
	return samples, err
}

// fetchParts runs a script in a guest of any recipe.
func (s *side) fetchParts(ctx context.Context, r plan.Recipe, script string, stdout io.Writer) error {
	return s.withRecipe(ctx, r, newSetup, "fetch parts of the", func(g Guest) error {
		return g.Stream(ctx, script, askTime, stdout)
	})
}
