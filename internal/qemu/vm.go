package qemu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/slowsince/slowsince/internal/process"
)

// A Config describes a VM to start.
type Config struct {
	Machine Machine
	Engine  Engine
	Disk    Disk
	Overlay *os.File     // takes the guest's writes; if nil, they go to Disk
	State   io.Reader    // from Save, to restore instead of booting
	Log     io.Writer    // takes the serial console; may be nil
	OnLine  func(string) // is given each console line; may be nil
	// BootFiles, if set, are a kernel and an initrd to boot in place of the Machine's.
	BootFiles []*os.File
}

// ErrGuestExit is why a VM ends when its guest reboots or powers off.
var ErrGuestExit = errors.New("the guest rebooted or powered off")

// ErrHostMemory marks the end of a QEMU that the host gave no memory or killed
// for want of it. Neither the guest nor its saved state is to blame.
var ErrHostMemory = errors.New("the host seems to be short of memory")

// ErrBadState marks a saved state that QEMU cannot load.
var ErrBadState = errors.New("the saved state is damaged")

// A VM is a running QEMU. Its methods are for one goroutine at a time.
type VM struct {
	process *process.Process
	monitor *monitor
	console *console
	alive   context.Context
	address string
	disk    Disk
	apic    bool // its CPU has a local APIC
}

// Start starts a VM and sets it running.
func Start(ctx context.Context, c Config) (*VM, error) {
	if err := c.Disk.checkUnchanged(); err != nil {
		return nil, err
	}
	mon, socket, err := newMonitor()
	if err != nil {
		return nil, err
	}
	incoming, feed, err := os.Pipe()
	if err != nil {
		socket.Close()
		return nil, errors.Join(err, mon.conn.Disconnect())
	}
	defer feed.Close()

	alive, end := context.WithCancelCause(context.Background())
	dead := func(meaning string) { end(errors.New(meaning)) }
	vm := &VM{monitor: mon, alive: alive, disk: c.Disk, apic: !strings.Contains(c.Machine.CPU, "-apic"),
		console: &console{log: c.Log, tail: process.NewTail(8192), onLine: c.OnLine, onDead: dead, heard: time.Now()}}
	stderr := &console{tail: process.NewTail(2048), onDead: dead}
	cmd := exec.Command(Program(c.Machine.Arch), Args(c)...)
	cmd.Stdout, cmd.Stderr = vm.console, stderr
	cmd.ExtraFiles = append([]*os.File{socket, c.Overlay, incoming}, c.BootFiles...)
	vm.process, err = process.Start(cmd)
	socket.Close()
	incoming.Close()
	if err != nil {
		end(err)
		return nil, errors.Join(fmt.Errorf("cannot start QEMU (see \"slowsince doctor\"): %w", err),
			mon.conn.Disconnect())
	}
	go func() {
		err := vm.process.Wait()
		vm.console.close()
		if err != nil {
			end(exitCause(err, stderr.lastLines(5)))
		} else if said := stderr.lastLines(1); terminated.MatchString(said) {
			end(errors.New(said))
		}
		end(ErrGuestExit)
	}()
	if err := vm.begin(ctx, c.State, feed); err != nil {
		if !errors.Is(err, ErrBadState) {
			err = vm.Blame(ctx, err)
		}
		vm.Close()
		return nil, err
	}
	return vm, nil
}

var (
	noMemory = regexp.MustCompile(`(?i)cannot allocate memory|(failed|unable) to allocate|` +
		`out of memory|cannot set up guest memory|failed to map segment`)
	badState   = regexp.MustCompile(`load of migration failed|error while loading state|Not a migration stream`)
	terminated = regexp.MustCompile(`terminating on signal`) // QEMU's status is then 0
)

// exitCause says why QEMU ended with err, having printed stderr.
func exitCause(err error, stderr string) error {
	ended := fmt.Errorf("QEMU ended (%w) %s", err, stderr)
	switch {
	// The kernel's out-of-memory killer leaves no sign but its SIGKILL.
	case noMemory.MatchString(stderr), process.Killed(err):
		return fmt.Errorf("%w: %w", ErrHostMemory, ended)
	case badState.MatchString(stderr):
		return fmt.Errorf("%w: %w", ErrBadState, ended)
	}
	return ended
}

