// Package history follows each cell over many runs and finds the run in which
// it moved. Runs are compared by the same rule as releases are. It is pure.
package history

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// A History is the cells of several runs. Its zero value has none.
type History struct {
	Runs   []*record.Run // oldest first, without their samples
	Groups []*Group

	groups map[string]*Group
	tracks map[string]*Track
}

// A Group is the cells of one series.
type Group struct {
	plan.Series
	tracks []*Track
}

// A Track is one metric of a cell, with a point for each run.
type Track struct {
	plan.CellID
	Metric plan.Metric
	Points []Point

	first, level, last mark // level is where it last moved
}

// A mark is a point that later ones are compared with. Only these keep their samples.
type mark struct {
	run  int
	cell record.Cell
}

// A Point is a cell in one run.
type Point struct {
	Cell    *verdict.Cell       // nil if the run lacks it
	Since   int                 // the run that it is compared with
	Move    *verdict.Comparison // nil if there is none to compare with
	Overall *verdict.Comparison // with the track's start; nil if Move is
	Crept   bool                // it moved over several runs, and in none by itself
	NewWork bool                // the workload changed, so the track starts anew
	NewCPU  *baseline.Change    // so did the CPU model
}

// Moved reports whether the cell moved in this run.
func (p Point) Moved() bool { return p.Move != nil && p.Move.Change.Moved() }

// Tracks returns the tracks of time, and of any other metric those that moved.
func (g *Group) Tracks() []*Track {
	return slices.DeleteFunc(slices.Clone(g.tracks), func(t *Track) bool {
		return t.Metric != plan.Time && !slices.ContainsFunc(t.Points, Point.Moved)
	})
}

// Add compares a run with those before it. The run may be dropped afterwards.
func (h *History) Add(run *record.Run) error {
	if len(h.Runs) == 0 {
		h.groups, h.tracks = map[string]*Group{}, map[string]*Track{}
	}
	kept := &record.Run{Dir: run.Dir, Manifest: run.Manifest}
	h.Runs = append(h.Runs, kept)
	if err := baseline.Comparable(h.Runs[0], run); err != nil {
		return err
	}
	for _, t := range h.tracks {
		t.Points = append(t.Points, Point{})
	}
	for _, id := range run.Plan.Cells() {
		cell := run.Cell(id)
		cell.Manifest = &kept.Manifest
		summary, reached := verdict.Summarize(cell)
		if !reached {
			continue
		}
		for _, m := range verdict.Metrics(cell) {
			t := h.track(summary.CellID, m.Name)
			if t.Points[len(h.Runs)-1].Cell = &summary; m.In(cell) {
				t.follow(mark{len(h.Runs) - 1, cell}, m)
			}
		}
	}
	return nil
}

func (h *History) track(id plan.CellID, m plan.Metric) *Track {
	g, key := h.groups[id.Series.Key()], id.Key()+"\x00"+string(m)
	if g == nil {
		g = &Group{Series: id.Series}
		h.Groups, h.groups[g.Key()] = append(h.Groups, g), g
	}
	if h.tracks[key] == nil {
		h.tracks[key] = &Track{CellID: id, Metric: m, Points: make([]Point, len(h.Runs))}
		g.tracks = append(g.tracks, h.tracks[key])
	}
	return h.tracks[key]
}

// follow compares a point with the first, the one before, and the one at which the
// cell last moved: small changes add up, and a doubtful night can hide a step.
func (t *Track) follow(now mark, m verdict.Metric) {
	p, started := &t.Points[now.run], t.last.cell.Manifest != nil
	if started {
		p.NewWork = !baseline.SameWork(*t.last.cell.Definition(), *now.cell.Definition())
		p.NewCPU = baseline.OtherCPUModel(t.last.cell.Manifest, now.cell.Manifest, t.Unit)
	}
	if !started || p.NewWork || p.NewCPU != nil {
		t.first, t.level, t.last = now, now, now
		return
	}
	p.Since, p.Move = t.last.run, new(verdict.Compare(t.last.cell, now.cell, m))
	p.Overall = new(verdict.Compare(t.first.cell, now.cell, m))
	if !p.Moved() && t.level.run != t.last.run {
		if c := verdict.Compare(t.level.cell, now.cell, m); c.Change.Moved() {
			p.Since, p.Move, p.Crept = t.level.run, &c, true
		}
	}
	if t.last = now; p.Moved() {
		t.level = now
	}
}
