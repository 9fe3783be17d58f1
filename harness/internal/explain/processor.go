package explain

import (
	"context"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// moveToProcessor makes a side of a step that only the real processor shows stand for its
// cross-check: its guests run on that engine, and its times are the ones that were judged.
func (s *side) moveToProcessor(check *verdict.CrossCheck) {
	s.engine, s.cpuTime = plan.Engine(check.Engine), check.CPUTime
	s.measured = s.measured.OnProcessor()
	if s.cpuTime {
		s.measured.Samples = seq.Map(s.measured.Samples, inCPUTime)
	}
	s.usage = usageOf(s.measured.Samples)
}

func inCPUTime(s record.Sample) record.Sample {
	if !s.TimedOut {
		s.Real, s.Idle = s.User+s.Sys, nil
	}
	return s
}

// A cpuTimed guest gives samples whose time leaves waiting out.
type cpuTimed struct{ Guest }

func (g cpuTimed) Sample(ctx context.Context, c plan.Case) (record.Sample, error) {
	s, err := g.Guest.Sample(ctx, c)
	return inCPUTime(s), err
}
