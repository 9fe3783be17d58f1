package provision

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/provision/vm"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	// profilePath holds a recording until it is fetched.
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
func (g *Guest) Watch(ctx context.Context, c plan.Case, watch func(*qemu.VM, <-chan struct{})) error {
	m, ok := g.machine.(*vm.Machine)
	if !ok {
		return &perf.Unavailable{Err: errors.New("a container cannot be watched from outside")}
	}
	return g.callBy(ctx, c, func(j job) (agent.Result, error) {
		return g.runBy(ctx, j, func(ctx context.Context, command string) (string, error) {
			over, watched := make(chan struct{}), make(chan struct{})
			go func() { watch(m.QEMU(), over); close(watched) }()
			output, err := g.machine.Run(ctx, command)
			close(over)
			<-watched
			return output, err
		})
	})
}

// callBy prepares a call of a case, and has run make it.
func (g *Guest) callBy(ctx context.Context, c plan.Case, run func(job) (agent.Result, error)) error {
	w, env := &g.recipe.Workload, g.workloadEnv()
	if w.Prepare != "" {
		if err := g.runUsers(ctx, g.untimed("prepare", "prepare", env), w.Prepare); err != nil {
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
		return g.machine.Run(ctx, strings.Replace(command, agentPath+" ", wrapped, 1))
	})
	if err != nil {
		return result, nil, err
	}
	parts, err := g.ReadRanges(ctx, []perf.Range{{Path: profilePath, Length: perf.MaxRecording}})
	if err == nil { // or the file would reach the disk in the middle of a sample
		err = g.ask(ctx, "profile", "true >"+profilePath+" || true")
	}
	if err != nil {
		return result, nil, err
	}
	recording, err := perf.Parse(parts[0].Data, agentPath)
	if err != nil {
		return result, nil, &perf.Unavailable{Err: err}
	}
	return result, recording, nil
}

// ReadRanges returns parts of a Linux guest's files.
func (g *Guest) ReadRanges(ctx context.Context, ranges []perf.Range) (parts []perf.Part, err error) {
	for batch := range slices.Chunk(ranges, rangesAtOnce) {
		command := agentPath + " " + process.Quote(perf.ReadArguments(batch)...)
		err := g.within(ctx, "read files", minScriptLimit, func(ctx context.Context) error {
			return g.machine.Read(ctx, command, func(reply io.Reader) error {
				more, err := perf.ReadParts(reply, batch)
				parts = append(parts, more...)
				return err
			})
		})
		if errors.As(err, new(*remote.StatusError)) {
			return nil, &perf.Unavailable{Err: errors.New("the agent could not read the guest's files")}
		} else if err != nil {
			return nil, err
		}
	}
	return parts, nil
}
