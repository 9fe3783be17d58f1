package explain

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// basis digests what an explanation of the pair starts from. Records are only ever
// added to a run, so their number tells whether it has been resumed since.
func (p Pair) basis(run *record.Run, tool string) string {
	var counts []int
	for _, cell := range p.Cells {
		for _, c := range append(otherVariants(&run.Plan, cell), cell) {
			counts = append(counts, len(run.Cell(c).Samples), len(run.Cell(c).OnProcessor().Samples))
		}
	}
	return plan.Digest([]any{tool, p.Verdict.Metric, p.Cells[0].Key(), p.Cells[1].Key(), counts})
}

// Stored returns, in the pairs' order, the explanations that this version of the tool has made of the run as
// it is now. The pairs that are left have none, or one for which a guest did not come up.
func Stored(run *record.Run, tool string, pairs []Pair, f *evidence.File) (found []evidence.Explanation, left []Pair) {
	for _, pair := range pairs {
		basis := pair.basis(run, tool)
		i := slices.IndexFunc(f.Explanations, func(e evidence.Explanation) bool { return e.Basis == basis })
		if i >= 0 {
			found = append(found, f.Explanations[i])
		}
		if i < 0 || f.Explanations[i].GuestFailed {
			left = append(left, pair)
		}
	}
	return found, left
}
