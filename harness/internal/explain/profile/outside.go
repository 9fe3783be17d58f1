package profile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/freebsd"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// wantedStops give a function that takes half of the time to within 10% of the whole.
	wantedStops = 600
	// shortestRun is the least mean time for which the guest runs between two stops.
	shortestRun = 2 * time.Millisecond
	// outsideDrift allows for the stops falling more often in what QEMU emulates slowly.
	outsideDrift = 0.3
	// maxWholeFile bounds a file that is fetched for its symbols.
	maxWholeFile = 64 << 20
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

// addStops fetches the files that the stacks run through, and names their frames.
func (p *Profile) addStops(ctx context.Context, g Guest, stops []stop) error {
	// With no link map, as while a program starts, an address above this is in some library.
	const libraries = 0x20000000
	type key struct {
		freebsd.Frame
		program string
	}
	files, places := map[string]*file{}, map[key]*place{}
	for _, s := range stops {
		named := sample{seconds: s.seconds, process: programName(s.Program)}
		for _, frame := range s.Frames {
			name := frame.Object
			if frame.Kernel {
				name = evidence.KernelFile
			} else if name == "" && frame.Address < libraries {
				name = s.Program
			}
			if files[name] == nil {
				f, err := fetchFile(ctx, g, name, len(files) < maxFiles)
				if err != nil {
					return err
				}
				files[name] = f
			}
			k := key{frame, name}
			if places[k] == nil {
				places[k] = &place{file: files[name]}
				places[k].offset, _ = files[name].Offset(uint64(frame.Address))
				places[k].name(uint64(frame.Address), frame.Return)
			}
			named.stack = append(named.stack, places[k])
		}
		p.samples = append(p.samples, named)
	}
	return nil
}

// fetchFile gets the symbols of the kernel, a library, or a program on the PATH.
func fetchFile(ctx context.Context, g Guest, name string, allowed bool) (*file, error) {
	if name == "" || !allowed {
		return &file{path: perf.Unmapped.Path}, nil
	}
	find := "which " + remote.Quote(programName(name))
	if name == evidence.KernelFile {
		find = "sysctl -n kern.bootfile"
	} else if strings.Contains(name, "/") && !strings.Contains(name, ":") {
		find = "realpath " + remote.Quote(name)
	}
	script := fmt.Sprintf(`file=$(%s) && [ -f "$file" ] || exit 0; echo "$file"; [ -n "$(find "$file" -size +%d)" ] || cat "$file"`, find, maxWholeFile/512)
	out, err := output(ctx, g, script, maxWholeFile+4096)
	if err != nil {
		return nil, err
	}
	found, content, _ := bytes.Cut(out, []byte("\n"))
	f := &file{path: cmp.Or(string(found), "["+programName(name)+"]")}
	if name == evidence.KernelFile {
		f.path = name
	}
	if table, err := symbols.ReadELF(bytes.NewReader(content)); err == nil {
		f.Table = *table
	}
	return f, nil
}
