// Package vm is the machine that boots an image's own kernel in QEMU, and is reached over SSH or
// through the agent's port.
package vm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// A Config describes a Machine.
type Config struct {
	Recipe plan.Recipe // for its hardware
	Image  *bootable.Image
	Engine qemu.Engine
	Cache  *cache.Cache // its disk takes the guest's writes
	// Watchdog is how long the guest may leave the host unanswered.
	Watchdog time.Duration
	Log      io.Writer    // takes the console
	OnLine   func(string) // is given each line of the console
}

// A Machine is a provision.Machine with every extra.
type Machine struct {
	Config
	hardware qemu.Machine
	login    image.Login

	overlay      *os.File
	vm           *qemu.VM
	conn         *remote.Conn
	agentAddress string // where the agent's port is forwarded, once it is
}

// New returns a machine that has not been started.
func New(c Config) *Machine {
	m := &Machine{Config: c, hardware: c.Image.Machine.WithCPU(c.Recipe.CPU), login: c.Image.Login}
	m.hardware.Memory, m.hardware.CPUs = c.Recipe.Memory, c.Recipe.CPUs
	if c.Engine == qemu.ICount {
		m.hardware.CPUs = 1 // with more, a guest does not boot on that clock
	} else if c.Engine.Accelerated() && c.Recipe.CPU == qemu.CPUModels[0] {
		m.hardware.CPU = qemu.HostModel
	}
	return m
}

func (m *Machine) agent() ([]byte, error) {
	return guest.Agent(m.Recipe.Image.OS(), m.Recipe.Image.Arch)
}

// Inputs includes QEMU's command line: restored under other clock flags, a guest would measure
// wrongly without a sign.
func (m *Machine) Inputs() string {
	version, _ := qemu.Version() // without QEMU no snapshot gets made
	program, _ := m.agent()
	h := m.hardware
	h.Kernel, h.Initrd = "", "" // they come with the image, wherever the cache lies
	args := qemu.Args(qemu.Config{Machine: h, Engine: m.Engine})
	if h.CPU == qemu.HostModel {
		version += qemu.HostCPU()
	}
	return plan.Digest([]string{version, m.Image.ID, h.Arch, h.Append, m.login.User,
		string(m.Image.Login.HostKey), m.Image.WallSetup, fmt.Sprintf("%q %x", args, sha256.Sum256(program))})
}

// Hardware returns what the guest is given.
func (m *Machine) Hardware() qemu.Machine { return m.hardware }

// QEMU returns the running process.
func (m *Machine) QEMU() *qemu.VM { return m.vm }

// Run is that of provision.Machine, as are Read, Stream and Feed.
func (m *Machine) Run(ctx context.Context, command string) (output string, err error) {
	err = m.try(ctx, "", func(ctx context.Context) (err error) {
		output, err = m.conn.Ask(ctx, command)
		return err
	})
	return output, err
}

func (m *Machine) Read(ctx context.Context, command string, read func(io.Reader) error) error {
	return m.try(ctx, "", func(ctx context.Context) error { return m.conn.Consume(ctx, command, read) })
}

func (m *Machine) Stream(ctx context.Context, command string, w io.Writer) (stderr string, err error) {
	err = m.try(ctx, "", func(ctx context.Context) (err error) {
		stderr, err = m.conn.Stream(ctx, command, w)
		return err
	})
	return stderr, err
}

func (m *Machine) Feed(ctx context.Context, arguments string, write func(io.Writer) error) error {
	return m.try(ctx, "", func(ctx context.Context) error { return m.conn.Feed(ctx, arguments, write) })
}

// Interact runs a script that is attached to the user's terminal.
func (m *Machine) Interact(ctx context.Context, script string, t remote.Terminal) error {
	return m.try(ctx, "", func(ctx context.Context) error { return m.conn.Interact(ctx, script, t) })
}

// Pause stops the guest and its clock.
func (m *Machine) Pause(ctx context.Context) error { return m.try(ctx, "", m.vm.Park) }

// Resume undoes Pause.
func (m *Machine) Resume(ctx context.Context) error { return m.try(ctx, "", m.vm.Unpark) }

// Stop discards QEMU and its disk, if there are any.
func (m *Machine) Stop() {
	m.powerOff()
	m.overlay.Close()
	m.overlay, m.login = nil, m.Image.Login
}

func (m *Machine) powerOff() {
	m.hangUp()
	if m.vm != nil {
		m.vm.Close()
		m.vm, m.agentAddress = nil, ""
	}
}

func (m *Machine) hangUp() {
	if m.conn != nil {
		m.conn.Close()
		m.conn = nil
	}
}

func (m *Machine) shell() string { return cmp.Or(m.Image.Shell, "/bin/sh") }

// try runs one step, ends it if QEMU dies, and makes a *record.Failure of its error.
func (m *Machine) try(ctx context.Context, stage string, step func(context.Context) error) error {
	alive, cancel := m.vm.While(ctx)
	defer cancel()
	err := step(alive)
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if !errors.As(err, new(*remote.StatusError)) {
		err = m.Cache.Explain(m.vm.Blame(ctx, err))
	}
	return &record.Failure{Fault: record.GuestFault, Stage: stage, Message: err.Error(), Console: m.vm.Console(),
		Cause: err}
}

// ask runs a command of the boot.
func (m *Machine) ask(ctx context.Context, stage, command string) error {
	return m.try(ctx, stage, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeoutCause(ctx, bootLimit, fmt.Errorf("it did not end in %v", bootLimit))
		defer cancel()
		_, err := m.conn.Ask(ctx, command)
		return err
	})
}
