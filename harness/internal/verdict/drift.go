package verdict

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// drifts looks in each stretch of steps that did not move for the largest rise
// and the largest fall.
func (r Rule) drifts(run *record.Run, steps []Step) []Step {
	var found []Step
	start := 0
	for end := 0; end <= len(steps); end++ {
		if end < len(steps) && quiet(steps[end]) {
			continue
		}
		for _, sign := range []float64{1, -1} {
			if drift, ok := r.drift(run, steps[start:end], sign); ok {
				found = append(found, drift)
			}
		}
		start = end + 1
	}
	return found
}

func quiet(s Step) bool {
	return s.Change == Same || !s.AtLeast && (s.Doubt.Open() || s.Doubt == AtThreshold)
}

func (r Rule) drift(run *record.Run, stretch []Step, sign float64) (Step, bool) {
	if len(stretch) < 2 {
		return Step{}, false
	}
	s, releases := stretch[0].Series, []string{stretch[0].From}
	for _, step := range stretch {
		releases = append(releases, step.To)
	}
	level := make([]float64, len(releases))
	for i, release := range releases {
		level[i] = sign * math.Log(medianOf(run.Cell(s.On(release).Cell(plan.Subject)).Samples, seconds))
	}
	from, to, lowest := 0, 2, 0
	for j := 2; j < len(level); j++ {
		if level[j-2] < level[lowest] {
			lowest = j - 2
		}
		if level[j]-level[lowest] > level[to]-level[from] {
			from, to = lowest, j
		}
	}
	if level[to]-level[from] <= math.Log1p(r.Threshold) {
		return Step{}, false
	}
	// The pair was picked from all there are, so it pays for all of them.
	r.Alpha /= float64(len(releases))
	drift := r.step(run, s, releases[from], releases[to])
	if drift.Change.Moved() {
		return drift, true
	}
	// An undecided step within it already says that this stretch is in doubt.
	for _, step := range stretch[from:to] {
		if step.Change == Undecided {
			return Step{}, false
		}
	}
	return drift, drift.Change == Undecided
}
