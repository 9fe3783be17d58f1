package verdict

import (
	"math"
	"slices"
	"sync"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/internal/seq"
)

// leastDriftingCalls is how many calls a side needs on the wall clock. Its noise has
// long tails, so fewer that happen to agree say little of the next.
const leastDriftingCalls = 7

// A span is a confidence interval for the logarithm of a ratio.
type span struct{ lo, hi float64 }

var unbounded = span{math.Inf(-1), math.Inf(1)}

func (s span) bounded() bool { return !math.IsInf(s.lo, 0) && !math.IsInf(s.hi, 0) }

func point(ratio float64) span { return span{math.Log(ratio), math.Log(ratio)} }

// within reports whether the span holds no change of over a share, either way.
func (s span) within(share float64) bool { return max(-s.lo, s.hi) <= math.Log1p(share) }

// widen adds an independent error of ±by, and makes the span hold centre.
func (s span) widen(centre, by float64) span {
	return span{centre - math.Hypot(max(centre-s.lo, 0), by), centre + math.Hypot(max(s.hi-centre, 0), by)}
}

func (s span) hull(t span) span { return span{min(s.lo, t.lo), max(s.hi, t.hi)} }

func sorted(xs []float64) []float64 {
	xs = slices.Clone(xs)
	slices.Sort(xs)
	return xs
}

func median(xs []float64) float64 {
	xs = sorted(xs)
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}

// criticals remembers critical values, which cost more than all else in a comparison.
var criticals sync.Map

func remembered(key [3]float64, compute func() float64) float64 {
	value, known := criticals.Load(key)
	if !known {
		value, _ = criticals.LoadOrStore(key, compute())
	}
	return value.(float64)
}

// criticalT returns Student's two-sided critical value, for freedom rounded down to a quarter.
func criticalT(freedom, alpha float64) float64 {
	freedom = max(1, math.Floor(4*freedom+1e-9)/4)
	return remembered([3]float64{freedom, 0, alpha}, func() float64 {
		return stats.InvCDF(stats.TDist{V: freedom})(1 - alpha/2)
	})
}

func logs(xs []float64) []float64 {
	return seq.Map(xs, func(x float64) float64 { return math.Log(max(x, tiny)) })
}

// shiftSpan returns the interval for the shift from a to b: by ranks, or where
// the figures are too few for that, by their means.
func shiftSpan(a, b []float64, alpha float64) span {
	if s := rankSpan(sorted(a), sorted(b), alpha); s.bounded() {
		return s
	}
	return meanSpan(a, b, alpha)
}

// meanSpan returns Welch's interval. It is 10 to 30 standard errors wide at three
// figures a side, so it decides only where repeats all but agree.
func meanSpan(a, b []float64, alpha float64) span {
	if min(len(a), len(b)) < 2 {
		return unbounded
	}
	n, m := float64(len(a)), float64(len(b))
	u, v := stats.Variance(a)/n, stats.Variance(b)/m
	shift, half := stats.Mean(b)-stats.Mean(a), 0.0
	if u+v > 1e-30 {
		half = criticalT((u+v)*(u+v)/(u*u/(n-1)+v*v/(m-1)), alpha) * math.Sqrt(u+v)
	}
	return span{shift - half, shift + half}
}

// pairedSpan is shiftSpan for the differences within pairs: the medians that the
// sign test does not reject, or where they are too few for that, Student's interval.
func pairedSpan(differences []float64, alpha float64) span {
	xs, n := sorted(differences), len(differences)
	k := int(remembered([3]float64{float64(n), -1, alpha}, func() float64 {
		below, k := stats.BinomialDist{N: n, P: 0.5}, 0.0
		for below.CDF(k) <= alpha/2 {
			k++
		}
		return k - 1
	}))
	if k >= 0 {
		return span{xs[k], xs[n-1-k]}
	}
	mean, half := stats.Mean(xs), criticalT(float64(n-1), alpha)*stats.StdDev(xs)/math.Sqrt(float64(n))
	return span{mean - half, mean + half}
}

// rankSpan returns the shifts from a to b, both sorted, that the Mann-Whitney
// test does not reject (the Hodges-Lehmann interval). It assumes nothing of the
// noise's shape, and is unbounded when the samples are too few for alpha.
func rankSpan(a, b []float64, alpha float64) span {
	k := int(remembered([3]float64{float64(len(a)), float64(len(b)), alpha}, func() float64 {
		return float64(criticalU(len(a), len(b), alpha))
	}))
	if k < 0 {
		return unbounded
	}
	return span{nthDifference(a, b, k+1), nthDifference(a, b, len(a)*len(b)-k)}
}

// criticalU returns the largest k with P(U <= k) <= alpha/2, or -1.
func criticalU(n, m int, alpha float64) int {
	if n*m > 1600 {
		// U has thinner tails than the normal curve, so this errs on the wide side.
		sd := math.Sqrt(float64(n*m) * float64(n+m+1) / 12)
		return max(-1, int(math.Floor(float64(n*m)/2+stats.StdNormal.InvCDF(alpha/2)*sd-0.5)))
	}
	// The ways to reach each U are the coefficients of the Gaussian binomial
	// coefficient, the product over i of (1 - q^(m+i)) / (1 - q^i).
	ways := make([]float64, n*m/2+1)
	ways[0] = 1
	total := 1.0
	for i := 1; i <= n; i++ {
		for u := len(ways) - 1; u >= m+i; u-- {
			ways[u] -= ways[u-m-i]
		}
		for u := i; u < len(ways); u++ {
			ways[u] += ways[u-i]
		}
		total *= float64(m+i) / float64(i)
	}
	sum := 0.0
	for u, w := range ways {
		if sum += w; sum > total*alpha/2 {
			return u - 1
		}
	}
	return len(ways) - 1
}

// nthDifference returns the nth smallest of all b[j]-a[i], counting from 1,
// without making the list: cells can hold thousands of samples.
func nthDifference(a, b []float64, n int) float64 {
	lo, hi := b[0]-a[len(a)-1], b[len(b)-1]-a[0]
	for hi-lo > 1e-9 {
		mid, count, j := (lo+hi)/2, 0, 0
		for _, x := range a {
			for j < len(b) && b[j]-x <= mid {
				j++
			}
			count += j
		}
		if count >= n {
			hi = mid
		} else {
			lo = mid
		}
	}
	return hi
}
