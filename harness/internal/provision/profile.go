package provision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// profilePath holds what the agent's profiler has for the host, until that is fetched.
	profilePath = guestDir + "/profile"
	// rangesAtOnce keeps the agent's arguments far below Linux's limit of 2 MiB.
	rangesAtOnce = 10000
)

// Record calls a case once, with the kernel of a Linux guest sampling it. If
// the call works and the sampling does not, the error is a *perf.Unavailable.
func (g *Guest) Record(ctx context.Context, c plan.Case, o perf.Options) (recording *perf.Recording, err error) {
	err = g.callBy(ctx, c, func(j job) (result agent.Result, err error) {
		result, recording, err = g.record(ctx, j, o)
		return result, err
	})
	return recording, err
}

// Watch calls a case once, while watch has the VM to itself. The channel closes
// when the call is over, and watch must leave the VM running.
func (g *Guest) Watch(ctx context.Context, c plan.Case, watch func(*qemu.VM, <-chan struct{}) error) error {
	return g.callBy(ctx, c, func(j job) (agent.Result, error) {
		return g.runBy(ctx, j, func(ctx context.Context, command string) (string, error) {
			over, watched := make(chan struct{}), make(chan error)
			go func() { watched <- watch(g.vm, over) }()
			output, err := g.conn.Ask(ctx, command)
			close(over)
			return output, errors.Join(err, <-watched)
		})
	})
}

// callBy prepares a call of a case, and has run make it.
func (g *Guest) callBy(ctx context.Context, c plan.Case, run func(job) (agent.Result, error)) error {
	w, env := &g.recipe.Workload, g.workloadEnv()
	if w.Prepare != "" {
		if err := g.mustRun(ctx, g.untimed("prepare", "prepare", env)); err != nil {
			return err
		}
	}
	// Sampling slows the command a little.
	j := job{stage: string(c), script: string(c), timed: true, limit: 2 * w.Timeout, env: env}
	result, err := run(j)
	if err == nil && (result.TimedOut || !slices.Contains(w.OKExit, result.Exit)) {
		return g.commandFailure(j, result)
	}
	return err
}

// record runs a job under the agent's profiler. With a *perf.Unavailable, the result still holds.
func (g *Guest) record(ctx context.Context, j job, o perf.Options) (agent.Result, *perf.Recording, error) {
	result, err := g.runBy(ctx, j, func(ctx context.Context, command string) (string, error) {
		wrapped := fmt.Sprintf("%s %s %[1]s ", agentPath, strings.Join(o.Wrapper(profilePath), " "))
		return g.conn.Ask(ctx, strings.Replace(command, agentPath+" ", wrapped, 1))
	})
	if err != nil {
		return result, nil, err
	}
	data, err := g.collect(ctx, "[ -f "+profilePath+" ]", perf.MaxRecording)
	if err != nil {
		return result, nil, err
	}
	recording, err := perf.Parse(data, agentPath)
	if err != nil {
		return result, nil, &perf.Unavailable{Err: err}
	}
	return result, recording, nil
}

// ReadRanges returns parts of a Linux guest's files.
func (g *Guest) ReadRanges(ctx context.Context, ranges []perf.Range) (parts []perf.Part, err error) {
	for batch := range slices.Chunk(ranges, rangesAtOnce) {
		args, limit := perf.ReadArguments(batch)
		reply, err := g.collect(ctx, fmt.Sprintf("umask 022; %s %s >%s", agentPath, quoteAll(args), profilePath), limit)
		if err != nil {
			return nil, err
		}
		more, err := perf.ParseParts(reply, batch)
		if err != nil {
			return nil, &perf.Unavailable{Err: err}
		}
		parts = append(parts, more...)
	}
	return parts, nil
}

// collect runs a command, and then fetches and empties the profiler's file. That
// costs the guest far less than a session whose output is streamed.
func (g *Guest) collect(ctx context.Context, command string, limit int64) ([]byte, error) {
	var data bytes.Buffer
	var refused *remote.StatusError
	err := g.try(ctx, "profile", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeoutCause(ctx, bootLimit, fmt.Errorf("it did not end in %v", bootLimit))
		defer cancel()
		_, err := g.conn.Ask(ctx, command)
		if err == nil {
			err = g.conn.Get(ctx, profilePath, &data, limit)
		}
		if err != nil && !errors.As(err, &refused) {
			return err
		}
		// "true" and not ":", whose failed redirection would end the shell.
		_, err = g.conn.Ask(ctx, "true >"+profilePath+" || true")
		return err
	})
	if err == nil && refused != nil {
		err = &perf.Unavailable{Err: fmt.Errorf("the agent could not write its results in the guest (%w)", refused)}
	}
	return data.Bytes(), err
}
