// Package process runs child processes that cannot outlive this one, even if it
// is killed outright.
//
// Each child joins the process group of a guard: a shell that waits on a pipe
// and kills the group when the pipe closes. Unlike Linux's parent-death signal
// this covers grandchildren, and works on macOS. The group also keeps the
// terminal's Ctrl-C from reaching a child before we have saved our work.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// pipeDelay is how long to read on after a child has ended, since a grandchild may hold its output open.
const pipeDelay = 2 * time.Second

func wait(cmd *exec.Cmd) error {
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// A Process is a running child.
type Process struct {
	cut  func()
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start starts cmd. Whatever it leaves running is killed when it ends.
func Start(cmd *exec.Cmd) (*Process, error) {
	guard := exec.Command("/bin/sh", "-c", "read -r line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	line, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	p.cut = sync.OnceFunc(func() {
		// Signalled from here as well, in case the guard itself was stopped.
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		line.Close()
		_ = guard.Wait() // always "killed"
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	cmd.WaitDelay = pipeDelay
	if err := cmd.Start(); err != nil {
		p.cut()
		return nil, err
	}
	go func() {
		p.err = wait(cmd)
		p.cut()
		close(p.done)
	}()
	return p, nil
}

// Wait returns when the child has ended, with an error unless its status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Signal sends a signal to the child alone. One that has ended gets none.
func (p *Process) Signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// Kill ends the child and its descendants, and waits for it.
func (p *Process) Kill() {
	p.cut()
	<-p.done
}

// Run runs cmd to its end, or until ctx is done. Unless the caller takes
// stderr, an error quotes the end of it.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	stderr := NewTail(2048)
	if cmd.Stderr == nil {
		cmd.Stderr = stderr
	}
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	if err = p.Wait(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, strings.TrimSpace(stderr.String()))
}

// Output runs a program and returns what it prints.
func Output(ctx context.Context, name string, args ...string) (string, error) {
	return Capture(ctx, exec.Command(name, args...))
}

// Capture is Output for a command that has been set up.
func Capture(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var out strings.Builder
	cmd.Stdout = &out
	err := Run(ctx, cmd)
	return out.String(), err
}

// Stream runs a program while the caller reads what it prints. Its error is that of the last read.
func Stream(ctx context.Context, name string, args ...string) io.ReadCloser {
	r, w := io.Pipe()
	cmd := exec.Command(name, args...)
	cmd.Stdout = w
	go func() { w.CloseWithError(Run(ctx, cmd)) }()
	return r
}

// Killed reports whether err is the end of a child by SIGKILL.
func Killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return false
	}
	status, ok := exit.Sys().(syscall.WaitStatus)
	return ok && status.Signal() == syscall.SIGKILL
}
