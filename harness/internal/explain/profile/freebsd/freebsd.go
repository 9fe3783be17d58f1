// Package freebsd reads what a paused FreeBSD/i386 guest is doing from its
// registers and memory alone. It relies on the system's ABI, and on no structure
// of a particular kernel. The guest's memory can hold anything.
package freebsd

import (
	"context"
	"debug/elf"
	"slices"

	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	kernelBase = 0xc0000000
	// psStrings, at the top of every process's stack, points to its arguments.
	psStrings   = 0xbfc00000 - 16
	programBase = 0x08048000

	maxFrames  = 128
	maxObjects = 256
)

// A CPU is a paused VM.
type CPU interface {
	Registers(context.Context) (qemu.Registers, error)
	Words(ctx context.Context, address uint32, count int) ([]uint32, error)
}

// A Frame is an address on the stack.
type Frame struct {
	// Object is a library's path, or "" for the program and the kernel. In a
	// library, Address counts from where that is loaded.
	Object  string
	Address uint32
	Kernel  bool
	Return  bool // it is the address after a call
}

// A Stack is what the CPU was doing. An idle one has no frames.
type Stack struct {
	Program string  // its first argument; "" for a thread of the kernel
	Frames  []Frame // the innermost first
}

type object struct {
	path string
	base uint32
}

// A process is what has been learnt of one address space.
type process struct {
	objects []object // by base
	looks   int
}

type processKey struct {
	pageTable uint32
	program   string
}

// A Walker reads stacks. Its zero value is ready for one call of a command.
type Walker struct{ processes map[processKey]*process }

// Stack follows the frame pointers, through the kernel's trap frame into the program.
func (w *Walker) Stack(ctx context.Context, cpu CPU) (Stack, error) {
	r, err := cpu.Registers(ctx)
	if err != nil || r.Halted {
		return Stack{}, err
	}
	m := &memory{ctx: ctx, cpu: cpu, blocks: map[uint32][]uint32{}}
	frames := []Frame{{Address: r.EIP, Kernel: !r.User}}
	for frame := r.EBP; frame != 0 && frame%4 == 0 && len(frames) < maxFrames; {
		outer, caller, inKernel := m.word(frame), m.word(frame+4), frame >= kernelBase
		// The stubs that enter and leave the kernel run with the program's frame pointer.
		inStub := len(frames) == 1 && !inKernel
		if caller == 0 || inKernel != (caller >= kernelBase) || inKernel != frames[len(frames)-1].Kernel && !inStub {
			break
		}
		frames = append(frames, Frame{Address: caller, Kernel: inKernel, Return: true})
		if inKernel && outer < kernelBase {
			eip := m.trapped(frame)
			if eip == 0 {
				break
			}
			frames = append(frames, Frame{Address: eip})
		} else if outer <= frame {
			break
		}
		frame = outer
	}
	s := Stack{Frames: frames}
	if !frames[len(frames)-1].Kernel {
		s.Program = m.text(m.word(m.word(psStrings)))
		place(frames, w.objects(m, processKey{r.CR3, s.Program}))
	}
	return s, m.err
}

// trapped returns where a program entered the kernel, or 0. Above the outermost
// frame lie saved registers, whose number varies with the release, and then
// what the CPU pushed: eip, cs, eflags, esp and ss.
func (m *memory) trapped(frame uint32) uint32 {
	const mostSaved, alwaysSet = 24, 0x202 // in a program's flags: bit 1, and interrupts
	userSegment := func(at uint32) bool { return m.word(at)&0xff03 == 3 }
	for at := frame + 8; at < frame+8+4*mostSaved && at > frame; at += 4 {
		if m.word(at) < kernelBase && userSegment(at+4) && m.word(at+8)&alwaysSet == alwaysSet && userSegment(at+16) {
			return m.word(at)
		}
	}
	return 0
}

// objects returns a process's libraries. They seldom change after its start, so
// they are read again ever less often.
func (w *Walker) objects(m *memory, key processKey) []object {
	if w.processes == nil {
		w.processes = map[processKey]*process{}
	}
	if w.processes[key] == nil {
		w.processes[key] = &process{}
	}
	p := w.processes[key]
	if p.looks++; p.looks&(p.looks-1) == 0 || p.looks%32 == 0 {
		if found := m.linkMap(); len(found) > 0 {
			p.objects = found
		}
	}
	return p.objects
}

// linkMap reads the list that the run-time linker keeps for debuggers.
func (m *memory) linkMap() (objects []object) {
	const headerSize, mostEntries = 32, 64
	var dynamic, debug uint32
	headers, count := programBase+m.word(programBase+28), min(m.word(programBase+44)&0xffff, mostEntries)
	for at := headers; at < headers+count*headerSize; at += headerSize {
		if m.word(at) == uint32(elf.PT_DYNAMIC) {
			dynamic = m.word(at + 8)
		}
	}
	for at := dynamic; m.word(at) != 0 && at < dynamic+8*mostEntries; at += 8 {
		if m.word(at) == uint32(elf.DT_DEBUG) {
			debug = m.word(at + 4)
		}
	}
	for entry, n := m.word(debug+4), 0; entry != 0 && n < maxObjects; entry, n = m.word(entry+12), n+1 {
		if base := m.word(entry); base > programBase {
			objects = append(objects, object{m.text(m.word(entry + 4)), base})
		}
	}
	slices.SortFunc(objects, func(a, b object) int { return int(a.base>>1) - int(b.base>>1) })
	return objects
}

// place gives each of a program's frames to the last library that starts before it.
func place(frames []Frame, objects []object) {
	for i, f := range frames {
		for _, o := range objects {
			if !f.Kernel && o.base <= f.Address {
				frames[i].Object, frames[i].Address = o.path, f.Address-o.base
			}
		}
	}
}
