package verdict

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// ResultFormat is the version of the JSON result.
const ResultFormat = 1

// A Result is all the verdicts of a run. Its JSON is the public result.
type Result struct {
	Format   int        `json:"format"`
	Clock    plan.Clock `json:"clock"`
	Complete bool       `json:"complete"` // false for an interrupted run
	Cells    []Cell     `json:"cells"`    // those that were reached, row by row
	Steps    []Step     `json:"steps"`    // none in an unmerged shard
	// Drifts are changes over several releases, no two neighbours of which
	// differ. One that may be there but is not proven is Undecided.
	Drifts  []Step   `json:"drifts"`
	Effects []Effect `json:"effects"`
	// MemorySteps are the same pairs judged by peak memory, with Slower for more.
	MemorySteps []Step `json:"memory_steps"`

	Shard    *plan.Shard       `json:"shard,omitempty"`
	Bracket  *record.Bracket   `json:"bracket,omitempty"`
	Brackets []record.Bracket  `json:"brackets,omitzero"`
	Bisect   *record.Bisection `json:"bisection,omitempty"`
	Images   []record.ImageUse `json:"images"`
	Damage   []string          `json:"damage,omitempty"`
}

// pairs bounds the number of steps and effects. A shard counts those of the
// whole plan, so that merging changes no verdict.
func pairs(m *record.Manifest) int {
	if m.Bisection != nil {
		n := 2 * int(math.Ceil(math.Log2(float64(m.Plan.Length()))+1))
		if m.Bisection.All {
			n *= 4 // a few searches, and the probes between them
		}
		return n
	}
	n := 0
	for _, w := range m.Plan.Workloads {
		points := 1
		for _, param := range w.Params {
			points *= len(param.Values)
		}
		n += points * (len(m.Plan.Releases)*(1+2*len(m.Plan.Variants)) - 1)
	}
	return n
}

// Judge computes the verdicts of a run.
func Judge(run *record.Run) Result {
	res := Result{Format: ResultFormat, Clock: run.Plan.Clock, Complete: run.Complete,
		Cells: []Cell{}, Steps: []Step{}, Drifts: []Step{}, Effects: []Effect{}, MemorySteps: []Step{},
		Shard: run.Shard, Bisect: run.Bisection, Images: append([]record.ImageUse{}, run.Images...), Damage: run.Damage}
	if run.Bisection != nil {
		res.Bracket, res.Brackets = run.Bisection.Bracket, run.Bisection.Brackets
	}
	for _, s := range run.Plan.Series() {
		var measured []string
		for _, release := range run.Plan.Line(s) {
			for _, c := range run.Plan.Workload(s.Workload).Cases() {
				if cell, reached := Summarize(run.Cell(s.On(release).Cell(c))); reached {
					res.Cells = append(res.Cells, cell)
				}
			}
			if Measured(run.Cell(s.On(release).Cell(plan.Subject))) {
				measured = append(measured, release)
			}
		}
		rule := RuleFor(&run.Manifest, s.Workload).Strict()
		res.Effects = append(res.Effects, rule.effects(run, s, measured)...)
		if run.Shard != nil {
			continue
		}
		for _, line := range run.Plan.Lines(measured) {
			var steps []Step
			for i := 1; i < len(line); i++ {
				steps = append(steps, rule.step(run, s, line[i-1], line[i]))
			}
			res.Steps = append(res.Steps, steps...)
			res.Drifts = append(res.Drifts, rule.drifts(run, steps)...)
		}
	}
	for _, step := range res.Steps {
		if memory, known := RuleFor(&run.Manifest, step.Workload).Strict().memoryStep(run, step); known {
			res.MemorySteps = append(res.MemorySteps, memory)
		}
	}
	return res
}

func (r Rule) effects(run *record.Run, s plan.Series, measured []string) []Effect {
	if s.Variant == "" {
		return nil
	}
	var effects []Effect
	stock := plan.Series{Workload: s.Workload, Params: s.Params}
	for _, release := range measured {
		if base := stock.On(release).Cell(plan.Subject); Measured(run.Cell(base)) {
			effects = append(effects, Effect{s.On(release), r.Across(run, base, run, s.On(release).Cell(plan.Subject))})
		}
	}
	return effects
}
