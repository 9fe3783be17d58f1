package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// visit takes count more samples of each case of a unit, and parks its guest.
// With a count of 0 it only gets the guest ready.
func (s *Sampler) visit(ctx context.Context, r request, count, round int) error {
	u := r.unit
	g, err := s.guest(ctx, r)
	for i := 0; g != nil && err == nil && i < count; i++ {
		if !s.checks {
			s.Progress(u.Place(), fmt.Sprintf("sample %s %d/%d", u.Series.Label(), i+1, count))
		}
		for _, id := range s.cells(u) {
			// A time-out is taken again only when a whole visit is asked for it.
			spent := exhausted(s.counted, s.cell(id))
			if g != nil && err == nil && (i == 0 && id.Case == plan.Subject || !spent) {
				g, err = s.sample(ctx, g, r, id, round)
			}
		}
	}
	if g == nil {
		return err
	}
	if err != nil || g.Pause(ctx) != nil {
		g.Close()
		return err
	}
	s.Progress(u.Place(), "")
	s.pool.put(r.key(), g)
	return nil
}

// sample takes one sample, or records why not. It returns the guest to go on
// with: a new one if g was lost, and nil if none could be had.
func (s *Sampler) sample(ctx context.Context, g Guest, r request, id plan.CellID, round int) (Guest, error) {
	for s.cell(id).Failure == nil {
		sample, err := g.Sample(ctx, command(id.Case))
		if err == nil {
			sample.Invocation, sample.Round = s.Invocation, round
			return g, s.Log.Append(record.Record{CellID: id, Sample: &sample})
		}
		f, ok := errors.AsType[*record.Failure](err)
		if !ok || ctx.Err() != nil {
			return g, err
		}
		if err := s.fail(f, id); err != nil || f.Fault != record.GuestFault {
			return g, err
		}
		g.Close()
		if g, err = s.guest(ctx, r); g == nil {
			return nil, err
		}
	}
	return g, nil
}

// command returns the case whose command is timed for c.
func command(c plan.Case) plan.Case {
	if c == plan.Checked {
		return plan.Subject
	}
	return c
}

// live returns the cells of a unit that can take more samples.
func (s *Sampler) live(u plan.Unit) []plan.CellID {
	return slices.DeleteFunc(s.cells(u), func(id plan.CellID) bool { return s.cell(id).Failure != nil })
}

// guest returns a running guest for a request, or nil if its cells are given up.
func (s *Sampler) guest(ctx context.Context, r request) (Guest, error) {
	for len(s.live(r.unit)) > 0 {
		g, err := s.wake(ctx, r)
		if err == nil {
			return g, nil
		}
		f, ok := errors.AsType[*record.Failure](err)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if !ok {
			return nil, err
		}
		if err := s.fail(f, s.live(r.unit)...); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (s *Sampler) wake(ctx context.Context, r request) (Guest, error) {
	g := s.pool.take(r.key())
	if g == nil {
		g, err := s.Guests.Open(ctx, r.unit, r.setup)
		return numbered{g, int(s.opened.Add(1))}, err
	}
	if err := g.Resume(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// A numbered guest says on each sample which QEMU process it came from.
type numbered struct {
	Guest
	number int
}

func (g numbered) Sample(ctx context.Context, c plan.Case) (record.Sample, error) {
	sample, err := g.Guest.Sample(ctx, c)
	sample.Guest = g.number
	return sample, err
}

// fail records a failure of cells of one unit. When it is the guest's, each gets one fresh try.
func (s *Sampler) fail(f *record.Failure, ids ...plan.CellID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	outcome := "failed"
	for _, id := range ids {
		rec := record.Record{CellID: id, Failure: f}
		if f.Fault == record.GuestFault && !s.retried[id.Key()] {
			s.retried[id.Key()] = true
			rec.Failure, rec.Retry, outcome = nil, f, "gets a fresh guest"
		}
		if err := s.Log.Append(rec); err != nil {
			return err
		}
	}
	s.Warn(fmt.Sprintf("%s %s: %s: %.200s", ids[0].Label(), outcome, f.Stage, f.Message))
	return nil
}
