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
	workload *plan.Workload
	columns  []*column
	on       map[string]*column // by release
	drifts   []verdict.Step
	memory   bool // its memory moved or has a threshold, and so is shown
}

// A column is a series on one release. What the run does not have is nil.
type column struct {
	release          string
	subject, control *verdict.Cell
	step             *verdict.Step // the one that ends here
	memoryStep       *verdict.Step
	effect           *verdict.Effect
	against          []baseline.Cell
}

// New judges a run.
func New(run *record.Run) *Sheet {
	s := &Sheet{run: run, result: verdict.Judge(run), shortfall: shortfall(run), bySeries: map[string]*row{}}
	for _, series := range run.Plan.Series() {
		r := &row{Series: series, workload: run.Plan.Workload(series.Workload), on: map[string]*column{}}
		r.memory = r.workload.MemoryThreshold > 0 || run.Bisection != nil && run.Bisection.Metric == plan.Memory
		for _, release := range run.Plan.Line(series) {
			if r.on[release] == nil { // a damaged manifest can repeat a name
				r.on[release] = &column{release: release}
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
	for _, step := range s.result.Steps {
		s.row(step.Series).on[step.To].step = &step
	}
	for _, step := range s.result.MemorySteps {
		r := s.row(step.Series)
		r.on[step.To].memoryStep, r.memory = &step, r.memory || step.Change.Moved()
	}
	for _, effect := range s.result.Effects {
		s.row(effect.Series).on[effect.Release].effect = &effect
	}
	for _, drift := range s.result.Drifts {
		r := s.row(drift.Series)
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

func (s *Sheet) row(series plan.Series) *row { return s.bySeries[series.Key()] }

// Compare adds the verdicts against a baseline. An error means that the two runs cannot be compared.
func (s *Sheet) Compare(earlier *record.Run) error {
	against, err := baseline.Compare(earlier, s.run, s.result.Cells)
	if err != nil {
		return err
	}
	s.earlier, s.against = earlier, against
	for _, cell := range against.Cells {
		r := s.row(cell.Series)
		c := r.on[cell.Release]
		c.against, r.memory = append(c.against, cell), r.memory || cell.Metric == plan.Memory && cell.Change.Moved()
	}
	return nil
}

// Failed returns the cells that have no timing because something went wrong.
func (s *Sheet) Failed() []plan.CellID {
	return s.cells(func(c verdict.Cell) bool { return c.Status == verdict.Failed })
}

func (s *Sheet) cells(keep func(verdict.Cell) bool) []plan.CellID {
	ids := []plan.CellID{} // which JSON does not write as null
	for _, cell := range having(s.result.Cells, keep) {
		ids = append(ids, cell.CellID)
	}
	return ids
}

// baseline returns a verdict against the baseline, or nil.
func (c *column) baseline(which plan.Case, m plan.Metric) *baseline.Cell {
	if i := slices.IndexFunc(c.against, func(b baseline.Cell) bool { return b.Case == which && b.Metric == m }); i >= 0 {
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
		if m == plan.Memory && c.memoryStep != nil {
			steps = append(steps, *c.memoryStep)
		} else if m != plan.Memory && c.step != nil {
			steps = append(steps, *c.step)
		}
	}
	return steps
}

// releases returns those that have a column in any row, oldest first.
func (s *Sheet) releases() []string {
	shown := map[string]bool{}
	for _, r := range s.rows {
		for _, c := range r.columns {
			shown[c.release] = true
		}
	}
	return having(s.run.Plan.ReleaseNames(), func(name string) bool { return shown[name] })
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
