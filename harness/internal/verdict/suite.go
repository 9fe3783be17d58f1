package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// RunsForFixedTime reports whether a command works until a deadline, so that a slower release takes no longer.
//
// Its first call had a third of the CPU withheld. A fixed amount of work then takes longer, and no less CPU time,
// the less so with cold caches. With a deadline it takes as long as ever, and up to a third less CPU time.
func RunsForFixedTime(c record.Cell) bool {
	const (
		oneThread = 3.2  // ready threads, with the agent and its spinner
		within    = 0.05 // how closely calls with a deadline agree
		least     = 0.08 // seconds of CPU time, below which FreeBSD's error of one tick is a tenth
	)
	samples := ended(c.Samples)
	if len(samples) == 0 || samples[0].First == nil || samples[0].First.Withheld == 0 {
		return false
	}
	first, times, cpu := samples[0].First, seq.Map(samples, seconds), slices.Min(seq.Map(samples, record.Sample.CPU))
	slices.Sort(times)
	usual := median(times)
	lost := 0.1 // of the CPU time; so a deadline on a third of the command shows
	if w := samples[0].Work; w != nil && w.Ready > oneThread {
		lost = 0.25 // a runtime's compiler and collector threads go by the clock too, and Node's do up to a fifth less
	}
	cpu = min(cpu, usual)
	return cpu > least && first.CPU < (1-lost)*cpu && first.Real+first.Withheld > (1-within)*usual &&
		times[len(times)*3/4]-times[len(times)/4] < within*usual
}

// timesItself reports whether a command has numbers that stand for its time. A known suite's do, unless it
// prints the very same in every call, as a program does that only reads or shows such results.
func timesItself(c record.Cell) bool {
	for _, r := range readings(c) {
		if r.Suite == "" {
			continue
		}
		first := c.Samples[0]
		return first.First != nil && first.First.Digest != first.Digest ||
			slices.ContainsFunc(c.Samples, func(s record.Sample) bool { return s.Digest != first.Digest })
	}
	return len(readings(c)) > 0 && RunsForFixedTime(c)
}

// Between reports whether a metric gets a verdict between two cells. Both must have it. And where they
// have numbers in common that stand for their time, their total time and memory tell nothing.
func (m Metric) Between(a, b record.Cell) bool {
	if !m.In(a) || !m.In(b) {
		return false
	}
	if m.Name != plan.Time && m.Name != plan.Memory || TimedOut(a.Samples) || TimedOut(b.Samples) {
		return true
	}
	return len(Unmatched(a, b)) == len(readings(a)) || !timesItself(a) && !timesItself(b)
}

// fixedTime finds a time that cannot tell. That a command overruns its deadline on the later side still counts.
func (p *pair) fixedTime() bool {
	a, b := p.cells[0], p.cells[1]
	switch {
	case p.aOut || p.bOut || p.Name != plan.Time && p.Name != plan.Memory:
		return false
	case timesItself(a) || timesItself(b):
		return true
	}
	// One side alone can look so by chance, as when a runtime's compiler threads do less in the first call.
	// But two times that agree are no coincidence, so only a speed-up is doubted on that evidence.
	return p.Name == plan.Time && p.best() != Slower && RunsForFixedTime(b) &&
		(RunsForFixedTime(a) || p.best() == Faster)
}

// Unmatched returns, in order, the numbers that one cell reports and another does not.
func Unmatched(c, other record.Cell) (names []plan.Metric) {
	others := readings(other)
	for name := range readings(c) {
		if _, has := others[name]; !has {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
