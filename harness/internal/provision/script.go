package provision

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
)

const (
	// minScriptLimit is the least time that an untimed script gets.
	minScriptLimit = 10 * time.Minute
	// hostSlowdown bounds the host seconds that a guest second may cost, for an
	// agent that hangs while sshd still answers. About 20 is the most seen.
	hostSlowdown = 100
	// maxAgentLimit keeps the agent's milliseconds within 31 bits.
	maxAgentLimit = 20 * 24 * time.Hour

	outputPath = guestDir + "/output"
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
}

// ScriptPath returns where the guest keeps one of the workload's scripts:
// "prepare", "verify", or the name of a case.
func ScriptPath(name string) string { return guestDir + "/" + name + ".sh" }

// releaseEnv is what every script sees. The unit's parameters are not in it,
// since a release's snapshot serves all of its workloads.
func (g *Guest) releaseEnv() []string {
	return []string{"PATH=" + searchPath, "HOME=/root", "USER=root", "LOGNAME=root",
		"SLOWSINCE_OS=" + g.lab.release(g.unit).Image.OS(), "SLOWSINCE_RELEASE=" + g.unit.Release, "SLOWSINCE_AGENT=" + agentPath}
}

func (g *Guest) workloadEnv() []string {
	env := g.releaseEnv()
	for _, name := range slices.Sorted(maps.Keys(g.unit.Params)) {
		env = append(env, name+"="+g.unit.Params[name].Text)
	}
	return env
}

func (g *Guest) untimed(stage, script string, env []string) job {
	return job{stage: stage, script: script, limit: max(g.workload.Timeout, minScriptLimit), env: env}
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = remote.Quote(word)
	}
	return strings.Join(quoted, " ")
}

func (j job) command() string {
	mode, output := "do", j.output
	if j.timed {
		mode = "time"
	}
	if output == "" {
		output = "-"
	}
	return fmt.Sprintf("umask 022; cd /root; %s %s %d %s %s -- /bin/sh -e %s",
		agentPath, mode, max(min(j.limit, maxAgentLimit).Milliseconds(), 1), output, quoteAll(j.env), ScriptPath(j.script))
}

// putScript stores a user's text as a file, so that no shell but its own reads it.
func (g *Guest) putScript(ctx context.Context, name, text string) error {
	return g.try(ctx, "push "+name, func(ctx context.Context) error {
		return g.conn.Put(ctx, ScriptPath(name), strings.NewReader(text+"\n"))
	})
}

// run has the agent run a job. What the script itself did is for the caller to judge.
func (g *Guest) run(ctx context.Context, j job) (agent.Result, error) {
	return g.runBy(ctx, j, g.conn.Ask)
}

func (g *Guest) runBy(ctx context.Context, j job, send func(context.Context, string) (string, error)) (outcome agent.Result, err error) {
	err = g.try(ctx, j.stage, func(ctx context.Context) error {
		limit := min(j.limit, maxAgentLimit)*hostSlowdown + 2*g.lab.Watchdog
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the agent has not reported for %v", limit))
		defer cancel()
		output, err := send(ctx, j.command())
		if err == nil {
			outcome, err = agent.ParseResult(output)
		}
		return err
	})
	return outcome, err
}

// mustRun runs a job that has to end in time with status 0.
func (g *Guest) mustRun(ctx context.Context, j job) error {
	outcome, err := g.run(ctx, j)
	if err != nil {
		return err
	}
	return g.demand(j, outcome)
}

func (g *Guest) demand(j job, o agent.Result) error {
	if o.TimedOut || o.Exit != 0 {
		return g.commandFailure(j, o)
	}
	return nil
}

func (g *Guest) commandFailure(j job, o agent.Result) *Failure {
	f := g.failure(record.CommandFault, j.stage, fmt.Sprintf("it did not end within %v", j.limit))
	if !o.TimedOut {
		f.Message, f.Exit = fmt.Sprintf("exit status %d", o.Exit), &o.Exit
	}
	f.Stderr = strings.TrimSpace(o.Stderr)
	return f
}

// Stream runs a script in the workload's environment and copies its stdout to
// w. A script that fails, or outlasts limit on the guest's clock, is a *Failure
// of the command. After an error from w the guest is of no more use.
func (g *Guest) Stream(ctx context.Context, script string, limit time.Duration, w io.Writer) error {
	if err := g.putScript(ctx, "stream", script); err != nil {
		return err
	}
	j := job{stage: "script", script: "stream", limit: limit, output: "3", env: g.workloadEnv()}
	outcome, err := g.runBy(ctx, j, func(ctx context.Context, command string) (string, error) {
		return g.conn.Stream(ctx, command+" 3>&1 1>&2 </dev/null", w)
	})
	if err != nil {
		return err
	}
	return g.demand(j, outcome)
}

// Interact gives the user a root shell in the workload's environment.
func (g *Guest) Interact(ctx context.Context, t remote.Terminal) error {
	script := fmt.Sprintf("cd /root; export %s; [ ! -x /bin/bash ] || exec /bin/bash; exec /bin/sh", quoteAll(g.workloadEnv()))
	if err := g.putScript(ctx, "shell", script); err != nil {
		return err
	}
	return g.try(ctx, "shell", func(ctx context.Context) error { return g.conn.Interact(ctx, ScriptPath("shell"), t) })
}
