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
	"github.com/slowsince/slowsince/internal/seq"
)

// A Sheet is a run's verdicts, arranged as the matrix.
type Sheet struct {
	run       *record.Run
	result    verdict.Result
	against   *baseline.Result // nil without a baseline
	earlier   *record.Run      // the baseline
	rows      []*row
	bySeries  map[string]*row
	shortfall string // why the run is not all there, or ""
}

// A row is a series across the releases.
type row struct {
	plan.Series
	run, earlier *record.Run // the second is the baseline, or nil
	workload     *plan.Workload
	columns      []*column
	on           map[string]*column // by release
	drifts       []verdict.Step
	metrics      []verdict.Metric // those that are shown: time first, and an advisory one only if it moved
}

// A column is a series on one release. What the run does not have is nil.
type column struct {
	release          string
	subject, control *verdict.Cell
	steps            map[plan.Metric]*verdict.Step // those that end here
	effect           *verdict.Effect
	against          []baseline.Cell
}

// New judges a run.
func New(run *record.Run) *Sheet {
	s := &Sheet{run: run, result: verdict.Judge(run), shortfall: shortfall(run), bySeries: map[string]*row{}}
	for _, series := range run.Plan.Series() {
		r := &row{Series: series, run: run, workload: run.Plan.Workload(series.Workload), on: map[string]*column{}}
		for _, release := range run.Plan.Line(series) {
			if r.on[release] == nil { // a damaged manifest can repeat a name
				r.on[release] = &column{release: release, steps: map[plan.Metric]*verdict.Step{}}
				r.columns = append(r.columns, r.on[release])
			}
		}
		s.rows, s.bySeries[series.Key()] = append(s.rows, r), r
	}
	for _, cell := range s.result.Cells {
		if c := s.row(cell.Series).on[cell.Release]; cell.Case == plan.Control {
			c.control = &cell
		} else {
			c.subject = &cell
		}
	}
	for _, steps := range [][]verdict.Step{s.result.Steps, s.result.MemorySteps, s.result.MetricSteps} {
		for i, step := range steps {
			phrase.DescribeStep(&steps[i])
			s.row(step.Series).on[step.To].steps[step.Metric] = &steps[i]
		}
	}
	for i, effect := range s.result.Effects {
		phrase.Describe(&s.result.Effects[i].Comparison)
		s.row(effect.Series).on[effect.Release].effect = &s.result.Effects[i]
	}
	for i := range s.result.Drifts {
		drift := &s.result.Drifts[i]
		phrase.DescribeStep(drift)
		s.row(drift.Series).drifts = append(s.row(drift.Series).drifts, *drift)
	}
	// A bisection or a shard never meant to fill the matrix: its blanks are no news.
	for _, r := range s.rows {
		r.columns = slices.DeleteFunc(r.columns, func(c *column) bool {
			return c.subject == nil && c.control == nil &&
				(run.Bisection != nil || run.Shard != nil && !run.Shard.Holds(&run.Plan, c.release))
		})
	}
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool { return len(r.columns) == 0 })
	s.chooseMetrics()
	return s
}

func (s *Sheet) chooseMetrics() {
	for _, r := range s.rows {
		var cells []record.Cell
		moved := map[plan.Metric]bool{}
		for _, c := range r.columns {
			cells = append(cells, s.run.Cell(r.On(c.release).Cell(plan.Subject)))
			for m, step := range c.steps {
				moved[m] = moved[m] || step.Change.Moved()
			}
			for _, b := range c.against {
				moved[b.Metric] = moved[b.Metric] || b.Change.Moved()
			}
		}
		for _, drift := range r.drifts {
			moved[drift.Metric] = moved[drift.Metric] || drift.Change.Moved()
		}
		r.metrics = seq.Filter(verdict.Metrics(cells...), func(m verdict.Metric) bool {
			searched := s.run.Bisection != nil && s.run.Bisection.Metric == m.Name
			return m.Name == plan.Time || !m.Advisory || moved[m.Name] || searched
		})
	}
}

// shows reports whether a row shows a metric.
func (r *row) shows(name plan.Metric) bool {
	return slices.ContainsFunc(r.metrics, func(m verdict.Metric) bool { return m.Name == name })
}

func (s *Sheet) row(series plan.Series) *row { return s.bySeries[series.Key()] }

// Compare adds the verdicts against a baseline. An error means that the two runs cannot be compared.
func (s *Sheet) Compare(earlier *record.Run) error {
	against, err := baseline.Compare(earlier, s.run, s.result.Cells)
	if err != nil {
		return err
	}
	s.earlier, s.against = earlier, against
	for _, r := range s.rows {
		r.earlier = earlier
	}
	for i := range against.Cells {
		cell := &against.Cells[i]
		phrase.Describe(&cell.Comparison)
		cell.Warnings = seq.Map(cell.Cautions, phrase.Remark)
		c := s.row(cell.Series).on[cell.Release]
		c.against = append(c.against, *cell)
	}
	s.chooseMetrics()
	return nil
}

// Failed returns the cells that have no timing because something went wrong.
func (s *Sheet) Failed() []plan.CellID {
	return s.cells(func(c verdict.Cell) bool { return c.Status == verdict.Failed })
}

func (s *Sheet) cells(keep func(verdict.Cell) bool) []plan.CellID {
	ids := []plan.CellID{} // which JSON does not write as null
	for _, cell := range seq.Filter(s.result.Cells, keep) {
		ids = append(ids, cell.CellID)
	}
	return ids
}

// baseline returns a verdict against the baseline, or nil.
func (c *column) baseline(which plan.Case, m plan.Metric) *baseline.Cell {
	i := slices.IndexFunc(c.against, func(b baseline.Cell) bool { return b.Case == which && b.Metric == m })
	if i >= 0 {
		return &c.against[i]
	}
	return nil
}

func (c *column) cell(which plan.Case) *verdict.Cell {
	if which == plan.Control {
		return c.control
	}
	return c.subject
}

// reused reports whether the samples come from an earlier run.
func (c *column) reused() bool { return c.subject != nil && c.subject.Reused }

func (r *row) steps(m plan.Metric) []verdict.Step {
	var steps []verdict.Step
	for _, c := range r.columns {
		if step := c.steps[m]; step != nil {
			steps = append(steps, *step)
		}
	}
	return steps
}

// driftsIn returns the row's drifts in one metric.
func (r *row) driftsIn(m plan.Metric) []verdict.Step {
	return seq.Filter(r.drifts, func(d verdict.Step) bool { return d.Metric == m })
}

// releases returns those that have a column in any row, oldest first.
func (s *Sheet) releases() []string {
	shown := map[string]bool{}
	for _, r := range s.rows {
		for _, c := range r.columns {
			shown[c.release] = true
		}
	}
	return seq.Filter(s.run.Plan.ReleaseNames(), func(name string) bool { return shown[name] })
}

// clock says what the times are, and which engine ran which release.
func (s *Sheet) clock() string {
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
		text += ", which counts instructions and takes each as 1 ns"
	}
	return text + "."
}