func (vm *VM) begin(ctx context.Context, state io.Reader, feed *os.File) (err error) {
	if err := within(ctx, vm.monitor.conn.Connect); err != nil {
		return err
	}
	if state != nil {
		if err := vm.load(ctx, state, feed); err != nil {
			return err
		}
	}
	if vm.address, err = vm.forwarded(ctx, 22); err != nil {
		return err
	}
	return vm.Resume(ctx)
}

// Address returns where the guest's port 22 is reached.
func (vm *VM) Address() string { return vm.address }

// Pause stops the guest and its clock.
func (vm *VM) Pause(ctx context.Context) error {
	return cmp.Or(vm.monitor.do(ctx, "stop", arguments{}), vm.disk.checkUnchanged())
}

// Resume undoes Pause.
func (vm *VM) Resume(ctx context.Context) error { return vm.monitor.do(ctx, "cont", arguments{}) }

// Park pauses the guest for long, and QEMU with it. The main loop of QEMU 7.2 can
// spin at full speed beside a paused FreeBSD guest.
func (vm *VM) Park(ctx context.Context) error {
	err := vm.Pause(ctx)
	if err == nil {
		vm.process.Signal(syscall.SIGSTOP)
	}
	return err
}

// Unpark undoes Park.
func (vm *VM) Unpark(ctx context.Context) error {
	vm.process.Signal(syscall.SIGCONT)
	return vm.Resume(ctx)
}

// While returns a context that also ends when the VM does, or when its console
// shows a dead end. The context's cause says which.
func (vm *VM) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(vm.alive, func() { cancel(context.Cause(vm.alive)) })
	return ctx, func() { stop(); cancel(nil) }
}

// Blame returns what is wrong with the VM, if anything is, in place of err: a
// broken connection is only the symptom of a panic or a dead QEMU.
func (vm *VM) Blame(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-vm.alive.Done():
		return context.Cause(vm.alive)
	case <-time.After(300 * time.Millisecond): // the symptom can arrive first
	}
	if full := vm.Check(ctx, time.Second); errors.Is(full, syscall.ENOSPC) {
		return full
	}
	return err
}

// Check returns an error if QEMU is frozen, or has stopped for want of disk space.
func (vm *VM) Check(ctx context.Context, watchdog time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, watchdog, fmt.Errorf("QEMU has not answered for %v", watchdog))
	defer cancel()
	status, err := vm.monitor.status(ctx, "query-status")
	if status == "io-error" {
		return fmt.Errorf("QEMU cannot write the guest's disk: %w", syscall.ENOSPC)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil // any other error is QEMU ending, which While reports better
}

// Console returns the last lines of the serial console, or those around a dead end.
func (vm *VM) Console() string { return vm.console.excerpt() }

// LastHeard returns when the console last printed, or else when the VM started.
func (vm *VM) LastHeard() time.Time { return vm.console.lastHeard() }

// Close kills the VM. Writes that QEMU has not passed to its disk are lost.
func (vm *VM) Close() {
	vm.process.Kill()
	_ = vm.monitor.conn.Disconnect() // its other end is gone
}

// A GuestError is a failure of a guest, as opposed to one of the host.
type GuestError struct {
	Stage   string // what was being waited for
	Console string // the end of the serial console
	Err     error
}

func (e *GuestError) Error() string { return e.Stage + ": " + e.Err.Error() }
func (e *GuestError) Unwrap() error { return e.Err }

// Forward makes one more port of the guest reachable on 127.0.0.1, and returns its address there.
func (vm *VM) Forward(ctx context.Context, port int) (string, error) {
	if _, err := vm.human(ctx, fmt.Sprintf("hostfwd_add net tcp:127.0.0.1:0-:%d", port)); err != nil {
		return "", err
	}
	return vm.forwarded(ctx, port)
}

// forwarded returns the address that QEMU has picked for a port of the guest.
func (vm *VM) forwarded(ctx context.Context, port int) (string, error) {
	table, err := vm.human(ctx, "info usernet")
	if err != nil {
		return "", err
	}
	m := regexp.MustCompile(fmt.Sprintf(`HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)\s+\S+\s+%d\s`,
		port)).FindStringSubmatch(table)
	if m == nil {
		return "", fmt.Errorf("QEMU does not forward port %d: %s", port, table)
	}
	return "127.0.0.1:" + m[1], nil
}
