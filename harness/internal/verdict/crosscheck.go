package verdict

import (
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// leastOverruling is the smallest step that the processor may set against the count. Where code
// and data happen to lie moves its times by a few percent, between two builds of one source too.
const leastOverruling = 0.1

// A CrossCheck is what the real processor says of a pair that was counted, or why it says nothing.
type CrossCheck struct {
	Change   Change      `json:"change,omitempty"`
	Ratio    *float64    `json:"ratio,omitempty"`
	Interval *[2]float64 `json:"interval,omitempty"`
	Engine   string      `json:"engine,omitempty"`
	Before   float64     `json:"before,omitempty"` // the two medians
	After    float64     `json:"after,omitempty"`
	CPUTime  bool        `json:"cpu_time,omitempty"` // they are CPU time, and not wall time
	// Doubt is set while more samples on the processor could change the pair's verdict, or if none could help.
	Doubt Doubt `json:"doubt,omitempty"`

	Why     *Remark `json:"-"`                 // set if the processor was not asked, or cannot speak for this pair
	Skipped string  `json:"skipped,omitempty"` // Why as a report words it
}

// Comparison returns the processor's verdict by itself.
func (x *CrossCheck) Comparison() Comparison {
	return Comparison{Change: x.Change, Ratio: x.Ratio, Interval: x.Interval}
}

// crossCheck joins the count's verdict on two cells of one run with the processor's.
func crossCheck(count Comparison, a, b record.Cell, m Metric, s standard) Comparison {
	p, why := onProcessor(a, b, m, s, [2]record.Cell{a, b})
	if count.Doubt == TimeLimit || count.AtLeast {
		why = &Remark{Kind: NotAskedTimeOut}
	} else if count.Doubt == FixedTime || count.Doubt == SameCommit || count.Doubt == BuiltApart {
		return count // no clock can tell
	}
	if why != nil {
		count.Processor = &CrossCheck{Why: why}
		return count
	}
	own := p.verdict()
	x := &CrossCheck{Change: own.Tentative().Change, Ratio: own.Ratio, Interval: own.Interval, Engine: p.a[0].Engine,
		Before: p.medians[0], After: p.medians[1], CPUTime: p.Unit == cpuSeconds, Doubt: own.Tentative().Doubt}
	count.Processor = x

	change, doubt, evidence := weigh(count, [2]record.Cell{a, b}, p, x)
	if change == count.Change && doubt == "" || doubt != "" && count.Change == Undecided {
		if count.Change == Same && p.span.within(leastOverruling) && x.Doubt != Uneven {
			x.Doubt = ""
		}
		return count
	}
	if why := cannotClear(count, p, a, b); why != nil && (count.Change.Moved() || change == Same) {
		count.Processor = &CrossCheck{Why: why}
		return count
	}
	c := Comparison{Change: change, Ratio: own.Ratio, Interval: own.Interval, Higher: m.Higher, DecidedBy: Processor,
		Doubt: doubt, Evidence: evidence, Processor: x, Counted: new(count)}
	c.Counted.Processor = nil
	if doubt == "" && !p.confirmed() { // what a setup chose at random may have made the difference, or hidden it
		c.Change, c.Doubt, c.suspected, x.Doubt = Undecided, Unconfirmed, change, Unconfirmed
	}
	return c
}

// weigh returns the verdict that the two measurements give together. It may leave a doubt in x.
func weigh(count Comparison, counted [2]record.Cell, p *pair, x *CrossCheck) (change Change, doubt Doubt,
	evidence *Remark) {
	overruling := p.Metric
	overruling.Threshold = max(p.Threshold, leastOverruling)
	switch change = count.Change; {
	case p.hidesParallelism(count, counted):
		return Undecided, BusyHost, nil
	case x.Change == count.Change:
	case x.Change.Moved() && overruling.judge(p.span) == x.Change:
		change = x.Change
	case x.Change == Same && (count.Change.Moved() || count.Doubt.ofTheCount()):
		change = Same
	case (x.Doubt == "" || x.Doubt.Open() || x.Doubt == AtThreshold) && p.rulesOut(count):
		change, doubt, x.Doubt = Undecided, Disputed, Noise
	}
	if rare, calls := p.rareCost(); rare != nil && p.judge(point(rare.Figures[3])) != change {
		if x.Doubt = Uneven; calls >= 2 { // one may be the host's doing, but is a reason to look on
			return Undecided, Uneven, rare
		}
	}
	return change, doubt, nil
}

// ofTheCount reports whether a doubt is only about counting, so that the processor can settle it.
func (d Doubt) ofTheCount() bool {
	return slices.Contains([]Doubt{ReadDisk, Waited, FewSamples, AtThreshold, Noise}, d)
}

// rulesOut reports whether no ratio within the interval would get the count's verdict. It
// also does so for a clear step of which the processor shows next to nothing.
func (p *pair) rulesOut(count Comparison) bool {
	if count.Change.Moved() && count.Factor() > 1+leastOverruling && p.span.within(leastOverruling) &&
		p.judge(span{p.centre, p.centre}) == Same {
		return true
	}
	within := []Change{p.judge(span{p.span.lo, p.span.lo}), p.judge(span{p.span.hi, p.span.hi})}
	if p.span.lo < 0 && p.span.hi > 0 {
		within = append(within, Same)
	}
	return count.Change != Undecided && !slices.Contains(within, count.Change)
}

// cannotClear returns why a container may not clear or reverse the count's verdict, or nil.
func cannotClear(count Comparison, p *pair, a, b record.Cell) *Remark {
	if p.a[0].Engine != record.HostEngine {
		return nil
	}
	if count.Change != Same && !a.Manifest.Plan.SameKernel(a.Unit, b.Unit) {
		// All but the command's user time may be the kernel's. The mean evens its sampling by ticks out.
		kernel := func(c record.Cell) float64 {
			return stats.Mean(seq.Map(c.Samples, func(s record.Sample) float64 { return s.Real - s.User }))
		}
		time := Time(a)
		before := time.Median(a.Samples)
		alone := time.judge(point(max(before+kernel(b)-kernel(a), tiny) / before))
		if alone.Moved() && (alone == count.Change || count.Change == Undecided || p.Name != plan.Time) {
			return &Remark{Kind: NotAskedKernel}
		}
	}
	if differs(a, p.cells[0]) || differs(b, p.cells[1]) {
		return &Remark{Kind: NotAskedOtherWork}
	}
	return nil
}

// differs reports whether two cells did different work, in a way that their workload does not allow.
func differs(a, b record.Cell) bool {
	return slices.ContainsFunc(OtherWork(a.Samples, b.Samples), func(r Remark) bool {
		return !allowed(r, b.Definition())
	})
}

// rareCost finds calls on one side that stand out three times as far as any on the other, and
// add a tenth to its mean. It also returns their number.
func (p *pair) rareCost() (*Remark, int) {
	const far = 3
	if p.Name != plan.Time {
		return nil, 0
	}
	x, y := p.Values(p.a), p.Values(p.b)
	peak := func(xs []float64) float64 { return slices.Max(xs) / median(xs) }
	heavy, light := y, x
	if peak(x) > peak(y) {
		heavy, light = x, y
	}
	usual, limit, calls, excess := median(heavy), far*peak(light), 0, 0.0
	for _, call := range heavy {
		if call > limit*usual {
			calls, excess = calls+1, excess+call/usual-1
		}
	}
	if excess < leastOverruling*float64(len(heavy)) {
		return nil, 0
	}
	figures := []float64{float64(calls), float64(len(heavy)), peak(heavy), stats.Mean(y) / stats.Mean(x)}
	return &Remark{Kind: CostlyCalls, Figures: figures}, calls
}
