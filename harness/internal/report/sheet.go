// Package report presents a run folder: on the terminal, as a page, and in
// formats for other programs. It needs nothing but the folder. The matrix is
// arranged once (sheet.go) and the sentences are written once (verdicts.go,
// caveats.go); a format only lays them out and escapes them.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// A sheet is a run's verdicts, arranged as the matrix.
type sheet struct {
	run       *record.Run
	result    verdict.Result
	against   *baseline.Result // nil without a baseline
	rows      []*row
	shortfall string // why the run is not all there, or ""
}

// A row is a series across the releases.
type row struct {
	plan.Series
	workload *plan.Workload
	columns  []*column
	drifts   []verdict.Step
}

// A column is a series on one release. What the run does not have is nil.
type column struct {
	release          string
	subject, control *verdict.Cell
	step             *verdict.Step // the one that ends here
	effect           *verdict.Effect
}

func newSheet(run *record.Run) *sheet {
	s := &sheet{run: run, result: verdict.Judge(run), shortfall: shortfall(run)}
	rows, columns := map[string]*row{}, map[string]*column{}
	for _, series := range run.Plan.Series() {
		r := &row{Series: series, workload: run.Plan.Workload(series.Workload)}
		for _, release := range run.Plan.Line(series) {
			if key := series.On(release).Key(); columns[key] == nil { // a damaged manifest can repeat a name
				columns[key] = &column{release: release}
				r.columns = append(r.columns, columns[key])
			}
		}
		s.rows, rows[series.Key()] = append(s.rows, r), r
	}
	for i, cell := range s.result.Cells {
		if c := columns[cell.Unit.Key()]; cell.Case == plan.Control {
			c.control = &s.result.Cells[i]
		} else {
			c.subject = &s.result.Cells[i]
		}
	}
	for i, step := range s.result.Steps {
		columns[step.On(step.To).Key()].step = &s.result.Steps[i]
	}
	for i, effect := range s.result.Effects {
		columns[effect.Key()].effect = &s.result.Effects[i]
	}
	for _, drift := range s.result.Drifts {
		r := rows[drift.Key()]
		r.drifts = append(r.drifts, drift)
	}
	// A bisection or a shard never meant to fill the matrix: its blanks are no news.
	for _, r := range s.rows {
		r.columns = slices.DeleteFunc(r.columns, func(c *column) bool {
			return c.subject == nil && c.control == nil &&
				(run.Bisection != nil || run.Shard != nil && !run.Shard.Holds(&run.Plan, c.release))
		})
	}
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool { return len(r.columns) == 0 })
	return s
}

func (c *column) cell(which plan.Case) *verdict.Cell {
	if which == plan.Control {
		return c.control
	}
	return c.subject
}

// column returns the row's column for a release, or nil.
func (r *row) column(release string) *column {
	if i := slices.IndexFunc(r.columns, func(c *column) bool { return c.release == release }); i >= 0 {
		return r.columns[i]
	}
	return nil
}

func (r *row) steps() []verdict.Step {
	var steps []verdict.Step
	for _, c := range r.columns {
		if c.step != nil {
			steps = append(steps, *c.step)
		}
	}
	return steps
}

// releases returns those that have a column in any row, oldest first.
func (s *sheet) releases() []string {
	shown := map[string]bool{}
	for _, r := range s.rows {
		for _, c := range r.columns {
			shown[c.release] = true
		}
	}
	return slices.DeleteFunc(s.run.Plan.ReleaseNames(), func(name string) bool { return !shown[name] })
}

// clock says what the times are, and which engine ran which release.
func (s *sheet) clock() string {
	var engines groups[string, string]
	for _, cell := range s.result.Cells {
		if cell.Engine != "" {
			engines.addOnce(cell.Engine, cell.Release)
		}
	}
	var ran []string
	for engine, releases := range engines.all() {
		if len(engines.keys) > 1 {
			engine += " for " + phrase.List(releases)
		}
		ran = append(ran, engine)
	}
	text := "Times are medians on the " + s.run.Plan.Clock.Name()
	if len(ran) > 0 {
		text += fmt.Sprintf(" (engine: %s)", strings.Join(ran, "; "))
	}
	if s.run.Plan.Clock.Repeatable() {
		text += ", where an instruction takes 1 ns"
	}
	return text + "."
}
