package measure

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
	"github.com/slowsince/slowsince/internal/slot"
)

// take carries requests out: side by side where the clock allows it, and else in rounds.
func (s *Sampler) take(ctx context.Context, requests []request) error {
	var done atomic.Int64
	all := len(requests)
	s.Count(0, all)
	if s.counted {
		return slot.Each(ctx, s.Jobs, requests, func(ctx context.Context, r request) error {
			defer func() { s.Count(int(done.Add(1)), all) }()
			return s.visit(ctx, r, r.count, 0)
		})
	}
	err := s.Guests.Prepare(ctx, seq.Map(requests, func(r request) plan.Unit { return r.unit }))
	for err == nil && len(requests) > 0 {
		first, n := requests[0].unit, 0
		for n < len(requests) && requests[n].unit.Workload == first.Workload &&
			requests[n].unit.Params.String() == first.Params.String() {
			n++
		}
		err, requests = s.rounds(ctx, requests[:n]), requests[n:]
		s.Count(all-len(requests), all)
	}
	return err
}

// rounds takes wall-clock samples one from each guest of a group while all
// others are paused, so that changes in the host's load reach all alike.
func (s *Sampler) rounds(ctx context.Context, group []request) error {
	defer func(last plan.CellID) {
		// One QEMU process can be a little faster than another all its life, so each look gets new ones.
		// A container has no such luck, and a rare cost shows only if its calls go on.
		if samples := s.cell(last).Samples; len(samples) == 0 || samples[len(samples)-1].Engine != record.HostEngine {
			s.pool.empty()
		}
	}(s.cells(group[0].unit)[0])
	err := slot.Each(ctx, s.Jobs, group[:min(len(group), s.pool.room)], func(ctx context.Context, r request) error {
		return s.visit(ctx, r, 0, 0)
	})
	if s.checks { // its samples are too quick to announce one by one
		const line = "processor"
		s.Progress(line, "cross-check "+group[0].unit.Stock().Series.Label())
		defer s.Progress(line, "")
	}
	for i := 0; err == nil; i++ {
		if group = slices.DeleteFunc(slices.Clone(group),
			func(r request) bool { return r.count <= i }); len(group) == 0 {
			break
		}
		s.round++
		slices.Reverse(group) // nobody always goes first
		for _, r := range group {
			if err = s.visit(ctx, r, 1, s.round); err != nil {
				break
			}
		}
	}
	return err
}
