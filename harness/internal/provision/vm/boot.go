package vm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// bootLimit is four times the slowest boot seen, on a busy host.
	bootLimit   = 10 * time.Minute
	maxBootFile = 512 << 20
)

// Start boots the unchanged image and gives it the agent.
func (m *Machine) Start(ctx context.Context) error {
	program, err := m.agent()
	if err == nil && !m.Engine.Accelerated() {
		err = qemu.CheckEmulator(m.Recipe.CPU)
	}
	if err != nil {
		return err
	}
	if m.overlay, err = qemu.NewOverlay(ctx, m.Cache.Dir(), m.Image.Disk); err != nil {
		return m.Cache.Explain(err)
	}
	if err := m.powerOn(ctx, qemu.Config{}); err != nil {
		return err
	}
	err = m.try(ctx, "push the agent", func(ctx context.Context) error {
		makeDir := "mkdir -p " + agent.Dir
		if m.login.User != "root" { // SFTP works as the login user
			makeDir += " && chown " + process.Quote(m.login.User) + " " + agent.Dir
		}
		_, err := m.conn.Ask(ctx, makeDir)
		if err == nil {
			err = m.conn.Put(ctx, agent.Path, bytes.NewReader(program))
		}
		if err == nil {
			_, err = m.conn.Ask(ctx, "chmod 755 "+agent.Path)
		}
		return err
	})
	if err != nil {
		return err
	}
	return m.afterBoot(ctx)
}

func (m *Machine) afterBoot(ctx context.Context) error {
	if m.serves() {
		serve := fmt.Sprintf("%s serve %d %s %s", agent.Path, agentPort, m.token(), m.shell())
		if err := m.ask(ctx, "start the agent", serve); err != nil {
			return err
		}
	}
	if m.Engine != qemu.ICount && m.Image.WallSetup != "" {
		if err := m.ask(ctx, "set the clock up", m.Image.WallSetup); err != nil {
			return err
		}
	}
	return m.checkClock(ctx)
}

// powerOn starts QEMU on the overlay, from power-on or from c.State, and logs in.
func (m *Machine) powerOn(ctx context.Context, c qemu.Config) (err error) {
	ready := make(chan struct{}, 1)
	c.Machine, c.Engine, c.Disk, c.Overlay, c.Log = m.hardware, m.Engine, m.Image.Disk, m.overlay, m.Log
	c.OnLine = func(line string) {
		if len(ready) == 0 && strings.Contains(line, m.Image.Ready) {
			ready <- struct{}{}
		}
		m.OnLine(line)
	}
	if m.vm, err = qemu.Start(ctx, c); err != nil {
		return cmp.Or[error](context.Cause(ctx),
			&record.Failure{Fault: record.GuestFault, Stage: "start QEMU", Message: err.Error(), Cause: err})
	}
	if c.State != nil {
		return m.reconnect(ctx)
	}
	if m.Image.Ready != "" {
		err = m.wait(ctx, "boot", func(ctx context.Context) error {
			select {
			case <-ready:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}
	if err != nil {
		return err
	}
	return m.logIn(ctx)
}

func (m *Machine) wait(ctx context.Context, stage string, wait func(context.Context) error) error {
	return m.try(ctx, stage, func(ctx context.Context) error { return m.await(ctx, wait) })
}

// await runs a wait that has no SSH connection to watch the guest by, and
// watches QEMU instead.
func (m *Machine) await(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, bootLimit, fmt.Errorf("nothing happened for %v", bootLimit))
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- wait(ctx) }()
	for started := time.Now(); ; {
		select {
		case err := <-done:
			return err
		case <-time.After(2 * time.Second):
		}
		err := m.vm.Check(ctx, m.Watchdog)
		if err == nil && m.Engine.Accelerated() {
			err = m.checkAccelerated(time.Since(started))
		}
		if err != nil {
			cancel()
			return cmp.Or(err, <-done)
		}
	}
}

// checkAccelerated gives up on a boot much sooner than emulation would allow.
func (m *Machine) checkAccelerated(waited time.Duration) error {
	const firstWord, login = 10 * time.Second, 2 * time.Minute
	if waited > login || waited > firstWord && m.Image.Ready != "" && m.vm.Console() == "" {
		return fmt.Errorf("no sign of life after %v", waited.Round(time.Second))
	}
	return nil
}

// Reboot lets the guest shut down, which ends QEMU, and starts a new QEMU on
// the same overlay.
func (m *Machine) Reboot(ctx context.Context) error {
	var c qemu.Config
	if m.Image.GuestKernel != "" {
		for _, path := range []string{m.Image.GuestKernel, m.Image.GuestInitrd} {
			f, err := m.fetchBootFile(ctx, path)
			if err != nil {
				return err
			}
			defer f.Close()
			c.BootFiles = append(c.BootFiles, f)
		}
	}
	err := m.try(ctx, "shut down", func(ctx context.Context) error {
		_, err := m.conn.Ask(ctx, m.Image.Reboot)
		if _, refused := errors.AsType[*remote.StatusError](err); refused {
			return err
		}
		// A broken connection is what we expect.
		err = m.await(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil })
		if errors.Is(context.Cause(ctx), qemu.ErrGuestExit) {
			return nil
		}
		return errors.Join(err, errors.New("the guest did not reboot"))
	})
	if err != nil {
		return err
	}
	m.powerOff()
	if err := m.powerOn(ctx, c); err != nil {
		return err
	}
	return m.afterBoot(ctx)
}

func (m *Machine) fetchBootFile(ctx context.Context, path string) (*os.File, error) {
	f, err := qemu.Scratch(m.Cache.Dir())
	if err != nil {
		return nil, err
	}
	err = m.try(ctx, "fetch "+path, func(ctx context.Context) error { return m.conn.Get(ctx, path, f, maxBootFile) })
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// checkClock refuses a guest whose clock would give wrong results.
func (m *Machine) checkClock(ctx context.Context) error {
	read := func(ctx context.Context) (agent.Reading, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, m.Watchdog, errors.New("the guest's timer does not tick"))
		defer cancel()
		sent := time.Now()
		output, err := m.conn.Ask(ctx, agent.Path+" clock "+rand.Text())
		if err != nil {
			return agent.Reading{}, err
		}
		r, err := agent.ParseReading(output)
		r.Sent, r.Received = sent, time.Now()
		return r, err
	}
	return m.try(ctx, "clock check", func(ctx context.Context) error {
		first, err := read(ctx)
		if err != nil {
			return err
		}
		if m.Engine == qemu.ICount {
			return first.CheckInstructions()
		}
		// The check is as sharp as the pause is long beside a reading, which the emulator makes slowly.
		if m.Engine.Accelerated() {
			time.Sleep(200 * time.Millisecond)
		} else {
			time.Sleep(time.Second)
		}
		second, err := read(ctx)
		if err != nil {
			return err
		}
		return agent.CheckWall(first, second)
	})
}
