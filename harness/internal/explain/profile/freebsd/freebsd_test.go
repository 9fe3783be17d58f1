package freebsd

import (
	"context"
	"reflect"
	"testing"

	"github.com/slowsince/slowsince/internal/qemu"
)

type fakeCPU struct {
	registers qemu.Registers
	memory    map[uint32]uint32
}

func (c fakeCPU) Registers(context.Context) (qemu.Registers, error) { return c.registers, nil }

func (c fakeCPU) Words(_ context.Context, address uint32, count int) (words []uint32, _ error) {
	for i := range uint32(count) {
		words = append(words, c.memory[address+4*i])
	}
	return words, nil
}

func (c fakeCPU) put(address uint32, words ...uint32) {
	for i, word := range words {
		c.memory[address+4*uint32(i)] = word
	}
}

func inSystemCall() fakeCPU {
	c := fakeCPU{qemu.Registers{EIP: 0xc0100010, EBP: 0xd0000100}, map[uint32]uint32{}}
	c.put(0xd0000100, 0xd0000200, 0xc0100020)
	c.put(0xd0000200, 0xbfbf0000, 0xc0100030, 0x2f, 0x2f, 0x2f, 0, 0, 0xbfbf0000, 0, 0, 0, 0, 3, 12, 2, 0x28080040,
		0x1f, 0x296, 0xbfbeff00, 0x2f)
	c.put(0xbfbf0000, 0xbfbf0100, 0x08049000)
	c.put(psStrings, 0xbfbff000)
	c.put(0xbfbff000, 0xbfbff009, 0, 'l'<<8|'s'<<16)
	c.put(programBase+28, 52, 0, 0, 0, 1, 0, 2, 0, 0x0804d000) // one program header, of the dynamic section
	c.put(0x0804d000, 21, 0x28060000)
	c.put(0x28060000, 1, 0x28061000)
	c.put(0x28061000, programBase, 0, 0, 0x28061100)
	c.put(0x28061100, 0x28080000, 0x28061200, 0, 0x28061000) // the list is a loop
	c.put(0x28061200, '/'|'c'<<8)
	return c
}

func TestTheWalkGoesThroughATrapIntoLibraries(t *testing.T) {
	got, err := new(Walker).Stack(t.Context(), inSystemCall())
	want := Stack{"ls", []Frame{{"", 0xc0100010, true, false}, {"", 0xc0100020, true, true},
		{"", 0xc0100030, true, true},
		{"/c", 0x40, false, false}, {"", 0x08049000, false, true}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestTheKernelsEntryStubBelongsToTheProgram(t *testing.T) {
	cpu := inSystemCall()
	cpu.registers.EBP = 0xbfbf0000
	if got, err := new(Walker).Stack(t.Context(), cpu); err != nil || got.Program != "ls" || len(got.Frames) != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAWalkEndsWhereTheStackMakesNoSense(t *testing.T) {
	loop := inSystemCall()
	loop.put(0xbfbf0000, 0xbfbf0000)
	thread := inSystemCall()
	thread.put(0xd0000200+4*16, 8) // the trap came from the kernel
	idle := inSystemCall()
	idle.registers.Halted = true
	for frames, cpu := range map[int]fakeCPU{5: loop, 3: thread, 0: idle} {
		if got, err := new(Walker).Stack(t.Context(), cpu); err != nil || len(got.Frames) != frames ||
			(got.Program == "") != (frames < 5) {
			t.Errorf("want %d frames, got %+v, %v", frames, got, err)
		}
	}
}
