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

// A Group is the cells of one series.
type Group struct {
	plan.Series
	Tracks []*Track
}

// A Track is one cell, with a point for each run.
type Track struct {
	plan.CellID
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
		for _, unit := range run.Plan.Units() {
			for _, which := range run.Plan.Workload(unit.Workload).Cases() {
				cell, reached := verdict.Summarize(run.Cell(unit.Cell(which)))
				if !reached {
					continue
				}
				g, t := groups[unit.Series.Key()], tracks[cell.Key()]
				if g == nil {
					g = &Group{Series: unit.Series}
					h.Groups, groups[g.Key()] = append(h.Groups, g), g
				}
				if t == nil {
					t = &Track{CellID: cell.CellID, Points: make([]Point, len(runs))}
					g.Tracks, tracks[t.Key()] = append(g.Tracks, t), t
				}
				t.Points[i].Cell = &cell
			}
		}
	}
	for _, t := range tracks {
		h.follow(t, 2*len(tracks))
	}
	return h, nil
}

// follow compares each point with the first, the one before, and the one at which
// the cell last moved: small changes add up, and a doubtful night can hide a step.
func (h *History) follow(t *Track, comparisons int) {
	first, level, last := -1, -1, -1
	for i, run := range h.Runs {
		p := &t.Points[i]
		if p.Cell == nil || p.Cell.Status == verdict.Failed {
			continue
		}
		p.NewWork = last >= 0 && !baseline.SameWork(*h.Runs[last].Plan.Workload(t.Workload), *run.Plan.Workload(t.Workload))
		if last < 0 || p.NewWork {
			first, level, last = i, i, i
			continue
		}
		rule := verdict.BetweenRuns(run, t.Workload, comparisons)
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
