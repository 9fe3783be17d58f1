package provision

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
)

const (
	// minScriptLimit is the least time that an untimed script gets.
	minScriptLimit = 10 * time.Minute
	// hostSlowdown bounds the host seconds that a guest second may cost, for an
	// agent that hangs while sshd still answers. About 20 is the most seen.
	hostSlowdown = 100
	// maxAgentLimit keeps the agent's milliseconds within 31 bits.
	maxAgentLimit = 20 * 24 * time.Hour

	// maxInlineScript, in hexadecimal, is half of the arguments that FreeBSD 5.0 allows.
	maxInlineScript = 16 << 10

	outputPath = guestDir + "/output"
	exitsPath  = guestDir + "/exits"
	searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// A job is one script for the agent to run.
type job struct {
	stage  string
	script string // the name of a file in guestDir
	timed  bool
	limit  time.Duration
	output string // as for the agent; "" drops it
	env    []string
	fetch  agent.Request
}

// ScriptPath returns where the guest keeps one of the workload's scripts:
// "prepare", "verify", or the name of a case.
func ScriptPath(name string) string { return guestDir + "/" + name + ".sh" }

// releaseEnv is what every script sees. The unit's parameters are not in it,
// since a release's snapshot serves all of its workloads.
func (g *Guest) releaseEnv() []string {
	return setEnv([]string{"PATH=" + searchPath, "HOME=/root", "USER=root", "LOGNAME=root"}, slices.Concat(
		setEnv(slices.Clone(g.image.Env), g.recipe.Env...),
		[]string{"SLOWSINCE_OS=" + g.recipe.Image.OS(), "SLOWSINCE_RELEASE=" + g.recipe.Unit.Release,
			"SLOWSINCE_AGENT=" + agentPath})...)
}

// setEnv adds NAME=VALUE pairs, each in place of any earlier one of its name. A name alone only removes that.
func setEnv(env []string, pairs ...string) []string {
	for _, pair := range pairs {
		name, _, set := strings.Cut(pair, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		if set {
			env = append(env, pair)
		}
	}
	return env
}

// asUser returns the words that run a program as the image's user, or "" for an image that has none.
// Root gets them too, so that two container images pay the same for them.
func asUser(env []string) string {
	var ids []string
	for _, name := range []string{image.UserVariable, image.GroupsVariable} {
		if i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }); i >= 0 {
			ids = append(ids, env[i][len(name)+1:])
		}
	}
	if ids == nil {
		return ""
	}
	return agentPath + " as " + strings.Join(ids, ",")
}

// withTools lets a script of ours find its programs in an image that lacks them.
func (g *Guest) withTools(env []string) []string {
	isPath := func(pair string) bool { return strings.HasPrefix(pair, "PATH=") }
	if i := slices.IndexFunc(env, isPath); g.image.Tools != "" {
		env[i] += ":" + g.image.Tools
	}
	return env
}

func (g *Guest) shell() string { return cmp.Or(g.image.Shell, "/bin/sh") }

func (g *Guest) workDir() string { return process.Quote(cmp.Or(g.image.WorkDir, "/root")) }

func (g *Guest) workloadEnv() []string {
	env := g.releaseEnv()
	for _, name := range slices.Sorted(maps.Keys(g.recipe.Unit.Params)) {
		env = setEnv(env, name+"="+g.recipe.Unit.Params[name].Text)
	}
	return env
}

func (g *Guest) untimed(stage, script string, env []string) job {
	return job{stage: stage, script: script, limit: max(g.recipe.Workload.Timeout, minScriptLimit), env: env}
}

func (g *Guest) command(j job) string {
	mode, output, spin, shell := "do", j.output, "0", g.shell()
	if j.timed {
		mode, shell = "time", asUser(j.env)+" "+shell
	}
	if g.engine == plan.Host {
		spin = "-"
	} else if j.timed && !g.noSpinner {
		spin = "1"
	}
	if output == "" {
		output = "-"
	}
	options := j.fetch.Options()
	if !g.keepsAccounts() {
		options += " -exits " + exitsPath
	}
	return fmt.Sprintf("umask 022; cd %s && %s %s %d %s %s %s %s %s -- %s -e %s", g.workDir(), agentPath, mode,
		max(min(j.limit, maxAgentLimit).Milliseconds(), 1), output, cmp.Or(j.fetch.Known, "-"), spin, options,
		process.Quote(j.env...), shell, ScriptPath(j.script))
}

// keepsAccounts reports whether the kernel tells the agent how each process ended.
func (g *Guest) keepsAccounts() bool {
	return g.recipe.Image.OS() == image.OSLinux && g.engine != plan.Host
}

// putUsers stores one of the user's scripts, so that no status within it stays hidden.
func (g *Guest) putUsers(ctx context.Context, name, text string) error {
	if !g.keepsAccounts() {
		text = agent.Watch(text, exitsPath)
	}
	return g.putScript(ctx, name, text)
}

