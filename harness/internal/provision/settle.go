package provision

import (
	"context"
	_ "embed" // for the script
	"time"

	"github.com/slowsince/slowsince/harness/internal/provision/agent"
)

//go:embed quiet.sh
var quietScript string

// boot starts the unchanged image.
func (g *Guest) boot(ctx context.Context) error {
	stage := "boot"
	if !g.engine.OwnKernel() {
		stage = "start a container"
	}
	g.progress(stage)
	if err := g.machine.Start(ctx); err != nil || !g.engine.OwnKernel() {
		return g.at(stage, err)
	}
	return g.settle(ctx)
}

// settle gets a kernel that has just booted ready for timing.
func (g *Guest) settle(ctx context.Context) error {
	g.noSpinner = true
	if err := g.putScript(ctx, "quiet", quietScript); err != nil {
		return err
	}
	// A kernel goes on starting up behind sshd: Linux 6.12 tests its ciphers for
	// most of a second, and a command timed meanwhile takes up to twice as long.
	if quiet, err := g.awaitQuiet(ctx, 300); err != nil {
		return err
	} else if !quiet {
		g.provider.Warn(g.recipe.Unit.Release + " stays busy after booting, which will add to its times")
	}
	return g.trySpinner(ctx)
}

// trySpinner has the agent count idle time only if its spinner leaves a busy
// command the CPU. What it took would be reported as sleep.
func (g *Guest) trySpinner(ctx context.Context) error {
	const most = 0.01 // its fair share is 0.3%
	if !g.provider.Clock.Repeatable() {
		return nil
	}
	// With autogroup, as on trixie, the spinner's session would get as much CPU as the command's.
	const noAutogroup = "f=/proc/sys/kernel/sched_autogroup_enabled; [ ! -f $f ] || echo 0 >$f"
	if err := g.ask(ctx, "set the scheduler up", noAutogroup); err != nil {
		return err
	}
	g.noSpinner = false
	o, err := g.runQuiet(ctx)
	g.noSpinner = err != nil || o.Idle == nil || *o.Idle > most*o.Real
	return err
}

func (g *Guest) runQuiet(ctx context.Context) (agent.Result, error) {
	j := job{stage: "wait for quiet", script: "quiet", timed: true, limit: time.Minute,
		env: g.withTools(g.releaseEnv())}
	o, err := g.run(ctx, j)
	if err == nil {
		err = g.demand(j, o)
	}
	return o, err
}

// awaitQuiet tries a short loop until it gets the CPU to itself, and reports whether it did.
func (g *Guest) awaitQuiet(ctx context.Context, tries int) (bool, error) {
	const enough = 0.95
	for range tries {
		if o, err := g.runQuiet(ctx); err != nil || o.User+o.Sys >= enough*o.Real {
			return true, err
		}
	}
	return false, nil
}
