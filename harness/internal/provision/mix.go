package provision

import (
	"context"
	"errors"
	"time"

	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/perf"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/image"
)

// mixSampling gives a command of 25 ms 500 samples, and one of a minute 7,000.
var mixSampling = perf.Options{Period: 50 * time.Microsecond, Budget: 1000}

// profiledCall runs a call of the warm-up, which is no timing, and returns the
// mix of instructions that it ran, or nil if that is not known.
func (g *Guest) profiledCall(ctx context.Context, j job) (agent.Result, *record.Mix, error) {
	if g.recipe.Image.OS() != image.OSLinux {
		result, err := g.run(ctx, j)
		return result, nil, err
	}
	result, recording, err := g.record(ctx, j, mixSampling)
	var mix *record.Mix
	if err == nil && !result.TimedOut {
		bits := 64
		if g.recipe.Image.Arch == "i386" {
			bits = 32
		}
		mix, err = recording.Mix(ctx, g, bits)
	}
	if _, ok := errors.AsType[*perf.Unavailable](err); ok {
		err = nil
	}
	return result, mix, err
}
