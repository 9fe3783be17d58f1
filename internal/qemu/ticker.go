package qemu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
)

const (
	// cmosVector is IRQ 8, as FreeBSD programs the interrupt controllers.
	cmosVector = 0x28
	// The CMOS clock's register A selects a rate of 2^(16-n) Hz, for n from 3 to 15.
	cmosRateRegister, cmosFlagsRegister = 0x0a, 0x0c
	cmosDivider, cmosUsualRate          = 0x20, 128
)

var tickerField = regexp.MustCompile(`\b(ESP|IDT)= *([0-9a-f]{8})\b`)

// A Ticker stops a FreeBSD/i386 guest at each interrupt of its CMOS clock, which
// with ICount is as likely to fall on one instruction as on another. A stop through
// the monitor would not do for a profile: it mostly lands where QEMU takes its
// global lock, such as on the first instruction of a system call.
//
// The clock can skip ahead as the guest resumes, so a tick stands only for the
// instructions since the last one, which may be next to none.
type Ticker struct {
	*VM
	debugger *debugger
	handler  uint32 // of the interrupt
	atTick   bool
}

// Tick pauses the guest, and has its CMOS clock interrupt at least hz times a
// second, up to 8192. The Ticker must be stopped.
func (vm *VM) Tick(ctx context.Context, hz float64) (*Ticker, error) {
	if err := vm.Pause(ctx); err != nil {
		return nil, err
	}
	t := &Ticker{VM: vm}
	gate, err := t.wordsAt(ctx, "IDT", 8*cmosVector)
	if err == nil {
		t.handler = gate[1]&0xffff0000 | gate[0]&0xffff
		t.debugger, err = vm.debug(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, vm.Resume(ctx))
	}
	if err := cmp.Or(t.setRate(ctx, hz), t.debugger.ask(ctx, t.breakpoint("Z"))); err != nil {
		return nil, errors.Join(err, t.Stop(ctx))
	}
	return t, nil
}

// wordsAt reads two words at an offset from where a register points.
func (t *Ticker) wordsAt(ctx context.Context, register string, offset uint32) ([]uint32, error) {
	text, err := t.human(ctx, "info registers")
	for _, field := range tickerField.FindAllStringSubmatch(text, -1) {
		if address, _ := strconv.ParseUint(field[2], 16, 32); field[1] == register {
			if words, err := t.Words(ctx, uint32(address)+offset, 2); err != nil || len(words) == 2 {
				return words, err
			}
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("the guest's %s points to nothing", register))
}

// setRate leaves the flags register selected, which a kernel may rely on between two ticks.
func (t *Ticker) setRate(ctx context.Context, hz float64) error {
	const indexPort, dataPort = 0x70, 0x71
	rate := 16 - min(max(int(math.Ceil(math.Log2(hz))), 1), 13)
	for _, out := range [][2]int{{indexPort, cmosRateRegister}, {dataPort, cmosDivider | rate}, {indexPort, cmosFlagsRegister}} {
		if _, err := t.human(ctx, fmt.Sprintf("o /b %#x %#x", out[0], out[1])); err != nil {
			return err
		}
	}
	return nil
}

// breakpoint returns the command that sets it, with "Z", or removes it, with "z".
func (t *Ticker) breakpoint(verb string) string { return fmt.Sprintf("%s1,%x,1", verb, t.handler) }

// Next lets the guest run until its next tick. It returns false if over closes first.
func (t *Ticker) Next(ctx context.Context, over <-chan struct{}) (bool, error) {
	if t.atTick { // or it would stop again where it stands
		if err := t.debugger.ask(ctx, t.breakpoint("z"), "s", t.breakpoint("Z")); err != nil {
			return false, err
		}
	}
	if err := t.debugger.send("c"); err != nil {
		return false, err
	}
	select {
	case <-over:
		return false, nil
	case _, t.atTick = <-t.debugger.replies:
	}
	if !t.atTick {
		return false, errHungUp
	}
	return true, nil
}

// Registers returns those of the code that the tick has interrupted.
func (t *Ticker) Registers(ctx context.Context) (Registers, error) {
	const hlt = 0xf4
	r, err := t.VM.Registers(ctx)
	if err != nil {
		return r, err
	}
	pushed, err := t.wordsAt(ctx, "ESP", 0) // eip and cs
	if err != nil {
		return r, err
	}
	if r.EIP, r.User = pushed[0], pushed[1]&3 == 3; !r.User {
		var before []uint32
		before, err = t.Words(ctx, r.EIP-1, 1)
		r.Halted = len(before) == 1 && byte(before[0]) == hlt
	}
	return r, err
}

// Stop gives the clock its usual rate again, and leaves the guest running.
func (t *Ticker) Stop(ctx context.Context) error {
	// A byte that QEMU gets while the guest runs would stop it, and be lost.
	return cmp.Or(t.Pause(ctx), t.setRate(ctx, cmosUsualRate), t.debugger.detach(ctx))
}
