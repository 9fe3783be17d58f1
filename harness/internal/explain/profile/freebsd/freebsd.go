// Package freebsd reads what a paused FreeBSD guest is doing from its
// registers and memory alone. It relies on the system's ABI, and on no structure
// of a particular kernel. The guest's memory can hold anything.
package freebsd

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"math"
	"slices"

	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// The kernel has the top of the address space.
	i386Kernel, amd64Kernel = 0xc0000000, 1 << 63

	// These end lists that are damaged.
	maxEntries = 64
	maxFrames  = 128
	maxObjects = 256
)

// A CPU is a paused VM.
type CPU interface {
	Registers(context.Context) (qemu.Registers, error)
	Words(ctx context.Context, address uint64, count int) ([]uint32, error)
}

// A Frame is an address on the stack.
type Frame struct {
	// Object is a library's path, or "" for the program and the kernel. Address
	// is as that file has it, wherever it was loaded.
	Object  string
	Address uint64
	Kernel  bool
	Return  bool // it is the address after a call
}

// A Stack is what the CPU was doing. An idle one has no frames.
type Stack struct {
	Program string  // its first argument; "" for a thread of the kernel, or if it cannot be read
	Frames  []Frame // the innermost first
}

type object struct {
	path string
	base uint64
}

// A process is what has been learnt of one address space.
type process struct {
	objects []object // by base; the program has no path
	looks   int
}

type processKey struct {
	pageTable uint64
	program   string
}

// A Walker reads the stacks of one call of a command.
type Walker struct {
	size, kernel, psStrings uint64
	processes               map[processKey]*process
}

// NewWalker takes the guest's kern.ps_strings, the place at the top of each process's stack that points
// to its arguments. On amd64, a process that has it elsewhere counts as idle. Such are the agent, which has
// 32 bits, and sshd, which started under ASLR.
func NewWalker(psStrings uint64) (*Walker, error) {
	w := &Walker{size: 4, kernel: i386Kernel, psStrings: psStrings, processes: map[processKey]*process{}}
	if psStrings > math.MaxUint32 {
		w.size, w.kernel = 8, amd64Kernel
	} else if psStrings >= i386Kernel {
		return nil, errors.New("its i386 kernel has an address space of its own, as from FreeBSD 12 on")
	}
	return w, nil
}

// Stack follows the frame pointers, through the kernel's trap frame into the program.
func (w *Walker) Stack(ctx context.Context, cpu CPU) (Stack, error) {
	r, err := cpu.Registers(ctx)
	if err != nil || r.Halted {
		return Stack{}, err
	}
	m := &memory{ctx: ctx, cpu: cpu, size: w.size, blocks: map[uint64][]uint32{}}
	frames := []Frame{{Address: r.IP, Kernel: !r.User}}
	for frame := r.BP; frame != 0 && frame%w.size == 0 && len(frames) < maxFrames; {
		outer, caller, inKernel := m.pointer(frame, 0), m.pointer(frame, 1), frame >= w.kernel
		// The stubs that enter and leave the kernel run with the program's frame pointer.
		inStub := len(frames) == 1 && !inKernel
		if caller == 0 || inKernel != (caller >= w.kernel) || inKernel != frames[len(frames)-1].Kernel && !inStub {
			break
		}
		frames = append(frames, Frame{Address: caller, Kernel: inKernel, Return: true})
		if inKernel && outer < w.kernel {
			ip := w.trapped(m, frame)
			if ip == 0 {
				break
			}
			frames = append(frames, Frame{Address: ip})
		} else if outer <= frame {
			break
		}
		frame = outer
	}
	s := Stack{Frames: frames}
	if !frames[len(frames)-1].Kernel {
		s.Program = m.text(m.pointer(m.pointer(w.psStrings, 0), 0))
		if s.Program == "" && w.size == 8 {
			return Stack{}, m.err
		}
		place(frames, w.objects(m, processKey{r.CR3, s.Program}))
	}
	return s, m.err
}

// trapped returns where a program entered the kernel, or 0. Above the outermost
// frame lie saved registers, whose number varies with the release, and then
// what the CPU pushed: ip, cs, flags, sp and ss.
func (w *Walker) trapped(m *memory, frame uint64) uint64 {
	const mostSaved, alwaysSet = 24, 0x202 // in a program's flags: bit 1, and interrupts
	userSegment := func(n uint64) bool { return m.pointer(frame, n)&0xff03 == 3 }
	for n := uint64(2); n < 2+mostSaved; n++ {
		ip, flags := m.pointer(frame, n), m.pointer(frame, n+2)
		if ip < w.kernel && userSegment(n+1) && flags&alwaysSet == alwaysSet && userSegment(n+4) {
			return ip
		}
	}
	return 0
}

// objects returns a process's libraries. They seldom change after its start, so
// they are read again ever less often.
func (w *Walker) objects(m *memory, key processKey) []object {
	if w.processes[key] == nil {
		w.processes[key] = &process{}
	}
	p := w.processes[key]
	if p.looks++; p.looks&(p.looks-1) == 0 || p.looks%32 == 0 {
		if found := m.linkMap(w.psStrings); len(found) >= len(p.objects) {
			p.objects = found
		}
	}
	return p.objects
}

// lookup returns a tag's value in a list of such pairs that ends with the tag 0, or else 0.
func (m *memory) lookup(list, tag uint64) uint64 {
	for n := uint64(0); n < 2*maxEntries && m.pointer(list, n) != 0; n += 2 {
		if m.pointer(list, n) == tag {
			return m.pointer(list, n+1)
		}
	}
	return 0
}

// linkMap reads the list that the run-time linker keeps for debuggers. The way to it
// starts at the auxiliary vector, which follows the environment.
func (m *memory) linkMap(psStrings uint64) []object {
	const atHeaders, atHeaderSize, atHeaderCount = 3, 4, 5
	vector := m.pointer(psStrings, 2) + m.size*uint64(1+m.word(psStrings+3*m.size))
	headers, size := m.lookup(vector, atHeaders), m.lookup(vector, atHeaderSize)
	var base, dynamic uint64
	for n := range min(m.lookup(vector, atHeaderCount), maxEntries) {
		switch header := headers + n*size; elf.ProgType(m.word(header)) {
		case elf.PT_PHDR:
			base = headers - m.pointer(header, 2) // 0 unless the program is position-independent
		case elf.PT_DYNAMIC:
			dynamic = m.pointer(header, 2)
		}
	}
	if dynamic == 0 {
		return nil
	}
	objects := []object{{base: base}}
	entry := m.pointer(m.lookup(base+dynamic, uint64(elf.DT_DEBUG)), 1) // the program's own
	for range maxObjects {
		if entry = m.pointer(entry, 3); entry == 0 {
			break
		}
		if start := m.pointer(entry, 0); start > headers {
			objects = append(objects, object{m.text(m.pointer(entry, 1)), start})
		}
	}
	slices.SortFunc(objects, func(a, b object) int { return cmp.Compare(a.base, b.base) })
	return objects
}

// place gives each of a program's frames to the last object that starts before it.
func place(frames []Frame, objects []object) {
	for i, f := range frames {
		for _, o := range objects {
			if !f.Kernel && o.base <= f.Address {
				frames[i].Object, frames[i].Address = o.path, f.Address-o.base
			}
		}
	}
}
