package chart

import (
	"math"
	"strconv"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A scale is the axis of time. A linear one starts at zero, so that noise looks
// as small as it is.
type scale struct {
	log    bool
	values []float64 // of the ticks, rising; the first and last are the axis's ends
}

// widestLinear is the ratio of times past which the shorter would lie on the axis.
const widestLinear = 20

func newScale(lines []Line, log bool) scale {
	low, high := math.Inf(1), 0.0
	for _, line := range lines {
		for _, p := range line.Points {
			if p.Status != verdict.Failed {
				low, high = min(low, bounded(p.Low)), max(high, bounded(p.High))
			}
		}
	}
	if high == 0 {
		low, high = 1, 1
	}
	if log || high > widestLinear*low {
		return scale{true, logTicks(low, high)}
	}
	step := roundUp(high / 4.5)
	values := []float64{0}
	for i := 1.0; values[len(values)-1] < high; i++ {
		values = append(values, i*step)
	}
	return scale{false, values}
}

// bounded keeps a time from a damaged file on the page.
func bounded(seconds float64) float64 { return min(max(seconds, 1e-9), 1e9) }

// roundUp returns the least of 1, 2, 5, 10, 20 and so on that is not below x.
func roundUp(x float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if m*decade >= x {
			return m * decade
		}
	}
	return 10 * decade
}

func logTicks(low, high float64) []float64 {
	first, next := roundUp(low/2.6), func(v float64) float64 { return roundUp(v * 1.5) }
	if high > 100*low {
		factor := math.Pow(10, math.Ceil(math.Log10(high/low)/6))
		first, next = math.Pow(10, math.Floor(math.Log10(low))), func(v float64) float64 { return v * factor }
	}
	values := []float64{first, next(first)}
	for values[len(values)-1] < high {
		values = append(values, next(values[len(values)-1]))
	}
	return values
}

func (s scale) at(seconds float64) float64 {
	low, high := s.values[0], s.values[len(s.values)-1]
	share := bounded(seconds) / high
	if s.log {
		share = math.Log(bounded(seconds)/low) / math.Log(high/low)
	}
	return round(bottom - share*(bottom-top))
}

func (s scale) ticks() []Tick {
	var ticks []Tick
	for _, v := range s.values {
		if v == 0 {
			ticks = append(ticks, Tick{bottom, "0"})
			continue
		}
		per, unit := phrase.Unit(v)
		ticks = append(ticks, Tick{s.at(v), strconv.FormatFloat(v*per, 'g', 5, 64) + " " + unit})
	}
	return ticks
}
