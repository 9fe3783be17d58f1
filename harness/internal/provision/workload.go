package provision

import (
	"context"
	"errors"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// An attempt is what came of timing a case once.
type attempt struct {
	sample record.Sample
	err    error
}

// setUp runs a layer's setup, and reboots if it asks for that. owner names the layer in failures.
func (g *Guest) setUp(ctx context.Context, owner string, l plan.Layer, env []string) error {
	g.progress("set up " + owner)
	if l.Setup != "" {
		if err := g.putScript(ctx, "setup", l.Setup); err != nil {
			return err
		}
		if err := g.mustRun(ctx, g.untimed("setup of "+owner, "setup", env)); err != nil {
			return err
		}
	}
	if l.Reboot {
		return g.reboot(ctx)
	}
	return nil
}

// setUpWorkload pushes the workload's scripts and runs its setup.
func (g *Guest) setUpWorkload(ctx context.Context) error {
	w := &g.recipe.Workload
	for _, s := range [][2]string{{string(plan.Subject), w.Run}, {string(plan.Control), w.Control}, {"prepare", w.Prepare}, {"verify", w.Verify}} {
		if s[1] == "" {
			continue
		}
		if err := g.putScript(ctx, s[0], s[1]); err != nil {
			return err
		}
	}
	return g.setUp(ctx, "workload "+w.Name, plan.Layer{Setup: w.Setup}, g.workloadEnv())
}

// brief is the time, in seconds, under which a command is warmed up twice. On Linux
// the second read of a file can still cost 0.2 ms a megabyte more than later ones.
const brief = 0.25

// warmUp runs each case, to fill the guest's caches, and verifies the
// subject's work. A case that fails or times out does not stop the other.
func (g *Guest) warmUp(ctx context.Context) error {
	g.progress("warm up " + g.recipe.Unit.Series.Label())
	for _, c := range g.recipe.Workload.Cases() {
		output := ""
		if c == plan.Subject && g.recipe.Workload.Verify != "" {
			output = outputPath
		}
		sample, err := g.time(ctx, c, output)
		if sample.TimedOut { // a cold run proves nothing about warm ones
			sample, err = g.time(ctx, c, output)
		}
		if err == nil && !sample.TimedOut && output != "" {
			err = g.mustRun(ctx, g.untimed("verify", "verify", append(g.workloadEnv(), "SLOWSINCE_OUTPUT="+output)))
		}
		if err == nil && !sample.TimedOut && sample.Real < brief {
			sample, err = g.time(ctx, c, "")
		}
		if f, ok := errors.AsType[*record.Failure](err); err != nil && (!ok || f.Fault != record.CommandFault) {
			return err
		}
		if err != nil || sample.TimedOut {
			g.warmUpTrouble[c] = attempt{sample, err}
		}
	}
	// Or the setup's writes would reach the disk in the middle of a sample.
	return g.ask(ctx, "sync", "sync")
}

// Sample times one case once. A command that fails is a *record.Failure, and one that
// times out is a sample.
func (g *Guest) Sample(ctx context.Context, c plan.Case) (record.Sample, error) {
	if first, ok := g.warmUpTrouble[c]; ok {
		if first.err == nil {
			delete(g.warmUpTrouble, c)
		}
		return first.sample, first.err
	}
	return g.time(ctx, c, "")
}

func (g *Guest) time(ctx context.Context, c plan.Case, output string) (record.Sample, error) {
	w, env := &g.recipe.Workload, g.workloadEnv()
	if w.Prepare != "" {
		if err := g.mustRun(ctx, g.untimed("prepare", "prepare", env)); err != nil {
			return record.Sample{}, err
		}
	}
	j := job{stage: string(c), script: string(c), timed: true, limit: w.Timeout, output: output, env: env}
	o, err := g.run(ctx, j)
	if err != nil {
		return record.Sample{}, err
	}
	if o.TimedOut {
		o.Real = w.Timeout.Seconds()
	} else if !slices.Contains(w.OKExit, o.Exit) {
		return record.Sample{}, g.commandFailure(j, o)
	}
	o.Engine = string(g.engine)
	return o.Sample, nil
}
