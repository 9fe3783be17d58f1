package provision

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
)

// setUp runs a layer's setup, and reboots if it asks for that. owner names the layer in failures.
func (g *Guest) setUp(ctx context.Context, owner string, l plan.Layer, env []string) error {
	g.progress("set up " + owner)
	if l.Setup != "" {
		if err := g.putUsers(ctx, "setup", l.Setup); err != nil {
			return err
		}
		// Every guest from one snapshot has the same date, and many programs seed their random numbers from it.
		if g.engine.OwnKernel() {
			if err := g.ask(ctx, "set the date", fmt.Sprint(agentPath, " skip ", 1+rand.IntN(600))); err != nil {
				return err
			}
		}
		if err := g.runUsers(ctx, g.untimed("setup of "+owner, "setup", env), l.Setup); err != nil {
			return err
		}
	}
	if !l.Reboot {
		return nil
	}
	g.progress("reboot")
	if err := g.machine.(*vm.Machine).Reboot(ctx); err != nil {
		return g.at("reboot", err)
	}
	return g.settle(ctx)
}

// setUpWorkload pushes the workload's scripts and runs its setup.
func (g *Guest) setUpWorkload(ctx context.Context) error {
	w := &g.recipe.Workload
	for _, s := range [][2]string{{string(plan.Subject), w.Run}, {string(plan.Control), w.Control},
		{"prepare", w.Prepare}, {"verify", w.Verify}} {
		if s[1] == "" {
			continue
		}
		if err := g.putUsers(ctx, s[0], s[1]); err != nil {
			return err
		}
	}
	return g.setUp(ctx, "workload "+w.Name, plan.Layer{Setup: w.Setup}, g.workloadEnv())
}
