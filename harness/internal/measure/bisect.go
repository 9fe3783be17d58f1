package measure

import (
	"context"
	"errors"
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// Bisect searches a line of releases, and records in the manifest how that ends.
func (s *Sampler) Bisect(ctx context.Context, series plan.Series, line []string) error {
	result, err := bisect.Search(ctx, judge{s, series, line}, 0, len(line)-1)
	return errors.Join(err, s.Log.Update(func(m *record.Manifest) {
		found := m.Bisection
		found.Outcome = result.Outcome
		for _, i := range result.Visited {
			found.Visited = append(found.Visited, line[i])
		}
		for _, n := range result.Notes {
			found.Notes = append(found.Notes, fmt.Sprintf(remarks[n.Remark], line[n.Release], line[n.From], line[n.To]))
		}
		if result.Outcome == record.Narrowed || result.Outcome == record.Range {
			from, to := line[result.From], line[result.To]
			found.Bracket = &record.Bracket{From: from, To: to, Skipped: m.Plan.Between(from, to)}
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
	sampler *Sampler
	series  plan.Series
	line    []string
}

func (j judge) Compare(ctx context.Context, from, to int, afresh bool) (verdict.Comparison, error) {
	return j.sampler.Compare(ctx, j.series.On(j.line[from]), j.series.On(j.line[to]), plan.Time, afresh)
}

func (j judge) Broken(release int) bool {
	return j.sampler.cell(j.series.On(j.line[release]).Cell(plan.Subject)).Failure != nil
}
