package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Where our files are in a guest. FreeBSD and Debian may empty /tmp at boot.
const (
	guestDir  = "/var/tmp/slowsince"
	agentPath = guestDir + "/agent"
)

// bootLimit is four times the slowest boot seen, on a busy host.
const bootLimit = 10 * time.Minute

// A Guest is a running VM, made from one recipe. It is for one goroutine at a time.
type Guest struct {
	provider *Provider
	recipe   plan.Recipe
	image    *bootable.Image
	machine  qemu.Machine
	engine   qemu.Engine
	login    image.Login

	overlay      *os.File
	log          *os.File // nil without a run folder
	vm           *qemu.VM
	conn         *remote.Conn
	unsaved      time.Duration // the host's time spent on what no snapshot holds
	agentAddress string        // where the agent's port is forwarded, once it is
	// crash is a process that the console has said a signal killed, as FreeBSD's kernel does.
	crash atomic.Pointer[agent.Casualty]

	setup  int
	idles  bool // it has no spinner, so its idle time is not counted
	steady bool // as record.Sample has it
	cases  map[plan.Case]*caseState
	// warmUpTrouble holds what went wrong in a case's warm-up, for Sample to return.
	warmUpTrouble map[plan.Case]attempt
}

func (p *Provider) newGuest(r plan.Recipe, img *bootable.Image, engine qemu.Engine) *Guest {
	g := &Guest{provider: p, recipe: r, image: img, machine: img.Machine.WithCPU(r.CPU), engine: engine, login: img.Login,
		cases: map[plan.Case]*caseState{plan.Subject: {}, plan.Control: {}}, warmUpTrouble: map[plan.Case]attempt{}}
	g.machine.Memory, g.machine.CPUs = r.Memory, r.CPUs
	return g
}

func (g *Guest) progress(stage string) { g.provider.Progress(g.recipe.Unit.Place(), stage) }

// VM returns the guest's QEMU.
func (g *Guest) VM() *qemu.VM { return g.vm }

// Put writes a file in the guest, as the login user.
func (g *Guest) Put(ctx context.Context, path string, from io.Reader) error {
	return g.try(ctx, "push "+path, func(ctx context.Context) error { return g.conn.Put(ctx, path, from) })
}

// Get copies a file of at most limit bytes out of the guest.
func (g *Guest) Get(ctx context.Context, path string, to io.Writer, limit int64) error {
	return g.try(ctx, "fetch "+path, func(ctx context.Context) error { return g.conn.Get(ctx, path, to, limit) })
}

// Close kills the guest and discards its disk.
func (g *Guest) Close() {
	g.stop()
	g.log.Close()
	g.progress("")
}

// stop discards the VM and its disk, if there are any.
func (g *Guest) stop() {
	g.powerOff()
	g.overlay.Close()
	g.overlay = nil
}

func (g *Guest) powerOff() {
	g.hangUp()
	if g.vm != nil {
		g.vm.Close()
		g.vm, g.agentAddress = nil, ""
	}
}

func (g *Guest) hangUp() {
	if g.conn != nil {
		g.conn.Close()
		g.conn = nil
	}
}

// Pause stops the guest, so that it takes nothing from one being measured.
func (g *Guest) Pause(ctx context.Context) error { return g.try(ctx, "pause", g.vm.Park) }

// Resume undoes Pause.
func (g *Guest) Resume(ctx context.Context) error { return g.try(ctx, "resume", g.vm.Unpark) }

// try runs one step, ends it if the VM dies, and makes a *record.Failure of its error.
func (g *Guest) try(ctx context.Context, stage string, step func(context.Context) error) error {
	alive, cancel := g.vm.While(ctx)
	defer cancel()
	err := step(alive)
	if _, ok := errors.AsType[*record.Failure](err); ok || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = g.provider.Cache.Explain(g.vm.Blame(ctx, err))
	f := g.failure(record.GuestFault, stage, err.Error())
	f.Console, f.Cause = g.vm.Console(), err
	return f
}

func (g *Guest) failure(fault record.Fault, stage, message string) *record.Failure {
	f := &record.Failure{Fault: fault, Stage: stage, Message: message}
	if g.log != nil {
		f.Log = store.ConsoleLog(g.recipe.Unit)
	}
	return f
}

// start starts QEMU on the overlay, from power-on or from c.State, and logs in.
func (g *Guest) start(ctx context.Context, c qemu.Config) (err error) {
	ready := make(chan struct{}, 1)
	c.Engine, c.Disk, c.Overlay = g.engine, g.image.Disk, g.overlay
	c.OnLine = func(line string) {
		if len(ready) == 0 && strings.Contains(line, g.image.Ready) {
			ready <- struct{}{}
		}
		if c := agent.CasualtyOnConsole(line); c != nil {
			g.crash.Store(c)
		}
	}
	if g.log != nil {
		c.Log = g.log
	}
	if g.vm, err = qemu.Start(ctx, c); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f := g.failure(record.GuestFault, "start QEMU", err.Error())
		f.Cause = err
		return f
	}
	if c.State == nil && g.image.Ready != "" {
		err = g.try(ctx, "boot", func(ctx context.Context) error {
			return g.await(ctx, func(ctx context.Context) error {
				select {
				case <-ready:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
		})
	}
	if err != nil {
		return err
	}
	if c.State != nil {
		return g.reconnect(ctx)
	}
	return g.logIn(ctx)
}

// await runs a wait that has no SSH connection to watch the guest by, and
// watches QEMU instead.
func (g *Guest) await(ctx context.Context, wait func(context.Context) error) error {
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
		err := g.vm.Check(ctx, g.provider.Watchdog)
		if err == nil && g.engine.Accelerated() {
			err = g.checkAccelerated(time.Since(started))
		}
		if err != nil {
			cancel()
			return cmp.Or(err, <-done)
		}
	}
}
