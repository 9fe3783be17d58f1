package provision

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/suite"
	"github.com/slowsince/slowsince/internal/image"
)

// brief is the time, in seconds, under which a command is warmed up twice. In a Linux that has just booted,
// the second read of a file can still cost 0.2 ms a megabyte more than later ones.
const brief = 0.25

// longSuite is the time, in seconds, from which a suite is worth shortening. That is one benchmark of most.
const longSuite = 1

// An attempt is what came of timing a case once.
type attempt struct {
	sample record.Sample
	err    error
}

// warmUp runs each case, to fill the guest's caches, and verifies the
// subject's work. A case that fails or times out does not stop the other.
func (g *Guest) warmUp(ctx context.Context) error {
	g.progress("warm up " + g.recipe.Unit.Series.Label())
	w := &g.recipe.Workload
	for _, c := range w.Cases() {
		output, state := "", g.cases[c]
		if c == plan.Subject && w.Verify != "" {
			output = outputPath
		}
		o, endless, err := g.firstCall(ctx, c, output)
		if o.TimedOut && !endless { // a cold run proves nothing about warm ones
			o, err = g.call(ctx, c, output)
		}
		if err == nil && !o.TimedOut && output != "" {
			env := append(g.workloadEnv(), "SLOWSINCE_OUTPUT="+output)
			err = g.runUsers(ctx, g.untimed("verify", "verify", env), w.Verify)
		}
		if err == nil && !o.TimedOut && (o.Real < brief && g.engine.OwnKernel() || state.Long()) {
			o, err = g.call(ctx, c, "")
		}
		for n := 1; n < w.Warmup && err == nil && !o.TimedOut; n++ {
			o, err = g.call(ctx, c, "")
		}
		if f, ok := errors.AsType[*record.Failure](err); err != nil && (!ok || f.Fault != record.CommandFault) {
			return err
		}
		if err != nil || o.TimedOut {
			g.warmUpTrouble[c] = attempt{o.Sample, err}
		}
		state.Warm = true
	}
	if !g.engine.OwnKernel() { // there sync would wait for all of the host's disks
		return nil
	}
	// Or the setup's writes would reach the disk in the middle of a sample.
	err := g.ask(ctx, "sync", "sync")
	if err == nil && g.recipe.Image.OS() == image.OSFreeBSD {
		// There sync only starts the writes, which without DMA keep the CPU busy.
		_, err = g.awaitQuiet(ctx, 30) // a server of the user's may never be quiet
	}
	return err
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
	if g.engine == plan.Host {
		g.provider.shelf.host.Settle()
	}
	o, err := g.call(ctx, c, "")
	if err != nil || c != plan.Subject || o.TimedOut {
		return o.Sample, err
	}
	return g.cases[c].Sample(o), nil
}

// call runs prepare, and then a case.
func (g *Guest) call(ctx context.Context, c plan.Case, output string) (o agent.Result, err error) {
	w, env, state := &g.recipe.Workload, g.workloadEnv(), g.cases[c]
	if w.Prepare != "" {
		if err := g.runUsers(ctx, g.untimed("prepare", "prepare", env), w.Prepare); err != nil {
			return o, err
		}
	}
	j := job{stage: string(c), script: string(c), timed: true, limit: w.Timeout, output: output, env: env}
	script := w.Control
	if c == plan.Subject {
		script, j.fetch = w.Run, state.Request()
	}
	o, err = g.run(ctx, j)
	if err != nil {
		return agent.Result{}, err
	}
	// Current FreeBSD counts some time as both user and system time if a process is looked at while it runs.
	if own := o.User + o.Sys; g.engine == plan.ICount && g.recipe.Image.OS() == image.OSFreeBSD && own > o.Real {
		o.User, o.Sys = o.User*o.Real/own, o.Sys*o.Real/own
	}
	o.Work.Exits = o.HiddenExits(script)
	o.Engine, o.Setup, o.Steady, o.Agreed = string(g.engine), g.setup, g.agreed || !g.recipe.HasSetup(), g.agreed
	if !state.Warm && g.engine == plan.ICount && (o.TimedOut || o.Real > longSuite) {
		g.suggestShorter(o.Shorten())
	}
	if o.TimedOut {
		o.Real = w.Timeout.Seconds()
		return o, nil
	}
	if err := g.judge(j, o, script, w.OKExit); err != nil {
		return o, err
	}
	if err := state.Add(o, suite.Reader{Patterns: w.Metrics, OneCPU: g.oneCPU}); err != nil {
		return o, g.statusFailure(j, o, o.Exit, err.Error())
	}
	return o, nil
}

// suggestShorter tells the user, once, of the options that shorten a suite, unless the command has them.
func (g *Guest) suggestShorter(options string) {
	w := &g.recipe.Workload
	if strings.Contains(w.Run, optionName.FindString(options)) {
		return
	}
	if _, told := g.provider.shelf.warned.LoadOrStore(w.Name, true); !told {
		g.provider.Warn(fmt.Sprintf("Counting one second of %s takes many seconds, and a count needs far fewer "+
			"iterations than a clock. To shorten the suite, add %s to its command.", w.Name, options))
	}
}

var optionName = regexp.MustCompile(`^[^ =]*`)
