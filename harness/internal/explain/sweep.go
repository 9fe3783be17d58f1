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

	// longestDoubled is the time, in the guest's seconds, past which no size above the run's own is tried.
	// Twice the size of a quadratic command then takes up to 20 s, which is minutes under emulation.
	longestDoubled = 5

	// wallDrift is the share by which a host's speed may change between two guests' turns.
	wallDrift = 0.05
)

// A timedSize is one size that a side has a time for.
type timedSize struct {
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
		numeric := !slices.ContainsFunc(param.Values, func(v plan.Value) bool {
			n, ok := v.Number()
			return !ok || n < 0
		})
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

// sweepSizes returns the listed sizes and, until there are enough, halves of the
// largest. Only if those run out does it double, which costs more.
func sweepSizes(listed []plan.Value) []plan.Value {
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

// sweep times both sides at several sizes, and fits a curve to each.
func (x *Explainer) sweep(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if e.OnProcessor() { // the run's other sizes were not timed beside this one
		return nil
	}
	a, b := axis(sides[0].workload), axis(sides[1].workload)
	if a == nil || b == nil || a.Name != b.Name {
		e.Gaps = append(e.Gaps, evidence.Gap{Topic: evidence.OfGrowth, Cause: evidence.NoSize})
		return nil
	}
	g := &evidence.Growth{Param: a.Name}
	e.Growth = g
	return x.both(sides, func(i int, s *side) error {
		err := s.timeSizes(ctx, axis(s.workload))
		for _, r := range s.sizes {
			g.Points[i] = append(g.Points[i], r.Point)
		}
		g.Fits[i] = growth.Of(g.Points[i])
		return err
	})
}

// timeSizes times the sizes from the smallest up, until one times out.
func (s *side) timeSizes(ctx context.Context, param *plan.Param) error {
	sizes := param.Values
	if param.Name == s.workload.Size {
		sizes = sweepSizes(sizes)
	}
	sizes = slices.SortedFunc(slices.Values(sizes), bySize)
	own, last, clock := s.cell.Params[param.Name], 0.0, s.Run.Plan.Clock
	for _, size := range slices.CompactFunc(sizes, func(a, b plan.Value) bool { return bySize(a, b) == 0 }) {
		cell, gap := s.cell, evidence.Gap{Topic: evidence.OfGrowth, Size: param.Name + "=" + size.Text}
		cell.Params = cell.Params.With(param.Name, size)
		earlier, _ := s.timed.Load(cell.Key())
		samples, _ := earlier.([]record.Sample)
		// The wall clock drifts, so the run's times do not mix with new ones.
		if c := s.Run.Cell(cell); verdict.Measured(c) && (clock.Repeatable() || len(sizes) == len(param.Values)) {
			samples = c.Samples
		}
		if samples == nil {
			if bySize(size, own) > 0 && last > longestDoubled {
				gap.Cause = evidence.OverLimit
				s.addGap(gap)
				return nil
			}
			if err := s.with(ctx, cell.Params, "sweep", s.sampling(ctx, &samples, s.enough)); err != nil {
				if err = s.tolerate(err, gap); err != nil || s.down != nil {
					return err
				}
				continue
			}
			s.timed.Store(cell.Key(), samples)
		}
		usage := usageOf(samples)
		if last = usage.Real; usage.TimedOut {
			gap.Cause = evidence.TimedOut
			s.addGap(gap)
			return nil
		}
		noise := max(clock.Floor().At(usage.Real), medianError(samples)/usage.Real)
		if !clock.Repeatable() {
			noise = max(noise, wallDrift)
		}
		point := growth.Point{Size: sizeOf(size), Seconds: usage.Real, Noise: noise}
		s.sizes = append(s.sizes, timedSize{point, cell.Params, usage})
	}
	return nil
}

// medianError estimates the standard error of the median time. Like the median,
// it ignores the odd sample that something else in the guest has slowed.
func medianError(samples []record.Sample) float64 {
	const normal = 1.48 * 1.25 // from median to standard deviation, and from a mean's error to a median's
	median := reals(samples).Quantile(0.5)
	deviations := figures(samples, func(s record.Sample) float64 { return math.Abs(s.Real - median) })
	return normal * deviations.Quantile(0.5) / math.Sqrt(float64(len(samples)))
}

// enough is the stopRule for a size and for a mixture. An odd count has a sample for its median.
func (x *Explainer) enough(samples []record.Sample) bool {
	if !x.Run.Plan.Clock.Repeatable() {
		return len(samples) == wallSamples
	}
	return len(samples) == instructionSamples || len(samples)%2 == 1 && reals(samples).Sum() >= enoughSeconds
}
