// Package measure takes the samples of a run: which to take next, on how many
// guests at once, and what to do when a guest fails.
package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/image"
)

// A Bench measures into one run folder, for one sitting.
type Bench struct {
	lab     *provision.Lab
	out     *store.Writer
	sitting string
	jobs    int
	pool    *pool
	round   int // the last one, under the wall clock

	mu      sync.Mutex
	retried map[string]bool // the cells that have had their fresh try
}

// New returns a Bench that runs up to jobs guests at once and keeps up to alive
// of them in memory. It must be closed.
func New(l *provision.Lab, out *store.Writer, sitting string, jobs, alive int) *Bench {
	return &Bench{lab: l, out: out, sitting: sitting, jobs: jobs, pool: &pool{room: max(alive-jobs, 0)}, retried: map[string]bool{}}
}

// Close kills the guests.
func (b *Bench) Close() { b.pool.empty() }

// Run measures units until every verdict is in or the budget is spent. A failure
// of a cell is recorded; an error is the host's, or an interrupt.
func (b *Bench) Run(ctx context.Context, units []plan.Unit) error {
	if err := b.forgive(units); err != nil {
		return err
	}
	for {
		var orders []order
		b.out.View(func(run *record.Run) { orders = next(run, units) })
		if len(orders) == 0 {
			return nil
		}
		if err := b.take(ctx, orders); err != nil {
			return err
		}
	}
}

// forgive gives another chance to the cells that an earlier sitting lost to
// something other than their own commands.
func (b *Bench) forgive(units []plan.Unit) error {
	for _, u := range units {
		for _, id := range b.cells(u) {
			if f := b.cell(id).Failure; f != nil && f.Fault != record.CommandFault {
				if err := b.out.Append(record.Record{CellID: id, Retry: f}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *Bench) cell(id plan.CellID) (c record.Cell) {
	b.out.View(func(run *record.Run) { c = run.Cell(id) })
	return c
}

func (b *Bench) cells(u plan.Unit) []plan.CellID {
	var ids []plan.CellID
	for _, c := range b.lab.Plan.Workload(u.Workload).Cases() {
		ids = append(ids, u.Cell(c))
	}
	return ids
}

func (b *Bench) take(ctx context.Context, orders []order) error {
	if b.lab.Plan.Clock == plan.Wall {
		return b.interleave(ctx, orders)
	}
	return b.sideBySide(ctx, orders, func(ctx context.Context, o order) error {
		return b.visit(ctx, o.unit, o.count, 0)
	})
}

// sideBySide runs f for the orders in parallel, each as soon as its image is
// there, so that one release is measured while the next is being built.
func (b *Bench) sideBySide(ctx context.Context, orders []order, f func(context.Context, order) error) error {
	var keys []string
	byImage := map[string][]order{}
	for _, o := range orders {
		key := plan.Digest(b.lab.Spec(o.unit))
		if byImage[key] == nil {
			keys = append(keys, key)
		}
		byImage[key] = append(byImage[key], o)
	}
	work, ctx := errgroup.WithContext(ctx)
	work.SetLimit(b.jobs)
	var builds errgroup.Group
	builds.SetLimit(b.jobs)
	for _, key := range keys {
		builds.Go(func() error {
			_, _ = b.lab.Image(ctx, byImage[key][0].unit) // a failure is kept, and met again in f
			for _, o := range byImage[key] {
				work.Go(func() error { return f(ctx, o) })
			}
			return nil
		})
	}
	return errors.Join(builds.Wait(), work.Wait())
}

// interleave takes wall-clock samples in rounds, one from each guest of a group
// while all others are paused, so that the host's moods reach all alike.
func (b *Bench) interleave(ctx context.Context, orders []order) error {
	// Nothing may be built or booted beside a sample.
	err := b.sideBySide(ctx, orders, func(context.Context, order) error { return nil })
	if err == nil {
		var units []plan.Unit
		for _, o := range orders {
			units = append(units, o.unit)
		}
		_, err = b.lab.ChooseEngine(ctx, units)
	}
	for err == nil && len(orders) > 0 {
		first, n := orders[0].unit, 0
		for n < len(orders) && orders[n].unit.Workload == first.Workload && orders[n].unit.Params.String() == first.Params.String() {
			n++
		}
		err, orders = b.rounds(ctx, orders[:n]), orders[n:]
	}
	return err
}

func (b *Bench) rounds(ctx context.Context, group []order) error {
	// One QEMU process can be a little faster than another all its life, so
	// each look gets new ones.
	defer b.pool.empty()
	err := b.sideBySide(ctx, group[:min(len(group), b.pool.room)], func(ctx context.Context, o order) error {
		return b.visit(ctx, o.unit, 0, 0)
	})
	for i := 0; err == nil; i++ {
		if group = slices.DeleteFunc(slices.Clone(group), func(o order) bool { return o.count <= i }); len(group) == 0 {
			break
		}
		b.round++
		slices.Reverse(group) // nobody always goes first
		for _, o := range group {
			if err = b.visit(ctx, o.unit, 1, b.round); err != nil {
				break
			}
		}
	}
	return err
}

// noteImage records in the manifest what a unit runs on.
func (b *Bench) noteImage(u plan.Unit, p image.Provenance) error {
	known := false
	b.out.View(func(run *record.Run) { _, known = run.Image(u.Release, u.Workload) })
	if known {
		return nil
	}
	err := b.out.Update(func(m *record.Manifest) {
		if _, known := m.Image(u.Release, u.Workload); !known {
			m.Images = append(m.Images, record.ImageUse{Release: u.Release, Workload: u.Workload, Provenance: p})
		}
	})
	if err != nil {
		return fmt.Errorf("cannot save the manifest: %w", err)
	}
	return nil
}
