package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// newSetup is for a guest that is wanted only once. Set-up 0 is the run's own, and gets a snapshot.
const newSetup = 1

// profiling is the stage whose guest may need more than the run's did.
const profiling = "profile"

// A side is one cell of a pair, and what has been learnt of it.
type side struct {
	*Explainer
	cell     plan.CellID
	workload *plan.Workload
	recipe   plan.Recipe
	engine   plan.Engine // the one that the run's samples are from
	cpuTime  bool        // its times leave waiting out
	measured record.Cell // by the run, on that engine
	usage    evidence.Usage
	sizes    []timedSize // smallest first
	profiled *profile.Profile
	// benchmark is set if the profile is not of the whole command.
	benchmark *benchmark
	software  evidence.Software
	traced    bool
	loaded    []string // the programs and libraries in its trace
	used      []string // the paths in its trace
	gaps      []evidence.Gap
	down      error // why its guest does not come up
}

func (x *Explainer) newSide(ctx context.Context, cell plan.CellID, engine plan.Engine) (s *side, err error) {
	s = &side{Explainer: x, engine: engine, cell: cell, workload: x.Run.Plan.Workload(cell.Workload)}
	if s.measured = x.Run.Cell(cell); len(s.measured.Samples) > 0 {
		s.usage = usageOf(s.measured.Samples)
	}
	s.recipe, err = x.Recipe(ctx, cell.Unit)
	return s, err
}

// with opens the side's guest at a point of the sweep for as long as use takes.
// A guest that did not come up is not waited for a second time.
func (s *side) with(ctx context.Context, params plan.Params, stage string, use func(Guest) error) error {
	if s.down != nil {
		return s.down
	}
	unit, setup := s.cell.Unit, 0
	if unit.Params = params; params.String() != s.cell.Params.String() {
		setup = newSetup
	}
	opened := false
	recipe, err := s.Recipe(ctx, unit)
	if stage == profiling {
		recipe = profile.Recipe(recipe)
	}
	if stage == profiling && s.benchmark != nil {
		recipe, setup = s.benchmark.narrow(recipe), newSetup
	}
	if err == nil {
		err = s.withRecipe(ctx, recipe, setup, stage, func(g Guest) error {
			opened = true
			return use(g)
		})
	}
	if f, ok := errors.AsType[*record.Failure](err); ok && !opened && f.Fault != record.CommandFault {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.down, s.broken = err, cmp.Or(s.broken, fmt.Errorf("%s: %w", unit.Label(), err))
	}
	return err
}

// withRecipe opens a guest of any recipe for as long as use takes.
func (s *side) withRecipe(ctx context.Context, r plan.Recipe, setup int, stage string, use func(Guest) error) error {
	if s.cell.Case == plan.Subject && setup > 0 {
		r.Workload.Control = "" // or it would be warmed up for nothing
	}
	g, err := s.Open(ctx, r, Use{Engine: s.engine, Setup: setup, Profile: stage == profiling})
	if err != nil {
		return err
	}
	defer g.Close()
	if s.cpuTime {
		g = cpuTimed{g}
	}
	s.Progress(r.Unit.Place(), stage+" "+r.Unit.Series.Label())
	return use(g)
}

// ask runs a script in the side's own guest. With an error, it still returns what that printed.
func (s *side) ask(ctx context.Context, stage, text string, limit time.Duration) (string, error) {
	var answer strings.Builder
	err := s.with(ctx, s.cell.Params, stage, func(g Guest) error {
		return g.Stream(ctx, text, limit, script.Bounded(&answer, script.MaxAnswer))
	})
	return answer.String(), err
}

// A stopRule reports whether samples, of which there are some, are enough.
type stopRule func([]record.Sample) bool

// sampling returns a use of a guest that adds to samples until they are enough.
func (s *side) sampling(ctx context.Context, samples *[]record.Sample, enough stopRule) func(Guest) error {
	return func(g Guest) error {
		for len(*samples) == 0 || !(*samples)[0].TimedOut && !enough(*samples) {
			sample, err := g.Sample(ctx, s.cell.Case)
			if err != nil {
				return err
			}
			*samples = append(*samples, sample)
		}
		return nil
	}
}

// addGap notes what is missing on this side.
func (s *side) addGap(g evidence.Gap) {
	g.Place = s.cell.Place()
	s.gaps = append(s.gaps, g)
}

// tolerate notes a guest's failure as a gap, and returns any other error.
func (s *side) tolerate(err error, g evidence.Gap) error {
	f, ok := errors.AsType[*record.Failure](err)
	if !ok {
		return err
	}
	g.Cause, g.Reason = evidence.Failed, evidence.Reason(f)
	s.addGap(g)
	return nil
}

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
