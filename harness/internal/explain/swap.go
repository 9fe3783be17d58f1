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
	// turnsInRealTime give a median that three disturbed pairs do not move.
	turnsInRealTime = 7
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
	if m.Clocked && e.Engine != plan.ICount {
		experiment.Measure, experiment.Metric.Floor = sides[base].measureInTurns, plan.Wall.Floor()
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

// forSwap takes new samples where the run's cannot stand beside a mixture's, since they all show
// one run of a setup script. In real time the run's are kept, because only those were taken side by side.
func (s *side) forSwap(ctx context.Context) (swap.Side, error) {
	if s.down != nil {
		return swap.Side{}, s.down
	}
	img, err := s.Image(ctx, s.recipe)
	result := swap.Side{Recipe: s.recipe, Image: img, Samples: s.measured.Samples, Loaded: s.software.Loaded,
		Used: s.used}
	varied := slices.ContainsFunc(result.Samples, func(s record.Sample) bool { return s.Steady || s.Setup > 0 })
	if err != nil || s.engine != plan.ICount || varied || !s.recipe.HasSetup() {
		return result, err
	}
	result.Samples = nil
	for setup := range freshSetups {
		m, err := s.measure(ctx, s.recipe, setup)
		if err != nil {
			return result, err
		}
		result.Samples = append(result.Samples, m.Samples...)
	}
	return result, nil
}

// measure samples the side's command in a guest of any recipe.
func (s *side) measure(ctx context.Context, r plan.Recipe, setup int) (m swap.Measurement, err error) {
	err = s.withRecipe(ctx, r, setup, "swap", s.sampling(ctx, &m.Samples, s.enough))
	return m, err
}

// measureInTurns is measure for real time. It takes turns with the side's own guest, and alternates their order.
func (s *side) measureInTurns(ctx context.Context, r plan.Recipe, setup int) (m swap.Measurement, err error) {
	err = s.withRecipe(ctx, r, setup, "swap", func(mixture Guest) error {
		return s.withRecipe(ctx, s.recipe, setup, "swap", func(own Guest) error {
			guests, samples := [2]Guest{mixture, own}, [2]*[]record.Sample{&m.Samples, &m.Beside}
			for turn := range 2 * turnsInRealTime {
				i := (turn + 1) / 2 % 2
				sample, err := guests[i].Sample(ctx, s.cell.Case)
				if *samples[i] = append(*samples[i], sample); err != nil || sample.TimedOut {
					return err
				}
			}
			return nil
		})
	})
	return m, err
}

// fetchParts runs a script in a guest of any recipe.
func (s *side) fetchParts(ctx context.Context, r plan.Recipe, script string, stdout io.Writer) error {
	return s.withRecipe(ctx, r, newSetup, "fetch parts of the", func(g Guest) error {
		return g.Stream(ctx, script, askTime, stdout)
	})
}
