package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// reaperName is the name under which this program starts itself as a reaper.
const reaperName = "script-reaper"

// Every program that can call RunScript must be able to act as the reaper, test binaries too.
func init() {
	if len(os.Args) == 2 && os.Args[0] == reaperName {
		os.Exit(reap(os.Args[1]))
	}
}

// A Script is a user's shell script, to run on the host.
type Script struct {
	Text, Dir      string
	Env            []string
	Stdout, Stderr io.Writer
}

// Run runs the script under "sh -e" to its end, or until ctx is done. If a signal ends it, its status is 128 more
// than the signal's number.
//
// A guard's group cannot hold a user's script, since timeout, setsid and build daemons leave their group. So the
// script runs under a reaper: a copy of this program that adopts all orphans below it, and kills them when the
// script ends or its standard input closes. That input closes however this process dies.
func (s Script) Run(ctx context.Context) error {
	self, err := executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{reaperName, s.Text}, Dir: s.Dir, Env: s.Env,
		Stdout: s.Stdout, Stderr: s.Stderr, WaitDelay: pipeDelay, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	line, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { line.Close() })()
	if err = wait(cmd); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// reap is the reaper's main function, and returns the script's status.
func reap(script string) (status int) {
	const signalled, cannotRun = 128, 127 // as in a shell
	ended, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop <- syscall.SIGHUP
	}()
	shell := exec.Command("/bin/sh", "-ec", script)
	shell.Stdout, shell.Stderr = os.Stdout, os.Stderr
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its "kill 0" spares the reaper
	err := adoptOrphans()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return cannotRun
	}
	defer killDescendants()
	for {
		select {
		case <-stop:
			return signalled + int(syscall.SIGKILL)
		case <-ended:
		}
		if end, ok := collect()[shell.Process.Pid]; ok && end.Signaled() {
			return signalled + int(end.Signal())
		} else if ok {
			return end.ExitStatus()
		}
	}
}

// collect waits for the children that have ended, and returns how they did.
func collect() map[int]syscall.WaitStatus {
	ends := map[int]syscall.WaitStatus{}
	for {
		var end syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &end, syscall.WNOHANG, nil)
		if pid <= 0 {
			return ends
		}
		ends[pid] = end
	}
}

// killDescendants works down a generation at a time, as each kill leaves new orphans. It gives up on those that
// it may not kill, such as what sudo started.
func killDescendants() {
	for killed := true; killed; {
		killed = false
		collect()
		for _, pid := range wards() {
			killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
		}
		if killed {
			time.Sleep(time.Millisecond)
		}
	}
}
