package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/bisect"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Bisect searches a line of releases, and records in the manifest how that ends.
func (b *Bench) Bisect(ctx context.Context, s plan.Series, line []string) error {
	result, err := bisect.Search(ctx, judge{b, s, line}, 0, len(line)-1)
	return errors.Join(err, b.out.Update(func(m *store.Manifest) {
		record := m.Bisection
		record.Outcome = result.Outcome
		for _, i := range result.Visited {
			record.Visited = append(record.Visited, line[i])
		}
		for _, n := range result.Notes {
			record.Notes = append(record.Notes, fmt.Sprintf(remarks[n.Remark], line[n.Release], line[n.From], line[n.To]))
		}
		if result.Outcome == store.Narrowed || result.Outcome == store.Range {
			from, to := line[result.From], line[result.To]
			record.Bracket = &store.Bracket{From: from, To: to, Skipped: m.Plan.Between(from, to)}
		}
	}))
}

// remarks take a release and the two ends of the time.
var remarks = map[bisect.Remark]string{
	bisect.Broken:      "%[1]s could not be measured, so the search went round it",
	bisect.FitsNeither: "%[1]s fits neither %[2]s nor %[3]s, so there is more than one change; the search followed the larger",
	bisect.Unplaced:    "%[1]s is not proven to differ from either %[2]s or %[3]s; the change may be gradual",
	bisect.Unconfirmed: "%[2]s and %[3]s did not differ when measured again on fresh guests",
}

// A judge is a bisect.Judge that measures on real guests.
type judge struct {
	bench  *Bench
	series plan.Series
	line   []string
}

func (j judge) Compare(ctx context.Context, from, to int, afresh bool) (verdict.Comparison, error) {
	return j.bench.decide(ctx, j.series.On(j.line[from]), j.series.On(j.line[to]), afresh)
}

func (j judge) Broken(release int) bool {
	return j.bench.cell(j.series.On(j.line[release]).Cell(plan.Subject)).Failure != nil
}

// decide measures two units until their verdict is in or the budget is spent.
// If afresh, it does so on new guests and counts no earlier sample.
func (b *Bench) decide(ctx context.Context, from, to plan.Unit, afresh bool) (verdict.Comparison, error) {
	p := b.lab.Plan
	var rule verdict.Rule
	b.out.View(func(run *store.Run) { rule = verdict.RuleFor(&run.Manifest, from.Workload) })
	var skipX, skipY int
	if afresh {
		b.pool.empty()
		skipX, skipY = len(b.cell(from.Cell(plan.Subject)).Samples), len(b.cell(to.Cell(plan.Subject)).Samples)
	}
	for {
		cellX, cellY := b.cell(from.Cell(plan.Subject)), b.cell(to.Cell(plan.Subject))
		if cellX.Failure != nil || cellY.Failure != nil {
			return verdict.Comparison{}, nil
		}
		cellX.Samples, cellY.Samples = cellX.Samples[skipX:], cellY.Samples[skipY:]
		x, y := cellX.Samples, cellY.Samples
		if p.Clock == plan.Wall { // an end takes part in many pairs, and has a budget in each
			x, y = verdict.SideBySide(x, y)
		}
		var c verdict.Comparison
		orders := pairOrders(p, from, to, x, y)
		if len(x) > 0 && len(y) > 0 {
			if c = rule.Compare(x, y); !c.Doubt.Open() {
				return c, nil
			}
		}
		firstLook := len(x) == 0 || len(y) == 0
		for i, cell := range []store.Cell{cellX, cellY} {
			if exhausted(p.Clock, cell) || firstLook && p.Clock == plan.Instructions && len(cell.Samples) > 0 {
				orders[i].count = 0
			}
		}
		if orders = slices.DeleteFunc(orders, func(o order) bool { return o.count <= 0 }); len(orders) == 0 {
			return c, nil
		}
		if err := b.take(ctx, orders); err != nil {
			return c, err
		}
	}
}
