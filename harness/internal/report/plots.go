package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// releasePlots returns time against release, for each row that has two releases and a timing.
func releasePlots(rows []*row) []chart.Plot {
	drawn := func(r *row) bool { return len(r.columns) > 1 && slices.ContainsFunc(r.columns, (*column).measured) }
	return seq.Map(seq.Filter(rows, drawn), (*row).plot)
}

func (c *column) measured() bool { return c.subject != nil && c.subject.Status != verdict.Failed }

func (r *row) plot() chart.Plot {
	names := seq.Map(r.columns, func(c *column) string { return c.release })
	var lines []chart.Line
	for _, which := range r.workload.Cases() {
		line := chart.Line{Name: phrase.Role(which)}
		for i, c := range r.columns {
			if cell := c.cell(which); cell != nil {
				point := chart.At(float64(i), *cell)
				point.Apart = c.steps[plan.Time] != nil && c.steps[plan.Time].Doubt == verdict.OtherMachine
				line.Points = append(line.Points, point)
			}
		}
		lines = append(lines, line)
	}
	var bands []chart.Band
	mark := func(steps []verdict.Step, kind string) {
		for _, step := range steps {
			if step.Change.Moved() {
				bands = append(bands, chart.Band{
					From: float64(slices.Index(names, step.From)), To: float64(slices.Index(names, step.To)),
					Label: kind + phrase.Short(step.Comparison), Tone: phrase.Tone(step.Change)})
			}
		}
	}
	mark(r.steps(plan.Time), "")
	mark(r.driftsIn(plan.Time), "drift ")
	return chart.Over(r.Label(), names, lines, bands)
}

// sweepPlots returns time against size for each numeric parameter that varies,
// with the others held still.
func sweepPlots(every []*row) []chart.Plot {
	type sweep struct{ rest, param string }
	var sweeps groups[sweep, *row]
	for _, r := range every {
		for _, param := range r.workload.Params {
			if size(r, param.Name) > 0 && len(param.Values) > 1 {
				rest := plan.Series{Workload: r.Workload, Variant: r.Variant, Params: maps.Clone(r.Params)}
				delete(rest.Params, param.Name)
				sweeps.add(sweep{rest.Label(), param.Name}, r)
			}
		}
	}
	var plots []chart.Plot
	for key, rows := range sweeps.all() {
		slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(size(a, key.param), size(b, key.param)) })
		releases, all := telling(rows)
		if len(rows) < 2 || all == 0 {
			continue
		}
		var lines []chart.Line
		for _, release := range releases {
			line := chart.Line{Name: release}
			for _, r := range rows {
				if c := r.on[release]; c != nil && c.subject != nil {
					line.Points = append(line.Points, chart.At(size(r, key.param), *c.subject))
				}
			}
			lines = append(lines, line)
		}
		plot := chart.LogLog(key.rest+": time against "+key.param, lines)
		if len(releases) < all {
			plot.Caption = fmt.Sprintf("%d of %d releases are drawn: the first, the last, and those beside a step.",
				len(releases), all)
		}
		plots = append(plots, plot)
	}
	return plots
}

// size returns a parameter's value, or 0 if it is no number.
func size(r *row, param string) float64 {
	if n, ok := r.Params[param].Number(); ok {
		return n
	}
	return 0
}

// telling returns the releases to draw in a sweep, and how many were measured.
func telling(rows []*row) (releases []string, measured int) {
	var all, wanted []string
	for _, r := range slices.Backward(rows) { // the largest size shows a step best
		for _, step := range r.steps(plan.Time) {
			if step.Change.Moved() {
				wanted = append(wanted, step.From, step.To)
			}
		}
	}
	for _, r := range rows {
		for _, c := range r.columns {
			if c.measured() && !slices.Contains(all, c.release) {
				all = append(all, c.release)
			}
		}
	}
	if len(all) <= chart.MostLines {
		return all, len(all)
	}
	chosen := map[string]bool{all[0]: true, all[len(all)-1]: true}
	for _, release := range wanted {
		if len(chosen) < chart.MostLines {
			chosen[release] = true
		}
	}
	return seq.Filter(all, func(release string) bool { return chosen[release] }), len(all)
}