// putScript stores a user's text as a file, so that no shell but its own reads it.
func (g *Guest) putScript(ctx context.Context, name, text string) error {
	if len(text) <= maxInlineScript { // which spares the guest two programs
		return g.ask(ctx, "push "+name, fmt.Sprintf("%s put %s %x", agentPath, ScriptPath(name), text+"\n"))
	}
	receive := fmt.Sprintf("PATH=%s; cat >%s", cmp.Or(g.image.Tools, searchPath), ScriptPath(name))
	return g.at("push "+name,
		g.machine.Feed(ctx, "-c "+process.Quote(receive), fileio.From(strings.NewReader(text+"\n"))))
}

// run has the agent run a job. What the script itself did is for the caller to judge.
func (g *Guest) run(ctx context.Context, j job) (agent.Result, error) {
	return g.runBy(ctx, j, g.machine.Run)
}

func (g *Guest) runBy(ctx context.Context, j job,
	send func(context.Context, string) (string, error)) (outcome agent.Result, err error) {
	limit := min(j.limit, maxAgentLimit)*hostSlowdown + 2*g.provider.Watchdog
	err = g.within(ctx, j.stage, limit, func(ctx context.Context) error {
		g.crash.Store(nil)
		output, err := send(ctx, g.command(j))
		if err == nil {
			outcome, err = agent.ParseResult(output)
		}
		if c := g.crash.Load(); c != nil {
			outcome.Exits = append([]agent.Exit{*c}, outcome.Exits...)
		}
		return err
	})
	return outcome, err
}

func (g *Guest) demand(j job, o agent.Result) error {
	if o.TimedOut || o.Exit != 0 {
		return g.commandFailure(j, o)
	}
	return nil
}

func (g *Guest) commandFailure(j job, o agent.Result) *record.Failure {
	if o.TimedOut {
		f := g.failure(j.stage, fmt.Sprintf("it did not end within %v", j.limit))
		f.Stderr = strings.TrimSpace(o.Stderr)
		return f
	}
	return g.statusFailure(j, o, o.Exit, fmt.Sprintf("exit status %d", o.Exit))
}

func (g *Guest) statusFailure(j job, o agent.Result, status int, message string) *record.Failure {
	if hint := agent.Hint(status, o.Stderr); hint != "" {
		message += "; " + hint
	}
	f := g.failure(j.stage, message)
	f.Exit, f.Stderr = &status, strings.TrimSpace(o.Stderr)
	return f
}

// judge returns the failure of a user's script, or nil if it ended with one of
// the allowed statuses and all its commands ran.
func (g *Guest) judge(j job, o agent.Result, script string, allowed []int) error {
	c := o.AbnormalExit(script, j.timed, allowed)
	switch ended := slices.Contains(allowed, o.Exit); {
	case o.TimedOut:
	case c != nil && (ended || c.Status == o.Exit):
		return g.statusFailure(j, o, c.Status, c.String())
	case ended:
		return nil
	}
	return g.commandFailure(j, o)
}

// runUsers runs one of the user's untimed scripts, which the guest already has.
func (g *Guest) runUsers(ctx context.Context, j job, script string) error {
	o, err := g.run(ctx, j)
	if err != nil {
		return err
	}
	return g.judge(j, o, script, []int{0})
}

// Stream runs a script in the workload's environment and copies its stdout to
// w. A script that fails, or outlasts limit on the guest's clock, is a *record.Failure
// of the command. After an error from w the guest is of no more use.
func (g *Guest) Stream(ctx context.Context, script string, limit time.Duration, w io.Writer) error {
	if err := g.putScript(ctx, "stream", script); err != nil {
		return err
	}
	env := g.withTools(g.workloadEnv())
	env = append(env, "SLOWSINCE_SHELL="+g.shell(), "SLOWSINCE_AS_USER="+asUser(env))
	j := job{stage: "script", script: "stream", limit: limit, output: "3", env: env}
	outcome, err := g.runBy(ctx, j, func(ctx context.Context, command string) (string, error) {
		return g.machine.Stream(ctx, command+" 3>&1 1>&2 </dev/null", w)
	})
	if err != nil {
		return err
	}
	return g.demand(j, outcome)
}

// Interact gives the user a root shell in the workload's environment.
func (g *Guest) Interact(ctx context.Context, t remote.Terminal) error {
	script := fmt.Sprintf("cd %s; export %s; [ ! -x /bin/bash ] || exec /bin/bash; exec %s",
		g.workDir(), process.Quote(g.withTools(g.workloadEnv())...), g.shell())
	if err := g.putScript(ctx, "shell", script); err != nil {
		return err
	}
	return g.at("shell", g.machine.(*vm.Machine).Interact(ctx, ScriptPath("shell"), t))
}
