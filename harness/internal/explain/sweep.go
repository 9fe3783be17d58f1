package explain

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/growth"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// wantedSizes are two more than a fit needs: one to test it, one to spare.
	wantedSizes = growth.MinPoints + 2

	// Counted instructions repeat so closely that a long command needs one sample.
	// A short one needs more, since a tick's work is a large share of it.
	instructionSamples = 7
	enoughSeconds      = 0.2
	wallSamples        = 5

	// wallDrift is the share by which a host's speed may change between two guests' turns.
	wallDrift = 0.05
)

// A rung is one size that a side has a time for.
type rung struct {
	growth.Point
	params plan.Params
	usage  evidence.Usage
}

// axis returns the parameter that a workload's growth is against: its size, or
// else its longest sweep of numbers. It is nil if there is none.
func axis(w *plan.Workload) *plan.Param {
	var longest *plan.Param
	for i, param := range w.Params {
		if param.Name == w.Size {
			return &w.Params[i]
		}
		numeric := !slices.ContainsFunc(param.Values, func(v plan.Value) bool { n, ok := v.Number(); return !ok || n < 0 })
		if numeric && len(param.Values) > 1 && (longest == nil || len(param.Values) > len(longest.Values)) {
			longest = &w.Params[i]
		}
	}
	return longest
}

func sizeOf(v plan.Value) float64 {
	n, _ := v.Number() // 0 in a manifest that was edited
	return n
}

func bySize(a, b plan.Value) int { return cmp.Compare(sizeOf(a), sizeOf(b)) }

// ladder returns the listed sizes and, until there are enough, halves of the
// largest. Only if those run out does it double, which costs more.
func ladder(listed []plan.Value) []plan.Value {
	sizes := slices.Clone(listed)
	top := sizeOf(slices.MaxFunc(listed, bySize))
	whole := !slices.ContainsFunc(listed, func(v plan.Value) bool { return sizeOf(v) != math.Trunc(sizeOf(v)) })
	for _, factor := range []float64{1. / 2, 1. / 4, 1. / 8, 1. / 16, 2, 4, 8} {
		n := top * factor
		if whole {
			n = math.Floor(n)
		}
		v := plan.Value{Text: strconv.FormatFloat(n, 'f', -1, 64), Literal: true}
		full := len(sizes) >= wantedSizes || factor > 1 && len(sizes) > growth.MinPoints
		if !full && n > 0 && !slices.ContainsFunc(sizes, func(have plan.Value) bool { return bySize(have, v) == 0 }) {
			sizes = append(sizes, v)
		}
	}
	return sizes
}

func (x *Explainer) sweep(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	a, b := axis(sides[0].workload), axis(sides[1].workload)
	if a == nil || b == nil || a.Name != b.Name {
		sides[0].gap(evidence.OfGrowth, `there is no size to vary; name a parameter under "size", or give one a list of numbers`)
		return nil
	}
	g := &evidence.Growth{Param: a.Name}
	e.Growth = g
	return x.both(ctx, sides, func(ctx context.Context, i int, s *side) error {
		err := s.climb(ctx, axis(s.workload))
		for _, r := range s.rungs {
			g.Points[i] = append(g.Points[i], r.Point)
		}
		g.Fits[i] = growth.Of(g.Points[i])
		return err
	})
}

// climb times the sizes from the smallest up, until one times out.
func (s *side) climb(ctx context.Context, param *plan.Param) error {
	sizes := param.Values
	if param.Name == s.workload.Size {
		sizes = ladder(sizes)
	}
	sizes = slices.SortedFunc(slices.Values(sizes), bySize)
	left := sweepRuns * s.ownCost()
	for _, size := range slices.CompactFunc(sizes, func(a, b plan.Value) bool { return bySize(a, b) == 0 }) {
		cell, at := s.cell, param.Name+"="+size.Text
		cell.Params = cell.Params.With(param.Name, size)
		// The wall clock drifts, so the run's times do not mix with new ones.
		samples := s.known(cell, s.Run.Plan.Clock.Repeatable() || len(sizes) == len(param.Values))
		if samples == nil {
			cost := s.guestCost(s.foresee(sizeOf(size)))
			if cost > left {
				s.gap(evidence.OfGrowth, "%s on %s, which would take several times as long as the run did", at, s.name())
				continue
			}
			var err error
			if samples, err = s.sample(ctx, cell.Params, "sweep", nil, s.enough); err != nil {
				if err = s.excuse(evidence.OfGrowth, at, err); err != nil || s.down != nil {
					return err
				}
				left -= cost
				continue
			}
			left -= s.guestCost(samples[0].Real)
			s.remember(cell, samples)
		}
		usage := usageOf(samples)
		if usage.TimedOut {
			s.gap(evidence.OfGrowth, "sizes from %s up on %s, where the command times out", at, s.name())
			return nil
		}
		noise := max(s.apartNoise(usage.Real), medianError(samples)/usage.Real)
		s.rungs = append(s.rungs, rung{growth.Point{Size: sizeOf(size), Seconds: usage.Real, Noise: noise}, cell.Params, usage})
	}
	return nil
}

// apartNoise is the share by which two equal guests may differ when they are not sampled in turns.
func (x *Explainer) apartNoise(seconds float64) float64 {
	if clock := x.Run.Plan.Clock; clock.Repeatable() {
		return clock.NoiseFloor(seconds)
	}
	return wallDrift
}

// medianError estimates the standard error of the median time. Like the median,
// it ignores the odd sample that something else in the guest has slowed.
func medianError(samples []record.Sample) float64 {
	const normal = 1.48 * 1.25 // from median to standard deviation, and from a mean's error to a median's
	median := reals(samples).Quantile(0.5)
	deviations := figures(samples, func(s record.Sample) float64 { return math.Abs(s.Real - median) })
	return normal * deviations.Quantile(0.5) / math.Sqrt(float64(len(samples)))
}

// foresee guesses the time at a size from the last one, as if the growth were quadratic.
func (s *side) foresee(size float64) float64 {
	if len(s.rungs) == 0 || s.rungs[len(s.rungs)-1].Size == 0 {
		return 0
	}
	last := s.rungs[len(s.rungs)-1]
	guess := last.Seconds * size * size / (last.Size * last.Size)
	if size <= sizeOf(s.cell.Params[axis(s.workload).Name]) {
		return min(guess, s.usage.Real)
	}
	return guess
}

// known returns the samples that there are of a cell, or nil.
func (x *Explainer) known(cell plan.CellID, fromRun bool) []record.Sample {
	if recorded := x.Run.Cell(cell); fromRun && verdict.Measured(recorded) {
		return recorded.Samples
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.timed[cell.Key()]
}

// remember keeps samples for known.
func (x *Explainer) remember(cell plan.CellID, samples []record.Sample) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.timed == nil {
		x.timed = map[string][]record.Sample{}
	}
	x.timed[cell.Key()] = samples
}

func (x *Explainer) enough(samples []record.Sample) bool {
	switch {
	case len(samples) == 0:
		return false
	case samples[0].TimedOut:
		return true
	case !x.Run.Plan.Clock.Repeatable():
		return len(samples) == wallSamples
	}
	return len(samples) == instructionSamples || len(samples)%2 == 1 && reals(samples).Sum() >= enoughSeconds
}
