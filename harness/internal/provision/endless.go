package provision

import (
	"context"
	_ "embed" // for the script
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
)

//go:embed interrupt.sh
var interruptScript string

const (
	// patience is how long an emulated call may take before the real processor is asked whether it ends
	// at all. Most calls are over by then, and a longer one hardly feels the question.
	patience = 2 * time.Second
	// leastShare is the part of a core under which a command counts as waiting. The emulator waits about
	// as fast as the host does.
	leastShare = 0.05
	killed     = 128 + 9
)

// firstCall is call for the start of a warm-up. The emulator takes 5 to 20 times a time limit to count up to
// it. So a call that drags on is made on the real processor too, and timed out as soon as it has used up its
// limit there: endless is then set.
func (g *Guest) firstCall(ctx context.Context, c plan.Case, output string) (o agent.Result, endless bool, err error) {
	if g.engine != plan.ICount || !g.provider.CrossCheck || g.recipe.Image.OS() != image.OSLinux {
		o, err = g.call(ctx, c, output)
		return o, false, err
	}
	calling, over := context.WithCancel(ctx)
	interrupted := make(chan bool, 1)
	timer := time.AfterFunc(patience, func() {
		interrupted <- g.provider.exceedsLimit(calling, g.recipe, c) && g.interrupt(ctx) == nil
	})
	o, err = g.call(ctx, c, output)
	if over(); timer.Stop() || !<-interrupted || o.Exit != killed {
		return o, false, err
	}
	o.TimedOut, o.Real = true, g.recipe.Workload.Timeout.Seconds()
	return o, true, nil
}

// interrupt kills the command that is being timed, through a shell of its own.
func (g *Guest) interrupt(ctx context.Context) error {
	return g.machine.Feed(ctx, "-s "+process.Quote(agentPath), fileio.From(strings.NewReader(interruptScript)))
}

// exceedsLimit reports whether a case uses up its time limit in CPU time on the real processor, which no
// load on the host can bring about. Whatever goes wrong there leaves the question to the emulator.
func (p *Provider) exceedsLimit(ctx context.Context, r plan.Recipe, c plan.Case) bool {
	quiet := *p
	quiet.Progress = func(string, string) {}
	processor, err := quiet.Processor(ctx, r)
	if err != nil {
		return false
	}
	g, err := processor.open(ctx, r, 0, false)
	if err != nil {
		return false
	}
	defer g.Close()
	g.cases[c].Warm = true // so that the agent takes nothing from the command
	return usesUp(r.Workload.Timeout.Seconds(), func(wallLimit float64) (agent.Result, error) {
		g.recipe.Workload.Timeout = time.Duration(wallLimit * float64(time.Second))
		return g.call(ctx, c, "")
	})
}

// usesUp reports whether a call takes that many seconds of CPU time without ending. The agent limits wall
// time, so each try allows for the share of a core that the last one got.
func usesUp(limit float64, call func(wallLimit float64) (agent.Result, error)) bool {
	const margin, mostTries = 1.2, 3
	for share, tries := 1.0, 0; share >= leastShare && tries < mostTries; tries++ {
		o, err := call(margin * limit / share)
		if err != nil || !o.TimedOut {
			return false
		} else if o.CPU() >= limit {
			return true
		}
		share = o.CPU() / o.Real
	}
	return false
}
