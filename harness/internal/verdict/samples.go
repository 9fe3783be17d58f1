package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/store"
)

// medianOf returns the median of one figure of the samples.
func medianOf(samples []store.Sample, figure func(store.Sample) float64) float64 {
	xs := make([]float64, len(samples))
	for i, s := range samples {
		xs[i] = figure(s)
	}
	return median(xs)
}

func reals(samples []store.Sample) []float64 {
	xs := make([]float64, len(samples))
	for i, s := range samples {
		xs[i] = s.Real
	}
	return xs
}

// TimedOut reports whether the median is hidden by the time limit.
func TimedOut(samples []store.Sample) bool {
	n := 0
	for _, s := range samples {
		if s.TimedOut {
			n++
		}
	}
	return 2*n >= len(samples)
}

func waited(samples []store.Sample) bool {
	return medianOf(samples, func(s store.Sample) float64 { return (s.User + s.Sys) / s.Real }) < 0.5
}

func readDisk(samples []store.Sample) bool {
	return medianOf(samples, func(s store.Sample) float64 { return float64(s.BlocksIn) }) >= 1
}

// SideBySide returns the samples of a and of b from the rounds that both took
// part in. A host's drift reaches those alike.
func SideBySide(a, b []store.Sample) (x, y []store.Sample) {
	if slices.EqualFunc(a, b, func(s, t store.Sample) bool { return s.Round == t.Round && s.Sitting == t.Sitting }) {
		return a, b // the usual case, spared the copying
	}
	return inRoundsOf(a, b), inRoundsOf(b, a)
}

func inRoundsOf(samples, other []store.Sample) []store.Sample {
	type round struct {
		sitting string
		number  int
	}
	shared := make(map[round]bool, len(other))
	for _, s := range other {
		shared[round{s.Sitting, s.Round}] = true
	}
	return slices.DeleteFunc(slices.Clone(samples), func(s store.Sample) bool { return !shared[round{s.Sitting, s.Round}] })
}
