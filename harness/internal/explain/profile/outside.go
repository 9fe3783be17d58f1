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
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// wantedStops give a function that takes half of the time to within 10% of the whole.
	wantedStops = 600
	// shortestRun is the least mean time for which the guest runs between two stops.
	shortestRun = 2 * time.Millisecond
	// outsideDrift allows for the stops falling more often in what QEMU emulates slowly.
	outsideDrift = 0.3
)

// A stop is one look at the guest from outside.
type stop struct {
	freebsd.Stack
	seconds float64 // on the guest's clock, since the one before
}

// takeOutside stops a FreeBSD guest again and again, and reads its stack through QEMU.
func takeOutside(ctx context.Context, g Guest, r Request) (*Profile, error) {
	var stops []stop
	calls := 0
	for ; calls < maxCalls && len(stops) < wantedStops; calls++ {
		var more []stop
		var unreadable error
		err := g.Watch(ctx, r.Case, func(vm *qemu.VM, over <-chan struct{}) {
			more, unreadable = watch(ctx, vm, r.Clock.Repeatable(), over)
		})
		if stops, err = append(stops, more...), cmp.Or(err, unreadable); err != nil {
			return nil, err
		}
	}
	p := &Profile{sampling: evidence.Outside, seconds: r.Seconds, drift: outsideDrift, count: len(stops)}
	if err := p.addStops(ctx, g, stops); err != nil {
		return nil, err
	}
	p.scale(min(1/float64(calls), r.Seconds/p.busy()))
	return p, nil
}

// watch returns the stops that found the command, or a server, at work. They
// become rarer as the call goes on, so that a long one costs little more.
func watch(ctx context.Context, vm *qemu.VM, counted bool, over <-chan struct{}) (stops []stop, err error) {
	var walker freebsd.Walker
	var instructions int64
	if counted {
		instructions, err = vm.Instructions(ctx)
	}
	for total := time.Duration(0); err == nil; {
		mean, resumed := max(shortestRun, total/(wantedStops/2)), time.Now()
		select {
		case <-over:
			return stops, nil
		case <-time.After(mean/2 + rand.N(mean)):
		}
		if err = vm.Pause(ctx); err != nil {
			break
		}
		ran := time.Since(resumed)
		total += ran
		s := stop{seconds: ran.Seconds()}
		if s.Stack, err = walker.Stack(ctx, vm); err == nil && counted {
			before := instructions
			instructions, err = vm.Instructions(ctx)
			s.seconds = float64(instructions-before) / 1e9
		}
		if name := programName(s.Program); len(s.Frames) > 0 && s.seconds > 0 && name != "agent" && name != "sshd" {
			stops = append(stops, s)
		}
		err = cmp.Or(err, vm.Resume(ctx))
	}
	return nil, &Unavailable{Err: err}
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
				places[k].offset, _ = k.Offset(uint64(frame.Address))
				places[k].name(uint64(frame.Address), frame.Return)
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
