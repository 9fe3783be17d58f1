package explain

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// wantedMargin is how well more samples try to fix the shares of a step.
	wantedMargin     = 0.15
	mostSplitSamples = 30
	splitTime        = 20 * time.Second // on the host, for each side
)

func figures(samples []record.Sample, figure func(record.Sample) float64) stats.Sample {
	xs := make([]float64, len(samples))
	for i, s := range samples {
		xs[i] = figure(s)
	}
	return stats.Sample{Xs: xs}
}

func reals(samples []record.Sample) stats.Sample {
	return figures(samples, func(s record.Sample) float64 { return s.Real })
}

// usageOf sums up samples, of which there must be some. The split is pooled
// over all of them, since each holds only a few ticks.
func usageOf(samples []record.Sample) evidence.Usage {
	median := func(figure func(record.Sample) int64) int64 {
		return int64(math.Round(figures(samples, func(s record.Sample) float64 { return float64(figure(s)) }).Quantile(0.5)))
	}
	u := evidence.Usage{Samples: len(samples), TimedOut: verdict.TimedOut(samples), Real: reals(samples).Quantile(0.5),
		MaxRSS:       median(func(s record.Sample) int64 { return s.MaxRSS }),
		ServerRSS:    median(func(s record.Sample) int64 { return s.ServerRSS }),
		DiskRequests: median(func(s record.Sample) int64 { return s.DiskRequests + s.DiskFlushes }),
		MinorFault:   median(func(s record.Sample) int64 { return s.MinorFault }),
		MajorFault:   median(func(s record.Sample) int64 { return s.MajorFault }),
		Voluntary:    median(func(s record.Sample) int64 { return s.Voluntary }),
		Forced:       median(func(s record.Sample) int64 { return s.Forced }),
	}
	return withSplit(u, samples)
}

// withSplit shares u.Real out as the samples do.
func withSplit(u evidence.Usage, samples []record.Sample) evidence.Usage {
	n, scale := float64(len(samples)), u.Real/reals(samples).Sum()
	user := figures(samples, func(s record.Sample) float64 { return s.User })
	sys := figures(samples, func(s record.Sample) float64 { return s.Sys })
	u.Samples, u.User, u.Sys = len(samples), user.Sum()*scale, sys.Sum()*scale
	if u.Idle = nil; !slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Idle == nil }) {
		u.Idle = new(figures(samples, func(s record.Sample) float64 { return *s.Idle }).Sum() * scale)
	}

	// Each tick lands in the kernel or not, so the error is a binomial's. One
	// tick more of each kind keeps "none of three" from passing for certainty.
	cpu := user.Sum() + sys.Sum()
	share := (sys.Sum() + evidence.Tick) / (cpu + 2*evidence.Tick)
	u.SplitError = math.Sqrt(cpu*evidence.Tick*share*(1-share)) * scale
	if n > 1 { // in real time, the host's noise may be larger still
		u.SplitError = max(u.SplitError, max(user.StdDev(), sys.StdDev())*math.Sqrt(n)*scale)
	}
	return u
}

// refineSplit takes more samples where the run's are too few to split the step, and more would do.
func (x *Explainer) refineSplit(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	split := e.Split()
	margin := split.Margin
	had := min(e.Usage[0].Samples, e.Usage[1].Samples)
	wanted := float64(had) * margin * margin / (wantedMargin * wantedMargin)
	settled := margin <= wantedMargin || split.Waiting > 0.9 || split.Mostly(split.User) || split.Mostly(split.Sys)
	if !e.Comparison.Change.Moved() || settled || wanted > 5*mostSplitSamples {
		return nil
	}
	return x.both(ctx, sides, func(ctx context.Context, i int, s *side) error {
		samples := slices.Clone(x.Run.Cell(s.cell).Samples)
		enough := int(min(math.Ceil(wanted), mostSplitSamples))
		if s.usage.TimedOut || len(samples) >= enough {
			return nil
		}
		start := time.Now()
		samples, err := s.sample(ctx, s.cell.Params, "split", samples, func(have []record.Sample) bool {
			return len(have) >= enough || time.Since(start) > splitTime
		})
		s.usage = withSplit(s.usage, samples)
		e.Usage[i] = s.usage
		if errors.As(err, new(*record.Failure)) {
			return nil // the page gives the margin of the samples that there are
		}
		return err
	})
}
