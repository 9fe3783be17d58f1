// Package history follows each cell over many runs and finds the run in which
// it moved. Runs are compared by the same rule as releases are. It is pure.
package history

import (
	"errors"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// A History is the cells of several runs.
type History struct {
	Runs   []*record.Run // oldest first
	Groups []*Group
}

// A Group is the cells of one series. It has a track of memory only where that moved.
type Group struct {
	plan.Series
	Tracks []*Track
}

// A Track is one figure of a cell, with a point for each run.
type Track struct {
	plan.CellID
	Metric plan.Metric
	Points []Point
}

// A Point is a cell in one run.
type Point struct {
	Cell    *verdict.Cell       // nil if the run lacks it
	Since   int                 // the run that it is compared with
	Move    *verdict.Comparison // nil if there is none to compare with
	Overall verdict.Comparison  // with the track's start
	Crept   bool                // it moved over several runs, and in none by itself
	NewWork bool                // the workload changed, so the track starts anew
	NewCPU  *baseline.Change    // so did the CPU model
}

// New puts runs in the order they were started in, and compares them.
func New(runs []*record.Run) (*History, error) {
	if len(runs) == 0 {
		return nil, errors.New("no runs")
	}
	h := &History{Runs: slices.Clone(runs)}
	slices.SortStableFunc(h.Runs, func(a, b *record.Run) int { return a.Started.Compare(b.Started) })
	groups, tracks := map[string]*Group{}, map[string]*Track{}
	for i, run := range h.Runs {
		if err := baseline.Comparable(h.Runs[0], run); err != nil {
			return nil, err
		}
		for _, id := range run.Plan.Cells() {
			cell, reached := verdict.Summarize(run.Cell(id))
			if !reached {
				continue
			}
			g, t := groups[id.Series.Key()], tracks[id.Key()]
			if g == nil {
				g = &Group{Series: id.Series}
				h.Groups, groups[g.Key()] = append(h.Groups, g), g
			}
			if t == nil {
				t = &Track{CellID: cell.CellID, Metric: plan.Time, Points: make([]Point, len(runs))}
				g.Tracks, tracks[t.Key()] = append(g.Tracks, t), t
			}
			t.Points[i].Cell = &cell
		}
	}
	for _, g := range h.Groups {
		for _, t := range g.Tracks {
			memory := &Track{t.CellID, plan.Memory, slices.Clone(t.Points)}
			h.follow(t, 2*len(tracks))
			if t.Case == plan.Subject {
				if h.follow(memory, 2*len(tracks)); slices.ContainsFunc(memory.Points, Point.Moved) {
					g.Tracks = append(g.Tracks, memory)
				}
			}
		}
	}
	return h, nil
}

// Moved reports whether the cell moved in this run.
func (p Point) Moved() bool { return p.Move != nil && p.Move.Change.Moved() }

// follow compares each point with the first, the one before, and the one at which
// the cell last moved: small changes add up, and a doubtful night can hide a step.
func (h *History) follow(t *Track, comparisons int) {
	first, level, last := -1, -1, -1
	for i, run := range h.Runs {
		p := &t.Points[i]
		if p.Cell == nil || p.Cell.Status == verdict.Failed || t.Metric == plan.Memory && p.Cell.MaxRSS == nil {
			continue
		}
		if last >= 0 {
			p.NewWork = !baseline.SameWork(*h.Runs[last].Plan.Workload(t.Workload), *run.Plan.Workload(t.Workload))
			p.NewCPU = baseline.OtherCPUModel(h.Runs[last], run, t.Unit)
		}
		if last < 0 || p.NewWork || p.NewCPU != nil {
			first, level, last = i, i, i
			continue
		}
		rule := verdict.BetweenRuns(run, t.Workload, comparisons).For(t.Metric)
		p.Overall = rule.Across(h.Runs[first], t.CellID, run, t.CellID)
		p.Since, p.Move = last, new(rule.Across(h.Runs[last], t.CellID, run, t.CellID))
		if !p.Move.Change.Moved() && level != last {
			if c := rule.Across(h.Runs[level], t.CellID, run, t.CellID); c.Change.Moved() {
				p.Since, p.Move, p.Crept = level, &c, true
			}
		}
		if last = i; p.Move.Change.Moved() {
			level = i
		}
	}
}
