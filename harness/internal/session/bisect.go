package session

import (
	"context"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// Bisect searches a line of releases for the change in a series.
func (s *Session) Bisect(ctx context.Context, series plan.Series, line []string) (*record.Run, error) {
	m := record.Manifest{Plan: *s.plan, Bisection: &record.Bisection{Series: series, First: line[0], Last: line[len(line)-1], Visited: []string{}}}
	return s.measure(ctx, m, func(ctx context.Context, sampler *measure.Sampler) error { return sampler.Bisect(ctx, series, line) })
}
