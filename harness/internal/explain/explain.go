// Package explain gathers the evidence on a pair of cells: it boots their guests
// again, profiles, sweeps the size, traces the command, and swaps parts between
// them. Nothing that it measures becomes a timing of the run, and it draws no
// conclusions: report/explanation does that.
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
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/bootable"
)

// A Guest is set up and warmed up for one unit, as a *provision.Guest is.
type Guest interface {
	Sample(context.Context, plan.Case) (record.Sample, error)
	Stream(ctx context.Context, script string, limit time.Duration, stdout io.Writer) error
	Profile(context.Context, profile.Request) (*profile.Profile, error)
	Console() string // its last lines
	Close()
}

// An Explainer explains pairs of one run, one after the other.
type Explainer struct {
	Run  *record.Run
	Tool string // slowsince's version
	// Recipe, Image and Open return a *record.Failure for what is the guest's fault.
	Recipe func(context.Context, plan.Unit) (plan.Recipe, error)
	Image  func(context.Context, plan.Recipe) (*bootable.Image, error)
	Open   func(ctx context.Context, r plan.Recipe, setup int) (Guest, error)
	// StoreProfile keeps one side's profile, and returns its path within the run folder.
	StoreProfile func(cells [2]plan.CellID, side int, write func(io.Writer) error) (string, error)
	Progress     func(release, stage string)
	// Together lets the two sides' guests run at the same time.
	Together bool

	mu     sync.Mutex
	timed  map[string][]record.Sample // by cell; a release is often in two pairs
	traced map[string]*side           // by cell; a step in time is often one in memory too
	broken error
}

// Broken returns why a guest first failed to come up, or nil.
func (x *Explainer) Broken() error { return x.broken }

// A side is one cell of a pair, and what has been learnt of it.
type side struct {
	*Explainer
	cell     plan.CellID
	workload *plan.Workload
	recipe   plan.Recipe
	usage    evidence.Usage
	rungs    []rung // the sizes that have a time, smallest first
	software evidence.Software
	used     []string // the paths in its trace
	gaps     []evidence.Gap
	spent    float64 // as budget.go counts
	down     error   // why its guest does not come up
}

// Explain gathers what it can. What fails in a guest becomes a gap in the
// explanation, so an error is the host's or an interrupt.
func (x *Explainer) Explain(ctx context.Context, pair Pair) (evidence.Explanation, error) {
	e := evidence.Explanation{Tool: x.Tool, Clock: x.Run.Plan.Clock, Metric: pair.metric, Cells: pair.Cells,
		Comparison:   x.rule(pair.Cells[1]).For(pair.metric).Across(x.Run, pair.Cells[0], x.Run, pair.Cells[1]),
		ControlRatio: pair.controlRatio, Warnings: pair.warnings}
	if commit := x.Run.Plan.Release(pair.Cells[1].Release).Commit; commit != nil && pair.Cells[0].Release != pair.Cells[1].Release {
		e.Subject = commit.Subject
	}
	var sides [2]*side
	for i, cell := range pair.Cells {
		w := x.Run.Plan.Workload(cell.Workload)
		sides[i] = &side{Explainer: x, cell: cell, workload: w, usage: usageOf(x.Run.Cell(cell).Samples)}
		var err error
		if sides[i].recipe, err = x.Recipe(ctx, cell.Unit); err != nil {
			return e, err
		}
		e.Usage[i], e.Commands[i] = sides[i].usage, w.Run
		if cell.Case == plan.Control {
			e.Commands[i] = w.Control
		}
	}
	if !e.Usage[0].TimedOut && !e.Usage[1].TimedOut && e.Commands[0] == e.Commands[1] {
		e.OtherWork = len(verdict.OtherWork(sides[0].samples(), sides[1].samples())) > 0
	}
	type step func(context.Context, [2]*side, *evidence.Explanation) error
	steps := []step{x.profile, x.refineSplit, x.sweep, x.trace, x.cures, x.swap}
	if pair.metric == plan.Memory {
		steps = []step{x.watchMemory, x.trace, x.swap}
	}
	for _, gather := range steps {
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
	before := [2]float64{sides[0].spent, sides[1].spent}
	for i, s := range sides {
		group.Go(func() error { return work(ctx, i, s) })
	}
	err := group.Wait()
	sides[0].spent -= x.overlap(sides[0].spent-before[0], sides[1].spent-before[1])
	return err
}

// with opens the side's guest at a point of the sweep for as long as use takes.
func (s *side) with(ctx context.Context, params plan.Params, stage string, use func(Guest) error) error {
	if s.down != nil {
		return s.down
	}
	unit := s.cell.Unit
	unit.Params = params
	recipe, err := s.Recipe(ctx, unit)
	var g Guest
	if err == nil {
		setup := 0 // the run's own, which has a snapshot
		if params.String() != s.cell.Params.String() {
			setup = passingSetup
		}
		g, err = s.open(ctx, recipe, setup)
	}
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

// ask runs a script in the side's own guest. With an error, it still returns what that printed.
func (s *side) ask(ctx context.Context, stage, text string, limit time.Duration) (string, error) {
	var answer strings.Builder
	s.spent += scriptCost
	err := s.with(ctx, s.cell.Params, stage, func(g Guest) error {
		return g.Stream(ctx, text, limit, script.Bounded(&answer, script.MaxAnswer))
	})
	return answer.String(), err
}

// passingSetup is for a guest that is wanted only once. Set-up 0 would get a snapshot.
const passingSetup = 1

// open spares a guest that is set up anew the warm-up of a control that is not wanted.
func (s *side) open(ctx context.Context, r plan.Recipe, setup int) (Guest, error) {
	if s.cell.Case == plan.Subject && setup > 0 {
		r.Workload.Control = ""
	}
	s.spent += openCost
	return s.Open(ctx, r, setup)
}

// sample adds samples of the side's command until they are enough. With an
// error, it still returns those that it has.
func (s *side) sample(ctx context.Context, params plan.Params, stage string, samples []record.Sample, enough func([]record.Sample) bool) ([]record.Sample, error) {
	err := s.with(ctx, params, stage, func(g Guest) (err error) {
		samples, err = s.sampleIn(ctx, g, samples, enough)
		return err
	})
	return samples, err
}

// sampleIn is sample, in a guest that is open.
func (s *side) sampleIn(ctx context.Context, g Guest, samples []record.Sample, enough func([]record.Sample) bool) ([]record.Sample, error) {
	for !enough(samples) {
		sample, err := g.Sample(ctx, s.cell.Case)
		if err != nil {
			return samples, err
		}
		if len(samples) == 0 {
			s.spent += s.callCost(sample.Real) // for the warm-up
		}
		s.spent += s.callCost(sample.Real)
		samples = append(samples, sample)
	}
	return samples, nil
}

// excuse turns a guest's failure into a gap, and returns any other error.
func (s *side) excuse(topic evidence.Topic, what string, err error) error {
	f, ok := errors.AsType[*record.Failure](err)
	if !ok {
		return err
	}
	s.gap(topic, "%s failed on %s (%s)", what, s.name(), evidence.Reason(f))
	return nil
}

func (s *side) gap(topic evidence.Topic, format string, args ...any) {
	s.gaps = append(s.gaps, evidence.Gap{Topic: topic, Reason: fmt.Sprintf(format, args...)})
}

func (s *side) name() string { return s.cell.Place() }
