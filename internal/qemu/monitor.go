package qemu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/digitalocean/go-qemu/qmp"
)

const (
	monitorTimeout = 60 * time.Second
	maxSocketPath  = 103 // macOS; Linux allows 107
)

// A monitor is the one QMP connection to a VM. go-qemu's calls can block for
// ever, so each runs beside a deadline.
type monitor struct{ conn *qmp.SocketMonitor }

// newMonitor returns a monitor and the listening socket for QEMU to inherit.
// The connection already waits in that socket's backlog, so its path is gone
// before QEMU starts.
func newMonitor() (*monitor, *os.File, error) {
	parent := os.TempDir()
	if len(parent)+len("/slowsince-4294967295/qmp") > maxSocketPath {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "slowsince-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "qmp")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, nil, err
	}
	conn, err := qmp.NewSocketMonitor("unix", path, monitorTimeout)
	if err != nil {
		socket.Close()
		return nil, nil, err
	}
	return &monitor{conn}, socket, nil
}

// within runs f, giving up on it when ctx ends or QEMU stays silent. The caller
// then kills QEMU, which frees f.
func within(ctx context.Context, f func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, monitorTimeout, errors.New("QEMU's monitor does not answer"))
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// arguments holds those of all the commands that we send.
type arguments struct {
	CommandLine  string `json:"command-line,omitempty"`
	FDName       string `json:"fdname,omitempty"`
	URI          string `json:"uri,omitempty"`
	MaxBandwidth int64  `json:"max-bandwidth,omitempty"`
}

// run sends a command, with file if that is not nil, and returns its result.
func (m *monitor) run(ctx context.Context, command string, args arguments, file *os.File) (json.RawMessage, error) {
	request, err := json.Marshal(qmp.Command{Execute: command, Args: args})
	if err != nil {
		return nil, err
	}
	var reply struct{ Return json.RawMessage }
	err = within(ctx, func() error {
		raw, err := m.conn.RunWithFile(request, file)
		if err != nil {
			return err
		}
		return json.Unmarshal(bytes.Clone(raw), &reply) // raw is the reader's own buffer
	})
	if err != nil {
		return nil, fmt.Errorf("QMP %s: %w", command, err)
	}
	return reply.Return, nil
}

func (m *monitor) do(ctx context.Context, command string, args arguments) error {
	_, err := m.run(ctx, command, args, nil)
	return err
}

// query sends a command and decodes its result.
func query[T any](ctx context.Context, m *monitor, command string, args arguments) (result T, err error) {
	raw, err := m.run(ctx, command, args, nil)
	if err == nil {
		err = json.Unmarshal(raw, &result)
	}
	return result, err
}

// status returns the status field of a query's result.
func (m *monitor) status(ctx context.Context, command string) (string, error) {
	result, err := query[struct{ Status string }](ctx, m, command, arguments{})
	return result.Status, err
}

// settle polls a query until its status is no longer a passing one.
func (m *monitor) settle(ctx context.Context, query string, passing func(status string) bool) (string, error) {
	for {
		status, err := m.status(ctx, query)
		if err != nil || !passing(status) {
			return status, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
