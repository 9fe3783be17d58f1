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
		other.Variant = v.Name
		if v.Name != cell.Variant && slices.Contains(p.Line(other.Series), cell.Release) {
			cells = append(cells, other)
		}
	}
	return cells
}

// A timing is a cell, and a run that holds its samples.
type timing struct {
	run  *record.Run
	cell plan.CellID
}

func (t timing) usage() evidence.Usage { return usageOf(t.run.Cell(t.cell).Samples) }

func (x *Explainer) compare(a, b timing) verdict.Comparison {
	from, to := a.run.Cell(a.cell), b.run.Cell(b.cell)
	c := verdict.Compare(from, to, verdict.Time(to))
	if a.run != x.Run || b.run != x.Run { // what is timed here has one set-up, and is in no report
		return c.Tentative()
	}
	return c
}

// cures compares the slower side's other variants with both sides, and with
// themselves on the faster side's release: one that speeds both up cures nothing.
func (x *Explainer) cures(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if e.OnProcessor() { // the report has the variants' effects, but their times do not compare with these
		return nil
	}
	f, s := e.Sides()
	fast, slow := timing{x.Run, e.Cells[f]}, timing{x.Run, e.Cells[s]}
	for _, cell := range otherVariants(&x.Run.Plan, slow.cell) {
		cured, err := sides[s].timeVariant(ctx, cell.Variant, slow)
		if err != nil {
			return err
		} else if cured.run == nil {
			continue
		}
		cure := evidence.Cure{Variant: cell.Variant, Seconds: cured.usage().Real, TimedOut: cured.usage().TimedOut,
			Effect: x.compare(slow, cured), Left: x.compare(fast, cured)}
		if v := x.Run.Plan.Variant(cell.Variant); len(v.Files) == 0 && !v.Reboot {
			cure.Setup = v.Setup
		}
		same := func(c plan.CellID) bool { return c.Variant == cell.Variant }
		if fast.cell.Variant == slow.cell.Variant && slices.ContainsFunc(otherVariants(&x.Run.Plan, fast.cell), same) {
			beside, err := sides[f].timeVariant(ctx, cell.Variant, slow)
			if err != nil {
				return err
			} else if beside.run != nil {
				cure.Beside = &evidence.Beside{Seconds: beside.usage().Real, Step: x.compare(beside, cured)}
			}
		}
		e.Cures = append(e.Cures, cure)
	}
	slices.SortStableFunc(e.Cures, func(a, b evidence.Cure) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return nil
}

// timeVariant returns the side's timing under another variant, or else no run, and leaves a gap.
// A bisection measures no variants, so those are timed now, until they can be judged against another timing.
func (s *side) timeVariant(ctx context.Context, variant string, against timing) (timing, error) {
	other := &side{Explainer: s.Explainer, cell: s.cell, workload: s.workload, engine: s.engine}
	other.cell.Variant = variant
	defer func() { s.gaps = append(s.gaps, other.gaps...) }()
	gap := evidence.Gap{Topic: evidence.OfCures}
	switch recorded := s.Run.Cell(other.cell); {
	case verdict.Measured(recorded):
		return timing{s.Run, other.cell}, nil
	case recorded.Failure != nil:
		return timing{}, other.tolerate(recorded.Failure, gap)
	case !s.Run.Plan.Clock.Repeatable():
		other.addGap(evidence.Gap{Topic: evidence.OfCures, Cause: evidence.NotMeasured})
		return timing{}, nil
	}
	timed := func(samples []record.Sample) timing {
		t := timing{&record.Run{Manifest: s.Run.Manifest}, other.cell}
		for _, sample := range samples {
			t.run.Add(record.Record{CellID: t.cell, Sample: &sample})
		}
		return t
	}
	var samples []record.Sample
	limits := s.Run.Plan.Samples
	err := other.with(ctx, s.cell.Params, "sample", other.sampling(ctx, &samples, func(have []record.Sample) bool {
		return len(have) >= limits.Max ||
			slices.Contains(verdict.Looks(limits), len(have)) && !s.compare(against, timed(have)).Doubt.Open()
	}))
	if err != nil {
		return timing{}, other.tolerate(err, gap)
	}
	return timed(samples), nil
}
