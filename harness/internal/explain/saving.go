package explain

import (
	"context"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// laterReleases is how many releases after a step may stand in for it. Each costs
// two profiles, and the further one lies, the less it says of the step.
const laterReleases = 2

// standIns returns the later cell's series on the next releases, as far as the run has times for those and
// for a variant of theirs.
func (p Pair) standIns(run *record.Run) (cells []plan.CellID) {
	measured := func(c plan.CellID) bool {
		return verdict.Measured(run.Cell(c)) && !verdict.TimedOut(run.Cell(c).Samples)
	}
	line := run.Plan.Line(p.Cells[1].Series)
	for _, release := range line[slices.Index(line, p.Cells[1].Release)+1:] {
		cell := p.Cells[1]
		cell.Release = release
		if len(cells) < laterReleases && measured(cell) &&
			slices.ContainsFunc(otherVariants(&run.Plan, cell), measured) {
			cells = append(cells, cell)
		}
	}
	return cells
}

// Uses returns the cells whose releases may be booted to explain the pair.
func (p Pair) Uses(run *record.Run) []plan.CellID { return append(p.standIns(run), p.Cells[:]...) }

// saving asks where a variant that cures the step saves its time, if the step's own profile names no function
// of a program. FreeBSD 5.1's ls has no names at all, so a later release that the variant cures may stand in.
func (x *Explainer) saving(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	fast, slow := e.Sides()
	best := slices.IndexFunc(e.Cures, e.Reduces)
	if best < 0 || e.Profile == nil || e.Profile.NamesUserCode() || e.Cells[fast].Release == e.Cells[slow].Release {
		return nil
	}
	cure, candidates := e.Cures[best], []plan.CellID{e.Cells[slow]}
	if slow == 1 {
		candidates = append(candidates, Pair{Cells: e.Cells}.standIns(x.Run)...)
	}
	for i, cell := range candidates {
		cured, stock := cell, sides[slow]
		cured.Variant = cure.Variant
		if i > 0 && !x.curesAlike(cell, cured, cure) {
			continue
		}
		with, err := x.newSide(ctx, cured, stock.engine)
		if err == nil && i > 0 {
			stock, err = x.newSide(ctx, cell, stock.engine)
		} else if err == nil {
			with.usage.Real = cure.Seconds // the run may have none
		}
		if err != nil {
			return err
		}
		if stock.profiled != nil && !stock.profiled.NamesUserCode() {
			continue
		}
		p, err := x.compareProfiles(ctx, [2]*side{with, stock})
		if e.Gaps = append(e.Gaps, with.gaps...); i > 0 {
			e.Gaps = append(e.Gaps, stock.gaps...)
		}
		if err != nil {
			return err
		} else if p != nil && p.NamesUserCode() {
			e.Saving = &evidence.Saving{Cells: [2]plan.CellID{cured, cell}, Profile: *p}
			return nil
		}
	}
	return nil
}

// curesAlike reports whether a variant saves a later release at least half the share that it saves the slower side.
func (x *Explainer) curesAlike(stock, cured plan.CellID, cure evidence.Cure) bool {
	if !verdict.Measured(x.Run.Cell(cured)) {
		return false
	}
	effect := x.compare(timing{x.Run, stock}, timing{x.Run, cured})
	return effect.Change == verdict.Faster && 1-*effect.Ratio >= (1-*cure.Effect.Ratio)/2
}
