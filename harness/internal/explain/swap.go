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
)

const (
	askTime = 5 * time.Minute // on the guest's clock
	// memoryNoise is how many KiB a peak can be off, since a kernel counts pages in batches.
	memoryNoise = 256
	freshSetups = 3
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
	limit := func(clause string) { sides[0].gap(evidence.OfSwap, "%s", clause) }
	a, b := e.Cells[0], e.Cells[1]
	switch {
	case !e.Comparison.Change.Moved() || a.Workload != b.Workload || a.Case != b.Case || a.Params.String() != b.Params.String():
		return nil
	case e.Usage[0].TimedOut || e.Usage[1].TimedOut:
		limit("the experiment, which needs a time on both sides. Raise timeout, or lower the size")
		return nil
	case sides[0].isDown() || sides[1].isDown():
		limit("the experiment, since a guest does not come up")
		return nil
	}

	seconds := max(e.Usage[0].Real, e.Usage[1].Real)
	booted := map[string]bool{bootOf(sides[base].recipe): true}
	experiment := swap.Experiment{Figure: func(s record.Sample) float64 { return s.Real }, Floor: x.apartNoise(seconds), Limit: limit,
		Affords: func(trials int) bool {
			return trials < leastTrials || trials < mostTrials && x.left(sides) > x.guestCost(seconds)
		},
		Measure: func(ctx context.Context, r plan.Recipe, setup int) ([]record.Sample, error) {
			if boot := bootOf(r); !booted[boot] {
				booted[boot] = true
				sides[base].spent += bootCost
			}
			return sides[base].measure(ctx, r, setup)
		},
		Ask: sides[base].fetchParts}
	if e.Metric == plan.Memory {
		experiment.Figure = func(s record.Sample) float64 { return float64(s.MaxRSS + s.ServerRSS) }
		experiment.Floor = memoryNoise / float64(max(e.Usage[0].Memory(), e.Usage[1].Memory(), 1))
	}
	if e.Profile != nil {
		experiment.Suspects = e.Profile.Files.Grown()
	}
	var err error
	if experiment.Base, err = sides[base].forSwap(ctx); err != nil {
		return sides[base].excuse(evidence.OfSwap, "the experiment", err)
	}
	if experiment.Donor, err = sides[1-base].forSwap(ctx); err != nil {
		return sides[1-base].excuse(evidence.OfSwap, "the experiment", err)
	}
	result, err := experiment.Run(ctx)
	if err == nil {
		result.Base, e.Swap = base, result
	}
	return err
}

func (s *side) isDown() bool { return s.down != nil }

// forSwap takes new samples where the run's cannot stand beside a mixture's: on
// the wall clock, which drifts, and where they all show one throw of a setup script.
func (s *side) forSwap(ctx context.Context) (swap.Side, error) {
	img, err := s.Image(ctx, s.recipe)
	result := swap.Side{Recipe: s.recipe, Image: img, Samples: s.samples(), Loaded: s.software.Loaded, Used: s.used}
	varied := slices.ContainsFunc(result.Samples, func(sample record.Sample) bool { return sample.Steady || sample.Setup > 0 })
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
func (s *side) measure(ctx context.Context, r plan.Recipe, setup int) ([]record.Sample, error) {
	s.spent += rebootCost(r)
	g, err := s.open(ctx, r, setup)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	s.Progress(r.Unit.Place(), "swap "+r.Unit.Series.Label())
	return s.sampleIn(ctx, g, nil, s.enough)
}

// fetchParts runs a script in a guest of any recipe.
func (s *side) fetchParts(ctx context.Context, r plan.Recipe, script string, stdout io.Writer) error {
	s.spent += scriptCost
	g, err := s.open(ctx, r, passingSetup)
	if err != nil {
		return err
	}
	defer g.Close()
	s.Progress(r.Unit.Place(), "fetch parts")
	return g.Stream(ctx, script, askTime, stdout)
}
