package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// unevenCost returns a clause if the means contradict a verdict on the medians,
// which a cost on every sixth call does not move. Chance outliers are let pass.
func (r Rule) unevenCost(c Change, a, b []record.Sample) string {
	x, y := figures(a, seconds), figures(b, seconds)
	ratio := stats.Mean(y) / stats.Mean(x)
	byMeans := r.judge(span{math.Log(ratio), math.Log(ratio)})
	if !byMeans.Moved() || byMeans == c {
		return ""
	}
	side, heavy, light := "later", y, x
	if byMeans == Faster {
		side, heavy, light = "earlier", x, y
	}
	peak := func(xs []float64) float64 { return slices.Max(xs) / median(xs) }
	standardError := math.Sqrt(stats.Variance(x)/float64(len(x)) + stats.Variance(y)/float64(len(y)))
	switch {
	case math.Abs(stats.Mean(y)-stats.Mean(x)) > 2*standardError:
	case peak(heavy) > 3*peak(light):
	case c == Same && r.Clock.Repeatable() && peak(light) <= 1+r.Threshold: // on this clock no call is slow by chance
	default:
		return ""
	}
	level := median(heavy) * (1 + r.Threshold)
	costly := len(slices.DeleteFunc(slices.Clone(heavy), func(s float64) bool { return s <= level }))
	return fmt.Sprintf("%d of %d calls on the %s side took up to %.3g times its median, so on average that side takes %.3g times as long as the other",
		costly, len(heavy), side, peak(heavy), max(ratio, 1/ratio))
}
