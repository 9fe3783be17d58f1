package provision

import (
	"context"

	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// profiledCall runs a call of the warm-up, which is no timing, and returns the
// mix of instructions that it ran, or nil if that is not known.
func (g *Guest) profiledCall(ctx context.Context, j job) (agent.Result, *record.Mix, error) {
	result, err := g.run(ctx, j)
	return result, nil, err
}
