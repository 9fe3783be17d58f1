package qemu

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// What an install script prints on the console, each at the start of a line.
const (
	MarkStep   = "slowsince-step: " // followed by the name of the step that begins
	MarkFailed = "slowsince-failed"
	MarkDone   = "slowsince-done" // the script then reboots
)

// installSilence is how long an installer may print nothing. Unpacking a
// system under emulation on a busy host is the longest quiet step.
const installSilence = 10 * time.Minute

// Install boots a guest that writes its own disk and reboots, telling onStep of
// each step. It waits for QEMU to end by itself, since a killed QEMU can lose
// writes that the guest believes done.
func Install(ctx context.Context, c Config, onStep func(name string)) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var step atomic.Pointer[string]
	var done atomic.Bool
	step.Store(new("booting"))
	onLine := c.OnLine
	c.OnLine = func(line string) {
		if onLine != nil {
			onLine(line)
		}
		if name, ok := strings.CutPrefix(line, MarkStep); ok {
			step.Store(&name)
			onStep(name)
		} else if strings.HasPrefix(line, MarkDone) {
			done.Store(true)
		} else if strings.HasPrefix(line, MarkFailed) {
			abort(errors.New("the step failed"))
		}
	}
	vm, err := Start(ctx, c)
	if err != nil {
		return err
	}
	defer vm.Close()
	if err = vm.awaitEnd(ctx); errors.Is(err, ErrGuestExit) && done.Load() {
		return nil
	}
	return &GuestError{Stage: "installing: " + *step.Load(), Console: vm.Console(), Err: err}
}

func (vm *VM) awaitEnd(ctx context.Context) error {
	ctx, cancel := vm.While(ctx)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * time.Second):
		}
		if err := vm.Check(ctx, monitorTimeout); err != nil {
			return err
		}
		if time.Since(vm.LastHeard()) > installSilence {
			return fmt.Errorf("the console has been silent for %v", installSilence)
		}
	}
}
