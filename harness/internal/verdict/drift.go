package verdict

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// drifts looks in each stretch of a metric's steps that did not move for the largest rise and the largest fall.
func drifts(run *record.Run, m Metric, steps []Step) []Step {
	var found []Step
	start := 0
	for end := 0; end <= len(steps); end++ {
		if end < len(steps) && quiet(steps[end]) {
			continue
		}
		for _, sign := range []float64{1, -1} {
			if d, ok := drift(run, m, steps[start:end], sign); ok {
				found = append(found, d)
			}
		}
		start = end + 1
	}
	return found
}

// quiet reports whether a drift may lie across a step. An open one counts only if it will get more
// samples, which would expose two ends that differ by chance.
func quiet(s Step) bool {
	return s.Change == Same || !s.AtLeast && (s.Doubt.Open() && !s.Advisory || s.Doubt == AtThreshold)
}

func drift(run *record.Run, m Metric, stretch []Step, sign float64) (Step, bool) {
	if len(stretch) < 2 {
		return Step{}, false
	}
	cells := []record.Cell{run.Cell(stretch[0].On(stretch[0].From).Cell(plan.Subject))}
	for _, step := range stretch {
		cells = append(cells, run.Cell(step.On(step.To).Cell(plan.Subject)))
	}
	level := seq.Map(cells, func(c record.Cell) float64 { return sign * math.Log(max(m.Median(c.Samples), tiny)) })
	from, to, lowest := 0, 2, 0
	for j := 2; j < len(level); j++ {
		if level[j-2] < level[lowest] {
			lowest = j - 2
		}
		if level[j]-level[lowest] > level[to]-level[from] {
			from, to = lowest, j
		}
	}
	if level[to]-level[from] <= math.Log1p(m.Threshold) {
		return Step{}, false
	}
	// The pair was picked from all there are, so it pays for all of them.
	strict := standardFor(cells[from], cells[to], m)
	strict.alpha /= float64(len(cells))
	d := newStep(run, cells[from], cells[to], m, strict)
	// An undecided step within it already says that this stretch is in doubt.
	told := slices.ContainsFunc(stretch[from:to], func(s Step) bool { return s.Change == Undecided })
	return d, d.Change.Moved() || d.Change == Undecided && !told
}
