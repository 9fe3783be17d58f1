package explain

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

func figures(samples []record.Sample, figure func(record.Sample) float64) stats.Sample {
	return stats.Sample{Xs: seq.Map(samples, figure)}
}

func reals(samples []record.Sample) stats.Sample {
	return figures(samples, func(s record.Sample) float64 { return s.Real })
}

// usageOf sums up samples, of which there must be some. The split is pooled
// over all of them, since each holds only a few ticks.
func usageOf(samples []record.Sample) evidence.Usage {
	median := func(figure func(record.Sample) int64) int64 {
		all := figures(samples, func(s record.Sample) float64 { return float64(figure(s)) })
		return int64(math.Round(all.Quantile(0.5)))
	}
	u := evidence.Usage{Samples: len(samples), TimedOut: verdict.TimedOut(samples), Real: reals(samples).Quantile(0.5),
		MaxRSS:       median(func(s record.Sample) int64 { return s.MaxRSS }),
		LargestRSS:   median(func(s record.Sample) int64 { return s.LargestRSS }),
		ServerRSS:    median(func(s record.Sample) int64 { return s.ServerRSS }),
		DiskRequests: median(func(s record.Sample) int64 { return s.DiskRequests + s.DiskFlushes }),
		MinorFault:   median(func(s record.Sample) int64 { return s.MinorFault }),
		MajorFault:   median(func(s record.Sample) int64 { return s.MajorFault }),
		Voluntary:    median(func(s record.Sample) int64 { return s.Voluntary }),
		Forced:       median(func(s record.Sample) int64 { return s.Forced }),
	}
	n, scale := float64(len(samples)), u.Real/reals(samples).Sum()
	user := figures(samples, func(s record.Sample) float64 { return s.User })
	sys := figures(samples, func(s record.Sample) float64 { return s.Sys })
	u.User, u.Sys = user.Sum()*scale, sys.Sum()*scale
	if !slices.ContainsFunc(samples, func(s record.Sample) bool { return s.Idle == nil }) {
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
