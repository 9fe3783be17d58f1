package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/bootable"
)

const guestDir, agentPath = agent.Dir, agent.Path

// A Guest sets one recipe's workload up on a Machine, and samples it. It is for one goroutine at a time.
type Guest struct {
	provider *Provider
	recipe   plan.Recipe
	image    *bootable.Image
	machine  Machine
	engine   plan.Engine
	log      *os.File // nil without a run folder
	// crash is a process that the console has said a signal killed, as FreeBSD's kernel does.
	crash atomic.Pointer[agent.Exit]

	working bool // it keeps Quiet waiting

	setup     int
	noSpinner bool // so its idle time is not counted
	agreed    bool // the cache remembers that the recipe's samples agree
	cases     map[plan.Case]*agent.Transcript
	// warmUpTrouble holds what went wrong in a case's warm-up, for Sample to return.
	warmUpTrouble map[plan.Case]attempt
	oneCPU        bool // the command sees no more
}

// hear takes a line of the console.
func (g *Guest) hear(line string) {
	if c := agent.ExitOnConsole(line); c != nil {
		g.crash.Store(c)
	}
}

func (g *Guest) progress(stage string) { g.provider.Progress(g.recipe.Unit.Place(), stage) }

// Console returns the last lines of the guest's console, if it has one.
func (g *Guest) Console() string {
	if m, ok := g.machine.(*vm.Machine); ok {
		return m.QEMU().Console()
	}
	return ""
}

// Close kills the guest and discards its disk.
func (g *Guest) Close() {
	defer g.busy()()
	g.provider.gate.running.Delete(g)
	g.machine.Stop()
	g.log.Close()
	g.progress("")
}

// Pause stops the guest, so that it takes nothing from one being measured.
func (g *Guest) Pause(ctx context.Context) error {
	defer g.busy()()
	g.provider.gate.running.Delete(g)
	if m, ok := g.machine.(pauser); ok {
		return g.at("pause", m.Pause(ctx))
	}
	return nil
}

// Resume undoes Pause.
func (g *Guest) Resume(ctx context.Context) error {
	defer g.busy()()
	g.provider.gate.running.Store(g, nil)
	if m, ok := g.machine.(pauser); ok {
		return g.at("resume", m.Resume(ctx))
	}
	return nil
}

// at completes a failure of the machine with what was being done, and where the console is kept.
func (g *Guest) at(stage string, err error) error {
	if f, ok := errors.AsType[*record.Failure](err); ok {
		if f.Stage = cmp.Or(f.Stage, stage); g.log != nil {
			f.Log = store.ConsoleLog(g.recipe.Unit)
		}
	}
	return err
}

func (g *Guest) failure(stage, message string) *record.Failure {
	f := &record.Failure{Fault: record.CommandFault, Message: message}
	_ = g.at(stage, f) // which is f
	return f
}

// within runs a step that is the machine's fault if it fails, or outlasts a limit on the host's clock.
func (g *Guest) within(ctx context.Context, stage string, limit time.Duration, step func(context.Context) error) error {
	defer g.busy()()
	bounded, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the guest has not reported for %v", limit))
	defer cancel()
	err := step(bounded)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil && !errors.As(err, new(*record.Failure)) {
		err = &record.Failure{Fault: record.GuestFault, Message: err.Error(), Console: g.Console(), Cause: err}
	}
	return g.at(stage, err)
}

// ask runs a command of ours, whose failure is the guest's.
func (g *Guest) ask(ctx context.Context, stage, command string) error {
	return g.within(ctx, stage, minScriptLimit, func(ctx context.Context) error {
		_, err := g.machine.Run(ctx, command)
		return err
	})
}
