package verdict

import (
	"math"

	"github.com/aclements/go-moremath/stats"
)

// leastForMeans is how many independent calls make a mean follow the normal curve closely enough, if the
// calls have two costs at odds of up to one in three. It is the first count of samples past a dozen at which a
// verdict is tried.
const leastForMeans = 18

// sameByMeans settles a counted pair whose calls have several costs on both sides. A garbage collector does
// that, since its last cycle fits in before the exit in one call and not in the next. If two such costs lie more
// than the threshold apart, ranks and medians jump between them however many calls there are, while the
// means come to rest.
func (p *pair) sameByMeans() {
	if p.change != Undecided || !p.counted() || p.cells[0].Manifest.PooledCalls ||
		min(len(p.groups[0]), len(p.groups[1])) < leastForMeans {
		return
	}
	x, y := logs(p.Values(p.a)), logs(p.Values(p.b))
	shift := stats.Mean(y) - stats.Mean(x)
	s := meanSpan(p.groups[0].levels(), p.groups[1].levels(), p.alpha).widen(shift, p.floor)
	if p.judge(s) == Same {
		p.span, p.change, p.byMeans = s, Same, true
		p.medians = [2]float64{math.Exp(stats.Mean(x)), math.Exp(stats.Mean(y))}
	}
}
