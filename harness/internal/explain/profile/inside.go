package profile

import (
	"context"
	"fmt"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// wantedSamples give a function that takes half of the time to within 2% of the whole.
	wantedSamples = 20000
	// maxCalls bounds the wait for a brief command, whose calls cost the host more than its samples.
	maxCalls, maxRealCalls = 12, 40
	// A sample costs about 2,000 instructions, and under emulation in real time about 30 µs.
	// On the real processor its interrupt takes up to 10 µs, if the host is itself a virtual machine.
	shortestRealPeriod = 200 * time.Microsecond
	shortestPeriod     = 25 * time.Microsecond
	shortestWallPeriod = 500 * time.Microsecond

	// The drifts are what profiles of equal guests differed by, beyond the noise of their samples.
	instructionDrift = 0.02
	wallDrift        = 0.15
	// unlike is the factor between a profiled call and a measured one past which
	// they cannot have done the same work.
	unlike = 2
	// startUp is what the profiler may add to any call, in seconds.
	startUp = 0.002
)

// takeInside has a Linux guest's kernel take the samples.
func takeInside(ctx context.Context, g Guest, r Request) (*Profile, error) {
	counted := r.Engine == plan.ICount
	p := &Profile{sampling: evidence.Inside, seconds: r.Seconds, drift: instructionDrift, clumped: counted}
	shortest, most := shortestPeriod, maxCalls
	if !counted {
		shortest, p.drift = shortestWallPeriod, wallDrift
	}
	if !r.Engine.Emulated() {
		shortest, most = shortestRealPeriod, maxRealCalls
	}
	if !r.Engine.OwnKernel() {
		p.sampling = evidence.UserCode
	}
	options := perf.Options{Budget: 2 * wantedSamples, Threads: !r.Engine.OwnKernel(),
		Period: max(time.Duration(r.Seconds*float64(time.Second))/wantedSamples, shortest)}
	all, calls := perf.Recording{}, 0
	for ; calls < most && all.Seconds < wantedSamples*3/4*options.Period.Seconds(); calls++ {
		one, err := g.Record(ctx, r.Case, options)
		if err != nil {
			return nil, err
		}
		all.Seconds, all.CPUs, all.Samples = all.Seconds+one.Seconds, one.CPUs, append(all.Samples, one.Samples...)
	}
	took := all.Seconds / float64(calls)
	if counted && (took > unlike*r.Seconds+startUp || took < r.Seconds/unlike) {
		return nil, &Unavailable{Err: fmt.Errorf("the profiled calls took %.3g s and the measured ones %.3g s, "+
			"so they did not do the same work", took, r.Seconds)}
	}
	if err := dropFalseCallers(ctx, g, all.Samples); err != nil {
		return nil, err
	}
	if !options.Threads {
		if err := all.ChargeExits(ctx, g); err != nil {
			return nil, err
		}
	}

	files := map[perf.File]*file{}
	for _, s := range all.Samples {
		for _, a := range s.Stack {
			if files[a.File] == nil {
				files[a.File] = &file{path: a.File.Path, inode: a.File.Inode}
				p.files = append(p.files, files[a.File])
			}
		}
	}
	if err := describeLinux(ctx, g, r.Cache, p.files); err != nil {
		return nil, err
	}
	p.add(all, files)
	total := seq.Sum(all.Samples, func(s perf.Sample) float64 { return s.Seconds })
	if p.sampling == evidence.UserCode { // the rest was not sampled
		p.scale(1 / float64(calls))
		if r.CPUTime && p.busy() > p.seconds { // by the cost of sampling
			p.scale(p.seconds / p.busy())
		}
	} else if total > 0 {
		p.scale(p.seconds * float64(all.CPUs) / total)
	}
	var err error
	p.suite, err = debianSuite(ctx, g)
	return p, err
}

// add names a recording's samples.
func (p *Profile) add(r perf.Recording, files map[perf.File]*file) {
	type key struct {
		perf.Address
		isReturn bool
	}
	places := map[key]*place{}
	for _, s := range r.Samples {
		named := sample{seconds: s.Seconds, process: s.Process}
		for i, a := range s.Stack {
			k := key{a, isReturn(s.Stack, i)}
			if places[k] == nil {
				places[k] = &place{file: files[a.File], offset: a.Offset}
				if a == perf.SyscallExit {
					places[k].symbol = &symbols.Symbol{Names: []string{"[return from a system call]"}, Exported: true}
				} else if a.File == perf.Kernel {
					places[k].name(a.Offset, k.isReturn)
				} else if address, ok := files[a.File].Address(a.Offset); ok {
					places[k].name(address, k.isReturn)
				}
			}
			named.stack = append(append(named.stack, places[k].inlined...), places[k])
		}
		if len(named.stack) > 0 {
			p.samples = append(p.samples, named)
		}
	}
	p.count = len(r.Samples)
}
