package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// visit takes count more samples of each case of a unit, and parks its guest.
// With a count of 0 it only gets the guest ready.
func (b *Bench) visit(ctx context.Context, u plan.Unit, count, round int) error {
	g, err := b.guest(ctx, u)
	for i := 0; g != nil && err == nil && i < count; i++ {
		b.lab.Progress(u.Place(), fmt.Sprintf("sample %s %d/%d", u.Series.Label(), i+1, count))
		for _, id := range b.cells(u) {
			// A time-out is taken again only when a whole visit is asked for it.
			if g != nil && err == nil && (i == 0 && id.Case == plan.Subject || !exhausted(b.lab.Plan.Clock, b.cell(id))) {
				g, err = b.sample(ctx, g, id, round)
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
	b.lab.Progress(u.Place(), "")
	b.pool.put(u.Key(), g)
	return nil
}

// sample takes one sample, or records why not. It returns the guest to go on
// with: a new one if g was lost, and nil if none could be had.
func (b *Bench) sample(ctx context.Context, g *provision.Guest, id plan.CellID, round int) (*provision.Guest, error) {
	for b.cell(id).Failure == nil {
		sample, err := g.Sample(ctx, id.Case)
		if err == nil {
			sample.Invocation, sample.Round = b.sitting, round
			return g, b.out.Append(record.Record{CellID: id, Sample: &sample})
		}
		f, ok := errors.AsType[*provision.Failure](err)
		if !ok || ctx.Err() != nil {
			return g, err
		}
		if err := b.fail(f, id); err != nil || f.Fault != record.GuestFault {
			return g, err
		}
		g.Close()
		if g, err = b.guest(ctx, id.Unit); g == nil {
			return nil, err
		}
	}
	return g, nil
}

// live returns the cells of a unit that can take more samples.
func (b *Bench) live(u plan.Unit) []plan.CellID {
	return slices.DeleteFunc(b.cells(u), func(id plan.CellID) bool { return b.cell(id).Failure != nil })
}

// guest returns a running guest for a unit, or nil if its cells are given up.
func (b *Bench) guest(ctx context.Context, u plan.Unit) (*provision.Guest, error) {
	for len(b.live(u)) > 0 {
		g, err := b.wake(ctx, u)
		f, ok := errors.AsType[*provision.Failure](err)
		if ctx.Err() != nil && err != nil {
			return nil, context.Cause(ctx)
		} else if !ok {
			return g, err
		}
		if err := b.fail(f, b.live(u)...); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (b *Bench) wake(ctx context.Context, u plan.Unit) (*provision.Guest, error) {
	if g := b.pool.take(u.Key()); g != nil {
		if err := g.Resume(ctx); err != nil {
			g.Close()
			return nil, err
		}
		return g, nil
	}
	img, err := b.lab.Image(ctx, u)
	if err == nil {
		err = b.noteImage(u, img.Provenance)
	}
	if err != nil {
		return nil, err
	}
	return b.lab.Open(ctx, u)
}

// fail records a failure of cells of one unit. When it is the guest's, each gets one fresh try.
func (b *Bench) fail(f *provision.Failure, ids ...plan.CellID) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	outcome := "failed"
	for _, id := range ids {
		rec := record.Record{CellID: id, Failure: &f.Failure}
		if f.Fault == record.GuestFault && !b.retried[id.Key()] {
			b.retried[id.Key()] = true
			rec.Failure, rec.Retry, outcome = nil, rec.Failure, "gets a fresh guest"
		}
		if err := b.out.Append(rec); err != nil {
			return err
		}
	}
	b.lab.Warn(fmt.Sprintf("%s %s: %s: %.200s", ids[0].Label(), outcome, f.Stage, f.Message))
	return nil
}
