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
	// picVector is IRQ 8, as FreeBSD programs the old interrupt controllers.
	picVector = 0x28
	// The CMOS clock's register A selects a rate of 2^(16-n) Hz, for n from 3 to 15. Register B turns its interrupt on.
	cmosRateRegister, cmosModeRegister, cmosFlagsRegister = 0x0a, 0x0b, 0x0c
	cmosDivider, cmosPeriodic24Hours, cmosUsualRate       = 0x20, 0x42, 128
)

// apicRoute matches IRQ 8 in "info pic", unless it is masked.
var apicRoute = regexp.MustCompile(`pin 8 .* vec=(\d+) +\S+ +\S+ +(?:fixed|lowest)`)

// A Ticker stops a FreeBSD guest at each interrupt of its CMOS clock, which
// with ICount is as likely to fall on one instruction as on another. A stop through
// the monitor would not do for a profile: it mostly lands where QEMU takes its
// global lock, such as on the first instruction of a system call.
//
// The clock can skip ahead as the guest resumes, so a tick stands only for the
// instructions since the last one, which may be next to none.
type Ticker struct {
	*VM
	debugger *debugger
	handler  uint64 // of the interrupt
	wide     bool   // the kernel is amd64
	atTick   bool
}

// Tick pauses the guest, and has its CMOS clock interrupt at least hz times a
// second, up to 8192. The Ticker must be stopped.
func (vm *VM) Tick(ctx context.Context, hz float64) (*Ticker, error) {
	if err := vm.Pause(ctx); err != nil {
		return nil, err
	}
	t := &Ticker{VM: vm}
	err := t.findHandler(ctx)
	if err == nil {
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

// findHandler looks the interrupt up in the guest's table. A kernel that keeps its time by
// another clock still has a handler for this one, which does nothing but acknowledge it.
func (t *Ticker) findHandler(ctx context.Context) error {
	r, err := t.VM.Registers(ctx)
	if err != nil {
		return err
	}
	routes := ""
	if t.apic {
		if routes, err = t.human(ctx, "info pic"); err != nil {
			return err
		}
	}
	vector, size := uint64(picVector), uint64(8)
	if m := apicRoute.FindStringSubmatch(routes); m != nil {
		vector, _ = strconv.ParseUint(m[1], 10, 8)
	}
	if t.wide = r.IDT > math.MaxUint32; t.wide {
		size = 16
	}
	gate, err := t.threeWords(ctx, r.IDT+size*vector)
	if t.handler = gate[1]&0xffff0000 | gate[0]&0xffff; t.wide {
		t.handler |= gate[2] << 32
	}
	return err
}

func (t *Ticker) threeWords(ctx context.Context, address uint64) ([3]uint64, error) {
	w, err := t.Words(ctx, address, 3)
	if len(w) < 3 {
		return [3]uint64{}, cmp.Or(err, fmt.Errorf("the guest's kernel has nothing at %#x", address))
	}
	return [3]uint64{uint64(w[0]), uint64(w[1]), uint64(w[2])}, nil
}

// setRate leaves the flags register selected, which a kernel may rely on between two ticks.
func (t *Ticker) setRate(ctx context.Context, hz float64) error {
	const indexPort, dataPort = 0x70, 0x71
	rate := 16 - min(max(int(math.Ceil(math.Log2(hz))), 1), 13)
	for _, out := range [][2]int{
		{indexPort, cmosRateRegister}, {dataPort, cmosDivider | rate},
		{indexPort, cmosModeRegister}, {dataPort, cmosPeriodic24Hours},
		{indexPort, cmosFlagsRegister},
	} {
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
	pushed, err := t.threeWords(ctx, r.SP) // the instruction's address, and then its segment
	if err != nil {
		return r, err
	}
	if r.IP, r.User = pushed[0], pushed[1]&3 == 3; t.wide {
		r.IP, r.User = pushed[0]|pushed[1]<<32, pushed[2]&3 == 3
	}
	if !r.User {
		var before []uint32
		before, err = t.Words(ctx, r.IP-1, 1)
		r.Halted = len(before) == 1 && byte(before[0]) == hlt
	}
	return r, err
}

// Stop gives the clock its usual rate again, and leaves the guest running.
func (t *Ticker) Stop(ctx context.Context) error {
	// A byte that QEMU gets while the guest runs would stop it, and be lost.
	return cmp.Or(t.Pause(ctx), t.setRate(ctx, cmosUsualRate), t.debugger.detach(ctx))
}
