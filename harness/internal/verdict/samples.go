package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

func medianOf(samples []record.Sample, figure func(record.Sample) float64) float64 {
	return median(seq.Map(samples, figure))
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
// part in. A host's drift reaches those alike. x[i] and y[i] are of one round.
func SideBySide(a, b []record.Sample) (x, y []record.Sample) {
	together := func(s, t record.Sample) bool { return s.Round == t.Round && s.Invocation == t.Invocation }
	if slices.EqualFunc(a, b, together) {
		return a, b // the usual case, spared the copying
	}
	type round struct {
		sitting string
		number  int
	}
	ofB := make(map[round]int, len(b))
	for i, s := range b {
		ofB[round{s.Invocation, s.Round}] = i
	}
	for _, s := range a {
		if i, shared := ofB[round{s.Invocation, s.Round}]; shared {
			x, y = append(x, s), append(y, b[i])
		}
	}
	return x, y
}

func seconds(s record.Sample) float64 { return s.Real }

func kilobytes(s record.Sample) float64 { return float64(s.MaxRSS + s.ServerRSS) }

func countsIdle(samples []record.Sample) bool { return samples[0].Idle != nil }

// own, idle and others are the three parts of a sample's time.
func own(s record.Sample) float64 { return s.User + s.Sys }

func idle(s record.Sample) float64 {
	if s.Idle == nil {
		return 0
	}
	return *s.Idle
}

func others(s record.Sample) float64 { return max(s.Real-own(s)-idle(s), 0) }
