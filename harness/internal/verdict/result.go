package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// ResultFormat is the version of the JSON result.
const ResultFormat = 1

// A Result is all the verdicts of a run. Its JSON is the public result.
type Result struct {
	Format   int        `json:"format"`
	Clock    plan.Clock `json:"clock"`
	Complete bool       `json:"complete"` // false for an interrupted run
	Cells    []Cell     `json:"cells"`    // those that were reached, row by row
	ByMetric[Step]
	// Drifts are changes in any metric over several releases, no two neighbours of
	// which differ. One that may be there but is not proven is Undecided.
	Drifts  []Step   `json:"drifts"`
	Effects []Effect `json:"effects"`

	Shard    *plan.Shard       `json:"shard,omitempty"`
	Bracket  *record.Bracket   `json:"bracket,omitempty"`
	Brackets []record.Bracket  `json:"brackets,omitzero"`
	Bisect   *record.Bisection `json:"bisection,omitempty"`
	Images   []record.ImageUse `json:"images"`
	Damage   []string          `json:"damage,omitempty"`
}

// ByMetric holds steps in the three lists that the public JSON has for them.
type ByMetric[T any] struct {
	Steps       []T `json:"steps"` // in time
	MemorySteps []T `json:"memory_steps"`
	MetricSteps []T `json:"metric_steps"` // in the numbers that commands report
}

// NoSteps returns empty lists, which JSON does not write as null.
func NoSteps[T any]() ByMetric[T] { return ByMetric[T]{[]T{}, []T{}, []T{}} }

// Add puts steps in their metric's list.
func (b *ByMetric[T]) Add(m plan.Metric, steps ...T) {
	list := &b.MetricSteps
	switch m {
	case plan.Time:
		list = &b.Steps
	case plan.Memory:
		list = &b.MemorySteps
	}
	*list = append(*list, steps...)
}

// AllSteps returns the steps of every metric, those in time first.
func (b ByMetric[T]) AllSteps() []T { return slices.Concat(b.Steps, b.MemorySteps, b.MetricSteps) }

// Pairs returns one step for each pair of cells that has a verdict: that in time, if time is judged.
func (res Result) Pairs() (pairs []Step) {
	seen := map[string]bool{}
	for _, s := range slices.Concat(res.Steps, res.MetricSteps) {
		if key := s.On(s.To).Key(); !seen[key] {
			seen[key], pairs = true, append(pairs, s)
		}
	}
	return pairs
}

// Judge computes the verdicts of a run. An unmerged shard has no steps.
func Judge(run *record.Run) Result {
	res := Result{Format: ResultFormat, Clock: run.Plan.Clock, Complete: run.Complete,
		Cells: []Cell{}, ByMetric: NoSteps[Step](), Drifts: []Step{}, Effects: []Effect{},
		Shard: run.Shard, Bisect: run.Bisection, Images: append([]record.ImageUse{}, run.Images...), Damage: run.Damage}
	if run.Bisection != nil {
		res.Bracket, res.Brackets = run.Bisection.Bracket, run.Bisection.Brackets
	}
	for _, s := range run.Plan.Series() {
		var measured []string
		subjects := map[string]record.Cell{}
		for _, release := range run.Plan.Line(s) {
			for _, which := range run.Plan.Workload(s.Workload).Cases() {
				c := run.Cell(s.On(release).Cell(which))
				if cell, reached := Summarize(c); reached {
					res.Cells = append(res.Cells, cell)
				}
				if which == plan.Subject && Measured(c) {
					measured, subjects[release] = append(measured, release), c
					res.addEffect(run, c)
				}
			}
		}
		for _, line := range run.Plan.Lines(measured) {
			if run.Shard == nil && len(line) > 1 {
				res.addLine(run, seq.Map(line, func(release string) record.Cell { return subjects[release] }))
			}
		}
	}
	return res
}

// addLine judges each metric along a line of cells, between the neighbours that both have it.
func (res *Result) addLine(run *record.Run, line []record.Cell) {
	for _, m := range Metrics(line...) {
		var steps []Step
		for i := 1; i <= len(line); i++ {
			if i < len(line) && m.Between(line[i-1], line[i]) {
				steps = append(steps, newStep(run, line[i-1], line[i], m, standardFor(line[i-1], line[i], m)))
				continue
			}
			res.Add(m.Name, steps...)
			res.Drifts, steps = append(res.Drifts, drifts(run, m, steps)...), nil
		}
	}
}

func (res *Result) addEffect(run *record.Run, c record.Cell) {
	if c.Variant == "" {
		return
	}
	if base := run.Cell(c.Stock().Cell(plan.Subject)); Measured(base) {
		res.Effects = append(res.Effects, Effect{c.Unit, Compare(base, c, Time(c))})
	}
}
