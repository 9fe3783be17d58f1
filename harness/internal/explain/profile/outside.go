package profile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/freebsd"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// wantedStops give a function that takes half of the time to within 10% of the whole.
	wantedStops = 600
	// shortestRun is the least mean time for which the guest runs between two stops on the wall clock.
	shortestRun = 2 * time.Millisecond
	// hostDrift allows for stops at the host's times falling more often in what QEMU emulates slowly.
	hostDrift = 0.3
)

// A stop is one look at the guest from outside.
type stop struct {
	freebsd.Stack
	seconds float64 // on the guest's clock, since the one before
}

// takeOutside stops a FreeBSD guest again and again, and reads its stack through QEMU.
func takeOutside(ctx context.Context, g Guest, r Request) (*Profile, error) {
	psStrings, err := findArguments(ctx, g)
	if err != nil {
		return nil, err
	}
	var stops []stop
	calls := 0
	for ; calls < maxCalls && len(stops) < wantedStops; calls++ {
		var more []stop
		var unreadable error
		err := g.Watch(ctx, r.Case, func(vm *qemu.VM, over <-chan struct{}) {
			if more, unreadable = watch(ctx, vm, r, psStrings, over); unreadable != nil {
				unreadable = &Unavailable{Err: unreadable}
			}
		})
		if stops, err = append(stops, more...), cmp.Or(err, unreadable); err != nil {
			return nil, err
		}
	}
	p := &Profile{sampling: evidence.Outside, seconds: r.Seconds, drift: hostDrift, count: len(stops)}
	if r.Engine == plan.ICount {
		p.drift, p.ticked = instructionDrift, true
	}
	if err := p.addStops(ctx, g, stops); err != nil {
		return nil, err
	}
	p.scale(min(1/float64(calls), r.Seconds/p.busy()))
	return p, nil
}

// watch returns the stops that found the command, or a server, at work.
func watch(ctx context.Context, vm *qemu.VM, r Request, psStrings uint64, over <-chan struct{}) (_ []stop, err error) {
	walker, err := freebsd.NewWalker(psStrings)
	if err != nil {
		return nil, err
	}
	mean := max(shortestRun, time.Duration(r.Seconds/wantedStops*float64(time.Second)))
	var guest stopper = hostTimer{vm, mean}
	elapsed := func() (float64, error) { return mean.Seconds(), nil }
	if r.Engine == plan.ICount {
		if guest, err = vm.Tick(ctx, wantedStops/r.Seconds); err != nil {
			return nil, err
		}
		var count int64
		elapsed = func() (seconds float64, err error) {
			before := count
			count, err = vm.Instructions(ctx)
			return float64(count-before) / 1e9, err
		}
	}
	defer func() { err = cmp.Or(err, guest.Stop(ctx)) }()
	var stops []stop
	for _, err = elapsed(); err == nil; {
		if stopped, err := guest.Next(ctx, over); !stopped || err != nil {
			return stops, err
		}
		var s stop
		if s.Stack, err = walker.Stack(ctx, guest); err == nil {
			s.seconds, err = elapsed()
		}
		if name := programName(s.Program); len(s.Frames) > 0 && name != "agent" && name != "sshd" {
			stops = append(stops, s)
		}
	}
	return nil, err
}

// programName shortens a first argument such as "/bin/ls" or "sshd: root@notty".
func programName(argument string) string {
	if argument == "" {
		return evidence.KernelFile
	}
	name, _, _ := strings.Cut(argument, ":")
	return path.Base(name)
}

// addStops names the frames of the stops, and makes samples of them.
func (p *Profile) addStops(ctx context.Context, g Guest, stops []stop) error {
	var names []string
	for _, s := range stops {
		for _, frame := range s.Frames {
			if name := fileName(s, frame); !slices.Contains(names, name) && len(names) < maxFiles {
				names = append(names, name)
			}
		}
	}
	files, err := describeFreeBSD(ctx, g, names)
	if err != nil {
		return err
	}
	type key struct {
		freebsd.Frame
		*file
	}
	places, unknown := map[key]*place{}, &file{path: perf.Unmapped.Path}
	for _, s := range stops {
		named := sample{seconds: s.seconds, process: programName(s.Program)}
		for _, frame := range s.Frames {
			k := key{frame, cmp.Or(files[fileName(s, frame)], unknown)}
			if places[k] == nil {
				places[k] = &place{file: k.file}
				places[k].offset, _ = k.Offset(frame.Address)
				places[k].name(frame.Address, frame.Return)
			}
			named.stack = append(append(named.stack, places[k].inlined...), places[k])
		}
		p.samples = append(p.samples, named)
	}
	return nil
}

// fileName returns the kernel, a path, the name of a program, or "" if the frame's file is not known.
func fileName(s stop, frame freebsd.Frame) string {
	// With no link map, as while a program starts, an address above this is in some library.
	const libraries = 0x20000000
	switch {
	case frame.Kernel:
		return evidence.KernelFile
	case frame.Object != "" || frame.Address >= libraries:
		return frame.Object
	case strings.Contains(s.Program, ":"):
		return programName(s.Program)
	}
	return s.Program
}

// A stopper stops a guest again and again, as a *qemu.Ticker does.
type stopper interface {
	freebsd.CPU
	// Next lets the guest run until the next stop. It returns false if over closes first.
	Next(ctx context.Context, over <-chan struct{}) (bool, error)
	// Stop leaves the guest running.
	Stop(context.Context) error
}

// A hostTimer stops a guest at random times of the host. It serves the wall
// clock, on which the guest's timers would go on during a stop.
type hostTimer struct {
	*qemu.VM
	mean time.Duration
}

func (h hostTimer) Next(ctx context.Context, over <-chan struct{}) (bool, error) {
	if err := h.Resume(ctx); err != nil {
		return false, err
	}
	select {
	case <-over:
		return false, nil
	case <-time.After(h.mean/2 + rand.N(h.mean)):
		return true, h.Pause(ctx)
	}
}

func (h hostTimer) Stop(ctx context.Context) error { return h.Resume(ctx) }
