package qemu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// Save pauses the guest and writes its memory and devices to w. Its overlay is
// then flushed, and matches that state until Resume.
//
// The state is right only under the same Machine, Engine and QEMU. Restored
// under another clock, a guest looks alive and measures wrongly.
func (vm *VM) Save(ctx context.Context, w io.Writer) error {
	if err := vm.Pause(ctx); err != nil {
		return err
	}
	// The default limit, meant for networks, is 128 MiB/s.
	if err := vm.monitor.do(ctx, "migrate-set-parameters", arguments{MaxBandwidth: 1 << 40}); err != nil {
		return err
	}
	state, outgoing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer state.Close()
	_, err = vm.monitor.run(ctx, "getfd", arguments{FDName: "state"}, outgoing)
	outgoing.Close()
	if err != nil {
		return err
	}
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(w, state)
		_, _ = io.Copy(io.Discard, state) // QEMU holds its monitor until it has written everything
		copied <- err
	}()
	status := ""
	if err = vm.monitor.do(ctx, "migrate", arguments{URI: "fd:state"}); err == nil {
		status, err = vm.monitor.settle(ctx, "query-migrate",
			func(s string) bool { return s != "completed" && s != "failed" })
	}
	if err == nil && status == "failed" {
		err = fmt.Errorf("QEMU could not save the guest's state")
	}
	if err != nil {
		state.Close()
	}
	return cmp.Or(err, <-copied)
}

func (vm *VM) load(ctx context.Context, state io.Reader, feed *os.File) error {
	err := within(ctx, func() error {
		defer feed.Close()
		_, err := io.Copy(feed, stateReader{state})
		return err
	})
	if err != nil {
		return fmt.Errorf("reading the saved state: %w", err)
	}
	_, err = vm.monitor.settle(ctx, "query-status", func(s string) bool { return s == "inmigrate" })
	return err
}

// A stateReader tells a state that cannot be read from a QEMU that has stopped reading it.
type stateReader struct{ r io.Reader }

func (s stateReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrBadState, err)
	}
	return n, err
}
