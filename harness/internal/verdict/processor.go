package verdict

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// cpuSeconds is the unit of a time on the processor that leaves waiting out.
const cpuSeconds = "CPU s"

// OnProcessor is the processor's tentative verdict by itself, on two cells that need not
// have been counted. Like are counted cells of the same command. It steers a search.
func OnProcessor(a, b record.Cell, m Metric, like [2]record.Cell) Comparison {
	p, why := onProcessor(a, b, m, standardFor(a, b, m), like)
	if why != nil {
		return Comparison{Change: Undecided}
	}
	return p.verdict().Tentative()
}

// onProcessor returns the pair of two cells' samples on the processor, or why there is none.
func onProcessor(a, b record.Cell, m Metric, s standard, like [2]record.Cell) (*pair, *Remark) {
	x, y, all := a.OnProcessor(), b.OnProcessor(), &a.Manifest.Plan
	for _, c := range []record.Cell{x, y} {
		if c.Failure != nil {
			return nil, &Remark{Kind: NotAskedFailure, Texts: []string{c.Failure.Stage, c.Failure.Message, c.Release}}
		}
	}
	shared, _ := SideBySide(m.having(x.Samples), m.having(y.Samples))
	switch {
	case !all.CrossCheck:
		return nil, &Remark{Kind: NotAskedOff}
	case len(shared) == 0:
		return nil, &Remark{Kind: NotAskedApart}
	case shared[0].Engine == record.HostEngine && all.Release(a.Release).Memory != all.Release(b.Release).Memory:
		return nil, &Remark{Kind: NotAskedMemory}
	case Measured(a) && Measured(b) && differs(x, y) && !differs(a, b):
		return nil, &Remark{Kind: NotAskedOtherWork}
	}
	m.Floor = plan.Wall.Floor()
	// CPU time is as steady on a busy host as on an idle one, but leaves out waiting and parallel work.
	if m.Name == plan.Time && !slices.ContainsFunc(like[:], waits) && !parallel(x.Samples) && !parallel(y.Samples) {
		m.Unit, m.Of = cpuSeconds, func(s record.Sample) (float64, bool) { return s.CPU(), true }
	}
	return newPair(x, y, m, s, plan.Wall), nil
}

// busyShare returns how much of its time a command and its servers kept a CPU busy: 2 for two CPUs all the time.
func busyShare(samples []record.Sample) float64 {
	return medianOf(samples, func(s record.Sample) float64 { return s.CPU() / s.Real })
}

// waits reports whether a counted command waits for the disk, or for over a tenth of its time for anything.
func waits(c record.Cell) bool {
	flushes := medianOf(c.Samples, func(s record.Sample) float64 { return float64(s.DiskFlushes) })
	return busyShare(c.Samples) < 0.9 || flushes > 0 || readDisk(c.Samples)
}

// parallel reports whether a command used several CPUs for enough of its time to matter.
func parallel(samples []record.Sample) bool { return busyShare(samples) > 1+leastOverruling }

// hidesParallelism reports whether one side has more work for a second CPU than the other, on a host
// that was too busy to give it one, and whether idle CPUs could overturn the verdict.
func (p *pair) hidesParallelism(count Comparison, counted [2]record.Cell) bool {
	const least = 0.3 // threads on average, which is well above what a tool in a pipeline adds
	var ready [2]float64
	for i, c := range counted {
		if watched(c.Samples) {
			ready[i] = medianOf(c.Samples, func(s record.Sample) float64 { return s.Work.Ready })
		}
	}
	gain := map[bool]Change{true: Slower, false: Faster}[ready[0] > ready[1]] // what idle CPUs would add
	cores := float64(p.cells[0].Manifest.Host(p.a[0].Invocation).Cores)
	return min(ready[0], ready[1]) > 0 && math.Abs(ready[1]-ready[0]) > least && count.Change != gain &&
		math.Abs(p.centre) < math.Log(min(cores, 1+math.Abs(ready[1]-ready[0]))) &&
		p.Unit == cpuSeconds && min(busyShare(p.a), busyShare(p.b)) < 0.9
}
