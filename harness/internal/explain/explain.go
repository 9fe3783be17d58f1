// Package explain gathers the evidence on a pair of cells: it boots their guests
// again, sweeps the size, traces the command and asks what it loaded. Nothing
// that it measures becomes a timing of the run, and it draws no conclusions:
// report/explanation does that.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Guest is set up and warmed up for one unit, as a *provision.Guest is.
type Guest interface {
	Sample(context.Context, plan.Case) (record.Sample, error)
	Stream(ctx context.Context, script string, limit time.Duration, stdout io.Writer) error
	Close()
}

// An Explainer explains pairs of one run, one after the other.
type Explainer struct {
	Run  *record.Run
	Tool string // slowsince's version
	// Open returns a guest. An error that is the guest's is a *record.Failure.
	Open     func(context.Context, plan.Unit) (Guest, error)
	Progress func(release, stage string)
	// Together lets the two sides' guests run at the same time.
	Together bool

	mu     sync.Mutex
	timed  map[string][]record.Sample // by cell; a release is often in two pairs
	broken error
}

// Broken returns why a guest first failed to come up, or nil.
func (x *Explainer) Broken() error { return x.broken }

// A side is one cell of a pair, and what has been learnt of it.
type side struct {
	*Explainer
	cell     plan.CellID
	workload *plan.Workload
	usage    evidence.Usage
	rungs    []rung // the sizes that have a time, smallest first
	software evidence.Software
	gaps     []evidence.Gap
	down     error // why its guest does not come up
}

// Explain gathers what it can. What fails in a guest becomes a gap in the
// explanation, so an error is the host's or an interrupt.
func (x *Explainer) Explain(ctx context.Context, pair Pair) (evidence.Explanation, error) {
	e := evidence.Explanation{Tool: x.Tool, Clock: x.Run.Plan.Clock, Cells: pair.Cells,
		Comparison:   x.rule(pair.Cells[1]).Across(x.Run, pair.Cells[0], x.Run, pair.Cells[1]),
		ControlRatio: pair.controlRatio, Warnings: pair.warnings}
	var sides [2]*side
	for i, cell := range pair.Cells {
		w := x.Run.Plan.Workload(cell.Workload)
		sides[i] = &side{Explainer: x, cell: cell, workload: w, usage: usageOf(x.Run.Cell(cell).Samples)}
		e.Usage[i], e.Commands[i] = sides[i].usage, w.Run
		if cell.Case == plan.Control {
			e.Commands[i] = w.Control
		}
	}
	for _, gather := range []func(context.Context, [2]*side, *evidence.Explanation) error{x.refineSplit, x.sweep, x.trace, x.cures} {
		if err := gather(ctx, sides, &e); err != nil {
			return e, err
		}
	}
	for i, s := range sides {
		e.Software[i], e.Gaps = s.software, append(e.Gaps, s.gaps...)
	}
	return e, nil
}

func (x *Explainer) rule(cell plan.CellID) verdict.Rule {
	return verdict.RuleFor(&x.Run.Manifest, cell.Workload)
}

// both does the same work for each side.
func (x *Explainer) both(ctx context.Context, sides [2]*side, work func(ctx context.Context, i int, s *side) error) error {
	group, ctx := errgroup.WithContext(ctx)
	if !x.Together {
		group.SetLimit(1)
	}
	for i, s := range sides {
		group.Go(func() error { return work(ctx, i, s) })
	}
	return group.Wait()
}

// with opens the side's guest at a point of the sweep for as long as use takes.
func (s *side) with(ctx context.Context, params plan.Params, stage string, use func(Guest) error) error {
	if s.down != nil {
		return s.down
	}
	unit := s.cell.Unit
	unit.Params = params
	g, err := s.Open(ctx, unit)
	if f, ok := errors.AsType[*record.Failure](err); ok && f.Fault != record.CommandFault {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.down, s.broken = err, cmp.Or(s.broken, fmt.Errorf("%s: %w", unit.Label(), err))
	}
	if err != nil {
		return err
	}
	defer g.Close()
	s.Progress(unit.Place(), stage+" "+unit.Series.Label())
	return use(g)
}

// sample adds samples of the side's command until they are enough. With an
// error, it still returns those that it has.
func (s *side) sample(ctx context.Context, params plan.Params, stage string, samples []record.Sample, enough func([]record.Sample) bool) ([]record.Sample, error) {
	err := s.with(ctx, params, stage, func(g Guest) error {
		for !enough(samples) {
			sample, err := g.Sample(ctx, s.cell.Case)
			if err != nil {
				return err
			}
			samples = append(samples, sample)
		}
		return nil
	})
	return samples, err
}

// excuse turns a guest's failure into a gap, and returns any other error.
func (s *side) excuse(topic evidence.Topic, what string, err error) error {
	f, ok := errors.AsType[*record.Failure](err)
	if !ok {
		return err
	}
	reason := f.Stage + ": " + f.Message
	if stderr := strings.TrimSpace(f.Stderr); stderr != "" {
		reason += ": " + stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	s.gap(topic, "%s failed on %s (%.300s)", what, s.name(), reason)
	return nil
}

func (s *side) gap(topic evidence.Topic, format string, args ...any) {
	s.gaps = append(s.gaps, evidence.Gap{Topic: topic, Reason: fmt.Sprintf(format, args...)})
}

func (s *side) name() string { return s.cell.Place() }

func (s *side) release() plan.Release {
	return s.Run.Plan.Releases[s.Run.Plan.ReleaseIndex(s.cell.Release)]
}
