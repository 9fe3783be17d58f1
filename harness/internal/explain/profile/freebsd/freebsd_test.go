package freebsd

import (
	"context"
	"debug/elf"
	"reflect"
	"testing"

	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

// A fakeCPU is a process on i386 or amd64.
type fakeCPU struct {
	registers qemu.Registers
	memory    map[uint64]uint32
	size      uint64 // of a pointer
	kernel    uint64
	psStrings uint64
	loaded    uint64 // where the program is, less where its file says
}

func (c fakeCPU) Registers(context.Context) (qemu.Registers, error) { return c.registers, nil }

func (c fakeCPU) Words(_ context.Context, address uint64, count int) (words []uint32, _ error) {
	for i := range uint64(count) {
		words = append(words, c.memory[address+4*i])
	}
	return words, nil
}

func (c fakeCPU) put(address uint64, pointers ...uint64) {
	for i, p := range pointers {
		at := address + c.size*uint64(i)
		if c.memory[at] = uint32(p); c.size == 8 {
			c.memory[at+4] = uint32(p >> 32)
		}
	}
}

func (c fakeCPU) stack(t *testing.T) Stack {
	return testkit.Must(testkit.Must(NewWalker(c.psStrings)).Stack(t.Context(), c))
}

const userFrame, program, library = 0xbfbf0000, 0x08048000, 0x28080000

// inSystemCall returns both kinds of CPU, each in a call from a library.
func inSystemCall() []fakeCPU {
	cpus := []fakeCPU{{size: 4, kernel: 0xc0000000, psStrings: 0xbfbffff0},
		{size: 8, kernel: 0xfffffe0000000000, psStrings: 0x7fffffffefe0, loaded: 0x1021000}}
	for i := range cpus {
		c := &cpus[i]
		c.registers, c.memory = qemu.Registers{IP: c.kernel + 0x10, BP: c.kernel + 0x1000}, map[uint64]uint32{}
		c.put(c.kernel+0x1000, c.kernel+0x2000, c.kernel+0x20)
		c.put(c.kernel+0x2000, userFrame, c.kernel+0x30, 0x2f, 0x2f, 0x2f, 0, 0, userFrame, 0, 0, 0, 0, 3, 12, 2,
			library+0x40, 0x1f, 0x296, userFrame-0x100, 0x2f)
		c.put(userFrame, userFrame+0x100, c.loaded+program+0x1000)
		c.put(c.psStrings, 0xbfbff000, 1, 0xbfbff000+2*c.size, 1)
		c.put(0xbfbff000, 0xbfbff801, 0, 0xbfbff900, 0, 7, 0, 3, c.loaded+program+64, 4, 56, 5, 2)
		c.put(0xbfbff800, 'l'<<8|'s'<<16)
		c.put(c.loaded+program+64, uint64(elf.PT_PHDR), 0, program+64)
		c.put(c.loaded+program+64+56, uint64(elf.PT_DYNAMIC), 0, program+0x5000)
		c.put(c.loaded+program+0x5000, 1, 1, uint64(elf.DT_DEBUG), 0x28060000)
		c.put(0x28060000, 1, 0x28061000)
		c.put(0x28061000, c.loaded+program, 0, 0, 0x28061100)
		c.put(0x28061100, library, 0x28061200, 0, 0x28061000) // the list is a loop
		c.put(0x28061200, '/'|'c'<<8)
	}
	return cpus
}

func TestTheWalkGoesThroughATrapIntoLibraries(t *testing.T) {
	for _, c := range inSystemCall() {
		want := Stack{"ls", []Frame{{"", c.kernel + 0x10, true, false}, {"", c.kernel + 0x20, true, true},
			{"", c.kernel + 0x30, true, true}, {"/c", 0x40, false, false}, {"", program + 0x1000, false, true}}}
		if got := c.stack(t); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestTheKernelsEntryStubBelongsToTheProgram(t *testing.T) {
	for _, c := range inSystemCall() {
		c.registers.BP = userFrame
		if got := c.stack(t); got.Program != "ls" || len(got.Frames) != 2 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAWalkEndsWhereTheStackMakesNoSense(t *testing.T) {
	for frames, change := range map[int]func(*fakeCPU){
		5: func(c *fakeCPU) { c.put(userFrame, userFrame) },
		3: func(c *fakeCPU) { c.put(c.kernel+0x2000+16*c.size, 8) }, // the trap came from the kernel
		0: func(c *fakeCPU) { c.registers.Halted = true },
	} {
		for _, c := range inSystemCall() {
			change(&c)
			if got := c.stack(t); len(got.Frames) != frames || (got.Program == "") != (frames < 5) {
				t.Errorf("want %d frames, got %+v", frames, got)
			}
		}
	}
}

func TestAListThatLoopsEnds(t *testing.T) {
	for _, c := range inSystemCall() {
		c.put(0x28061000, 0, 0, 0, 0x28061000)
		if got := c.stack(t); len(got.Frames) != 5 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAKernelWithItsOwnAddressSpaceIsRefused(t *testing.T) {
	if _, err := NewWalker(0xffbfeff0); err == nil {
		t.Error("its addresses would be taken for the kernel's")
	}
}
