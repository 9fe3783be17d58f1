package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
)

func figures(samples []record.Sample, figure func(record.Sample) float64) []float64 {
	xs := make([]float64, len(samples))
	for i, s := range samples {
		xs[i] = figure(s)
	}
	return xs
}

func medianOf(samples []record.Sample, figure func(record.Sample) float64) float64 {
	return median(figures(samples, figure))
}

// TimedOut reports whether the median is hidden by the time limit.
func TimedOut(samples []record.Sample) bool {
	n := 0
	for _, s := range samples {
		if s.TimedOut {
			n++
		}
	}
	return 2*n >= len(samples)
}

// SideBySide returns the samples of a and of b from the rounds that both took
// part in. A host's drift reaches those alike.
func SideBySide(a, b []record.Sample) (x, y []record.Sample) {
	if slices.EqualFunc(a, b, func(s, t record.Sample) bool { return s.Round == t.Round && s.Invocation == t.Invocation }) {
		return a, b // the usual case, spared the copying
	}
	return inRoundsOf(a, b), inRoundsOf(b, a)
}

func inRoundsOf(samples, other []record.Sample) []record.Sample {
	type round struct {
		sitting string
		number  int
	}
	shared := make(map[round]bool, len(other))
	for _, s := range other {
		shared[round{s.Invocation, s.Round}] = true
	}
	return slices.DeleteFunc(slices.Clone(samples), func(s record.Sample) bool { return !shared[round{s.Invocation, s.Round}] })
}
