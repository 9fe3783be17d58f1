// Package measure takes the samples of a run: which to take next, on how many
// guests at once, and what to do when a guest fails.
package measure

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
	"github.com/slowsince/slowsince/internal/slot"
)

// A Guest is set up and warmed up for one unit.
type Guest interface {
	Sample(context.Context, plan.Case) (record.Sample, error)
	Pause(context.Context) error
	Resume(context.Context) error
	Close()
}

// Guests provides guests. An error that belongs in a cell is a *record.Failure.
type Guests interface {
	// Prepare builds what the units' guests need, so that it is not built beside a
	// wall-clock sample. What fails here fails again in Open.
	Prepare(context.Context, []plan.Unit) error
	// Open returns a guest. Each number for setup is a run of the setup scripts of its own.
	Open(ctx context.Context, u plan.Unit, setup int) (Guest, error)
	// MarkSteady remembers that a unit's set-ups agree, so that its later samples can say so.
	MarkSteady(context.Context, plan.Unit) error
}

// A Log is the run that samples are added to.
type Log interface {
	Append(record.Record) error
	Update(func(*record.Manifest)) error
	View(func(*record.Run))
}

// Options set a Sampler up.
type Options struct {
	Plan       *plan.Plan
	Guests     Guests
	Processor  Guests // those of the cross-check; nil for none
	Log        Log
	Invocation string
	Jobs       int // guests that run at once
	Alive      int // guests in memory, paused ones included
	Progress   func(release, stage string)
	// Count is told how many of the visits to guests that are now planned are done.
	Count func(done, total int)
	Warn  func(message string)
}

// A Sampler measures into one run, for one invocation.
type Sampler struct {
	Options
	counted bool     // its guests count instructions, and so may run side by side
	checker *Sampler // takes the samples of the cross-check; may be nil
	checks  bool     // it is such a checker
	pool    *pool
	round   int // the last one, under the wall clock

	opened atomic.Int64 // guests so far

	mu      sync.Mutex
	retried map[string]bool // the cells that have had their fresh try
}

// New returns a Sampler, which must be closed.
func New(o Options) *Sampler {
	s := newSampler(o, o.Plan.Clock.Repeatable())
	if s.counted && o.Plan.CrossCheck && o.Processor != nil {
		o.Guests, o.Warn = o.Processor, func(string) {} // the report says once why a pair lost its cross-check
		o.Count = func(int, int) {}
		s.checker = newSampler(o, false)
		s.checker.checks = true
	}
	return s
}

func newSampler(o Options, counted bool) *Sampler {
	running := o.Jobs
	if !counted {
		running = 1 // the others are paused
	}
	return &Sampler{Options: o, counted: counted, pool: &pool{room: max(o.Alive-running, 0)},
		retried: map[string]bool{}}
}

// Close kills the guests.
func (s *Sampler) Close() {
	if s.pool.empty(); s.checker != nil {
		s.checker.Close()
	}
}

// Run measures units until every verdict is in or the budget is spent. A failure
// of a cell is recorded; an error is the host's, or an interrupt.
func (s *Sampler) Run(ctx context.Context, units []plan.Unit) error {
	if err := s.RetryFailed(units); err != nil {
		return err
	}
	if s.counted { // a unit takes its own samples in one go, while its guest is at hand
		var done atomic.Int64
		s.Count(0, len(units))
		err := slot.Each(ctx, s.Jobs, units, func(ctx context.Context, u plan.Unit) error {
			defer func() { s.Count(int(done.Add(1)), len(units)) }()
			return s.fromOneGuest(ctx, u)
		})
		if err != nil {
			return err
		}
	}
	// The processor comes before the open pairs, since it may settle them for far less.
	for _, phases := range [][]phase{firstPhases, append(firstPhases, wantOpen)} {
		err := s.follow(ctx, func(run *record.Run) []request { return largestWishes(run, units, phases...) })
		if err == nil {
			err = s.crossCheck(ctx, units)
		}
		if err != nil {
			return err
		}
	}
	return s.markSteady(ctx, units)
}

// fromOneGuest takes those samples of the first phases that need no further set-up.
func (s *Sampler) fromOneGuest(ctx context.Context, u plan.Unit) error {
	for {
		var requests []request
		s.Log.View(func(run *record.Run) { requests = largestWishes(run, []plan.Unit{u}, firstPhases...) })
		if len(requests) == 0 || requests[0].setup != 0 {
			return nil
		}
		if err := s.visit(ctx, requests[0], requests[0].count, 0); err != nil {
			return err
		}
	}
}

func (s *Sampler) markSteady(ctx context.Context, units []plan.Unit) error {
	for _, u := range units {
		var agree bool
		s.Log.View(func(run *record.Run) {
			cell := run.Cell(u.Cell(plan.Subject))
			agree = verdict.Measured(cell) && !cell.Samples[0].Reused && verdict.SetupsAgree(cell)
		})
		if agree {
			if err := s.Guests.MarkSteady(ctx, u); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sampler) follow(ctx context.Context, schedule func(*record.Run) []request) error {
	for {
		var requests []request
		if s.Log.View(func(run *record.Run) { requests = schedule(run) }); len(requests) == 0 {
			return nil
		}
		if err := s.take(ctx, requests); err != nil {
			return err
		}
	}
}

// RetryFailed gives another chance to the cells that an earlier invocation lost
// to something other than their own commands.
func (s *Sampler) RetryFailed(units []plan.Unit) error {
	for _, u := range units {
		for _, id := range s.cells(u) {
			if f := s.cell(id).Failure; f != nil && f.Fault != record.CommandFault {
				if err := s.Log.Append(record.Record{CellID: id, Retry: f}); err != nil {
					return err
				}
			}
		}
	}
	if s.checker != nil {
		return s.checker.RetryFailed(units)
	}
	return nil
}

func (s *Sampler) cell(id plan.CellID) (c record.Cell) {
	s.Log.View(func(run *record.Run) { c = run.Cell(id) })
	return c
}

func (s *Sampler) cells(u plan.Unit) []plan.CellID {
	if s.checks {
		return []plan.CellID{u.Cell(plan.Checked)}
	}
	return seq.Map(s.Plan.Workload(u.Workload).Cases(), u.Cell)
}
