package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

const (
	// standardErrors is what a difference must exceed. Of a thousand
	// functions that did not change, one passes four in about one profile of 16,
	// and the drift and leastShare then stop that one.
	standardErrors = 4
	// clumping widens the errors of timers on the instruction clock, where samples are not
	// independent: a timer that expires during another's sample finds the same place.
	clumping = 1.6
	// leastShare of the faster side's time, or of the step, is too little to be a finding.
	leastShare = 0.005
	maxRows    = 40
)

// The sides of a comparison.
const (
	slower = 0
	faster = 1
)

// A tally is the samples of one thing on both sides, the slower first.
type tally struct{ seconds, squares [2]float64 }

func (t *tally) add(side int, seconds float64) {
	t.seconds[side] += seconds
	t.squares[side] += seconds * seconds
}

func (t *tally) extra() float64 { return t.seconds[slower] - t.seconds[faster] }

// A comparison is two profiles with their functions paired.
type comparison struct {
	sides     [2]*Profile
	swapped   bool // the slower side is the later one
	functions map[*place]*function
	steps     [2]float64        // the seconds that a sample stands for
	processes map[string]string // each name's stem
}

// Diff compares two profiles. The result keeps their order.
func Diff(a, b *Profile) *evidence.Profile {
	d := &evidence.Profile{Sampling: [2]evidence.Sampling{a.sampling, b.sampling}, Samples: [2]int{a.count, b.count},
		Seconds: [2]float64{a.seconds, b.seconds}}
	d.Ticked = a.ticked || b.ticked
	c := comparison{sides: [2]*Profile{a, b}, swapped: d.Slower() == 1}
	if c.swapped {
		c.sides = [2]*Profile{b, a}
	}
	c.functions, c.processes = matchFunctions(c.sides), map[string]string{}
	var waiting, half tally
	for i, p := range c.sides {
		for _, s := range p.samples {
			if _, ok := c.processes[s.process]; !ok {
				c.processes[s.process] = stem(s.process)
			}
			// No row is noisier than one with every other sample.
			half.seconds[i], half.squares[i] = half.seconds[i]+s.seconds/2, half.squares[i]+s.seconds*s.seconds/2
		}
		waiting.seconds[i], c.steps[i] = p.seconds-p.busy(), p.seconds/float64(p.count)
		if half.seconds[i] > 0 {
			c.steps[i] = half.squares[i] / half.seconds[i]
		}
	}

	d.Processes = breakdown(c, func(s sample) (string, evidence.Share) {
		return c.processes[s.process], evidence.Share{Name: s.process}
	})
	d.Files = breakdown(c, func(s sample) (string, evidence.Share) {
		return s.stack[0].file.key(), s.stack[0].file.share("")
	})
	hottest := c.hottestOffsets()
	d.Functions = breakdown(c, func(s sample) (*function, evidence.Share) {
		f := c.functions[s.stack[0]]
		row := f.file.share(f.name)
		row.Offset = hottest[f]
		return f, row
	})
	d.Waiting, d.Margin = c.fill(evidence.Share{}, &waiting), c.noise(&half)
	d.Callers, d.Flame = c.callers(), c.flame()
	return d
}

func (f *file) share(name string) evidence.Share {
	return evidence.Share{Name: name, File: f.path, Package: f.pkg}
}

// ordered puts a tally's times in the order in which Diff got the profiles.
func (c comparison) ordered(t *tally) [2]float64 {
	if c.swapped {
		return [2]float64{t.seconds[faster], t.seconds[slower]}
	}
	return t.seconds
}

func (c comparison) fill(row evidence.Share, t *tally) evidence.Share {
	row.Seconds, row.Extra = c.ordered(t), t.extra()
	return row
}

// noise is the most that sampling could make of no difference.
func (c comparison) noise(t *tally) float64 {
	// A side that missed a rare thing by chance seems to have no variance, so
	// the variance is also reckoned as if both had its mean time.
	var own, steps, counts, rates float64
	for i, p := range c.sides {
		binomial, step := max(1-t.seconds[i]/p.seconds, 0.25), c.steps[i] // on several CPUs a share can pass 1
		own, steps = own+t.squares[i]*binomial, steps+step*binomial
		counts, rates = counts+t.seconds[i]/step, rates+1/step
	}
	noise := standardErrors * math.Sqrt(max(own, steps*counts/rates))
	if c.sides[slower].clumped || c.sides[faster].clumped {
		return clumping * noise
	}
	return noise
}

// changed reports whether a difference is a finding.
func (c comparison) changed(t *tally) bool {
	a, b := c.sides[slower], c.sides[faster]
	drift := max(a.drift, b.drift) * min(t.seconds[slower], t.seconds[faster])
	return math.Abs(t.extra()) > max(c.noise(t)+drift, leastShare*max(b.seconds, a.seconds-b.seconds))
}

// breakdown groups the samples by key. The first sample of a group describes it.
func breakdown[Key comparable](c comparison, classify func(sample) (Key, evidence.Share)) evidence.Breakdown {
	type group struct {
		tally
		row evidence.Share
	}
	byKey, groups := map[Key]*group{}, []*group{}
	for i, p := range c.sides {
		for _, s := range p.samples {
			k, row := classify(s)
			if byKey[k] == nil {
				byKey[k] = &group{row: row}
				groups = append(groups, byKey[k])
			}
			byKey[k].add(i, s.seconds)
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Compare(math.Abs(b.extra()), math.Abs(a.extra()))
	})
	b, rest := evidence.Breakdown{Rows: []evidence.Share{}}, tally{}
	for _, g := range groups {
		if len(b.Rows) < maxRows && c.changed(&g.tally) {
			b.Rows = append(b.Rows, c.fill(g.row, &g.tally))
		} else {
			rest.add(slower, g.seconds[slower])
			rest.add(faster, g.seconds[faster])
		}
	}
	slices.SortStableFunc(b.Rows, func(a, b evidence.Share) int { return cmp.Compare(b.Extra, a.Extra) })
	b.Rest = c.fill(b.Rest, &rest)
	return b
}

// hottestOffsets finds, for each file's code without a name, an instruction in its
// busiest stretch on the slower side. Offsets cannot be paired across builds.
func (c comparison) hottestOffsets() map[*function]uint64 {
	const stretch = 256
	type spot struct {
		f      *function
		offset uint64
	}
	seconds, most, hottest := map[spot]float64{}, map[*function]float64{}, map[*function]uint64{}
	for _, s := range c.sides[slower].samples {
		if at := s.stack[0]; c.functions[at].name == "" && at.file == c.functions[at].file && at.file.onDisk() {
			k := spot{c.functions[at], at.offset / stretch}
			if seconds[k] += s.seconds; seconds[k] > most[k.f] {
				most[k.f], hottest[k.f] = seconds[k], at.offset
			}
		}
	}
	return hottest
}
