// Package explain gathers the evidence on a pair of cells: it boots their guests
// again, profiles, sweeps the size, traces the command, and swaps parts between
// them. Nothing that it measures becomes a timing of the run, and it draws no
// conclusions: report/explanation does that.
//
// Each step has a fixed limit, in counts or in the guest's own time, so that the
// evidence is the same on a busy host.
package explain

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
)

// A Guest is set up and warmed up for one unit, as a *provision.Guest is.
type Guest interface {
	Sample(context.Context, plan.Case) (record.Sample, error)
	Stream(ctx context.Context, script string, limit time.Duration, stdout io.Writer) error
	Profile(context.Context, profile.Request) (*profile.Profile, error)
	Console() string // its last lines
	Close()
}

// A Use says how a guest is to run.
type Use struct {
	Engine  plan.Engine
	Setup   int  // guests with different numbers share no run of a setup script
	Profile bool // a container is allowed to profile itself only then
}

// An Explainer explains pairs of one run, one after the other.
type Explainer struct {
	Run   *record.Run
	Tool  string       // slowsince's version
	Cache *cache.Cache // keeps symbols
	// Recipe, Image and Open return a *record.Failure for what is the guest's fault.
	Recipe func(context.Context, plan.Unit) (plan.Recipe, error)
	Image  func(context.Context, plan.Recipe) (*bootable.Image, error)
	Open   func(ctx context.Context, r plan.Recipe, use Use) (Guest, error)
	// StoreProfile keeps one side's profile, and returns its path within the run folder.
	StoreProfile func(cells [2]plan.CellID, side int, write func(io.Writer) error) (string, error)
	Progress     func(release, stage string)
	// Together lets the two sides' guests run at the same time, where instructions are counted.
	Together bool

	timed     sync.Map         // samples by cell; a release is often in two pairs
	inspected map[string]*side // by cell; a step in time is often one in other metrics too
	recent    []*side          // the last few that have a profile of the whole command
	mu        sync.Mutex
	broken    error
}

// Broken returns why a guest first failed to come up, or nil.
func (x *Explainer) Broken() error { return x.broken }

// A method gathers one kind of evidence.
type method func(*Explainer, context.Context, [2]*side, *evidence.Explanation) error

// methods are those that only one metric has. Every metric gets the list of what changed, and the experiment.
var methods = map[plan.Metric][]method{
	plan.Time: {(*Explainer).profile, (*Explainer).sweep, (*Explainer).trace, (*Explainer).cures,
		(*Explainer).saving},
	plan.Memory: {(*Explainer).watchMemory},
}

// Explain gathers what it can. What fails in a guest becomes a gap in the
// explanation, so an error is the host's or an interrupt.
func (x *Explainer) Explain(ctx context.Context, pair Pair) (evidence.Explanation, error) {
	a, b := x.Run.Cell(pair.Cells[0]), x.Run.Cell(pair.Cells[1])
	v, m := pair.Verdict, verdict.MetricOf(pair.Verdict.Metric, a, b)
	e := evidence.Explanation{Tool: x.Tool, Clock: x.Run.Plan.Clock, Metric: m.Name, Cells: pair.Cells,
		Comparison: v.Comparison, ControlRatio: v.ControlRatio, Warnings: v.Warnings, Basis: pair.basis(x.Run, x.Tool),
		Unit: m.Unit}
	if pair.Cells[0].Release != pair.Cells[1].Release {
		e.Subject = x.Run.Plan.Release(pair.Cells[1].Release).Origin.Subject
	}
	var sides [2]*side
	for i, cell := range pair.Cells {
		var err error
		if sides[i], err = x.newSide(ctx, cell, plan.Engine(b.Samples[0].Engine)); err != nil {
			return e, err
		}
		e.Medians[i] = m.Median(sides[i].measured.Samples)
		if e.OnProcessor() {
			sides[i].moveToProcessor(v.Processor)
		}
		e.Usage[i], e.Commands[i] = sides[i].usage, sides[i].workload.Run
		if cell.Case == plan.Control {
			e.Commands[i] = sides[i].workload.Control
		}
	}
	e.Engine = sides[1].engine
	if !e.Usage[0].TimedOut && !e.Usage[1].TimedOut && e.Commands[0] == e.Commands[1] {
		e.OtherWork = len(verdict.OtherWork(a.Samples, b.Samples)) > 0
	}
	own, builtIn := methods[m.Name]
	if !builtIn {
		own = []method{(*Explainer).profileBenchmark}
	}
	for _, gather := range append(slices.Clone(own), (*Explainer).inspect, (*Explainer).swap) {
		if err := gather(x, ctx, sides, &e); err != nil {
			return e, err
		}
	}
	for i, s := range sides {
		e.Software[i], e.Gaps = s.software, append(e.Gaps, s.gaps...)
		e.GuestFailed = e.GuestFailed || s.down != nil
	}
	return e, nil
}

// both does the same work for each side.
func (x *Explainer) both(sides [2]*side, work func(i int, s *side) error) error {
	var group errgroup.Group
	if !x.Together || sides[0].engine != plan.ICount { // in real time they would disturb each other
		group.SetLimit(1)
	}
	for i, s := range sides {
		group.Go(func() error { return work(i, s) })
	}
	return group.Wait()
}
