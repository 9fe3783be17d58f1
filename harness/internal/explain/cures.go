package explain

import (
	"cmp"
	"context"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// otherVariants returns the cell under each other variant that its release has.
func otherVariants(p *plan.Plan, cell plan.CellID) []plan.CellID {
	var cells []plan.CellID
	for _, v := range p.Variants {
		other := cell
		if other.Variant = v.Name; v.Name != cell.Variant && slices.Contains(p.Line(other.Series), cell.Release) {
			cells = append(cells, other)
		}
	}
	return cells
}

func reached(c record.Cell) bool { return c.Failure != nil || len(c.Samples) > 0 }

// cures compares the slower side's other variants with both sides, and with
// themselves on the faster side's release: one that speeds both up cures nothing.
func (x *Explainer) cures(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	fast, slow := e.Sides()
	timed := func(i int, variant string) (*record.Run, plan.CellID, error) {
		s := &side{Explainer: x, cell: e.Cells[i], workload: sides[i].workload}
		s.cell.Variant = variant
		run, err := s.timing(ctx, x.Run.Cell(e.Cells[slow]).Samples, x.left(sides) > 0)
		sides[i].spent += s.spent
		e.Gaps = append(e.Gaps, s.gaps...)
		return run, s.cell, err
	}
	for _, cell := range otherVariants(&x.Run.Plan, e.Cells[slow]) {
		run, _, err := timed(slow, cell.Variant)
		if err != nil {
			return err
		} else if run == nil {
			continue
		}
		usage, rule := usageOf(run.Cell(cell).Samples), x.rule(cell)
		cure := evidence.Cure{Variant: cell.Variant, Seconds: usage.Real, TimedOut: usage.TimedOut,
			Effect: rule.Across(x.Run, e.Cells[slow], run, cell), Left: rule.Across(x.Run, e.Cells[fast], run, cell)}
		alsoOnFast := slices.ContainsFunc(otherVariants(&x.Run.Plan, e.Cells[fast]), func(c plan.CellID) bool { return c.Variant == cell.Variant })
		if alsoOnFast && e.Cells[fast].Variant == e.Cells[slow].Variant {
			fastRun, beside, err := timed(fast, cell.Variant)
			if err != nil {
				return err
			} else if fastRun != nil {
				cure.Beside = &evidence.Beside{Seconds: usageOf(fastRun.Cell(beside).Samples).Real, Step: rule.Across(fastRun, beside, run, cell)}
			}
		}
		e.Cures = append(e.Cures, cure)
	}
	slices.SortStableFunc(e.Cures, func(a, b evidence.Cure) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return nil
}

// timing returns a run that holds the side's samples, or else leaves a gap.
// A bisection measures no variants, so those are timed now, until they can be
// judged against the given samples.
func (s *side) timing(ctx context.Context, against []record.Sample, affordable bool) (*record.Run, error) {
	switch recorded := s.Run.Cell(s.cell); {
	case reached(recorded) && !verdict.Measured(recorded):
		s.gap(evidence.OfCures, "%s, which failed in the run", s.name())
		return nil, nil
	case reached(recorded):
		return s.Run, nil
	case !s.Run.Plan.Clock.Repeatable():
		s.gap(evidence.OfCures, "%s, which the run did not measure; on the wall clock, only one run's times compare", s.name())
		return nil, nil
	case !affordable:
		s.gap(evidence.OfCures, "%s, which the run did not measure, to stay within about ten times the run's own time", s.name())
		return nil, nil
	}
	samples, err := s.sample(ctx, s.cell.Params, "sample", nil, func(have []record.Sample) bool {
		return len(have) > 0 && have[0].TimedOut || len(have) >= s.Run.Plan.Samples.Max ||
			slices.Contains(verdict.Looks(s.Run.Plan.Samples), len(have)) && !s.rule(s.cell).Compare(against, have).Doubt.Open()
	})
	if err != nil {
		return nil, s.excuse(evidence.OfCures, "the timing", err)
	}
	run := &record.Run{Manifest: s.Run.Manifest}
	for _, sample := range samples {
		run.Add(record.Record{CellID: s.cell, Sample: &sample})
	}
	return run, nil
}
