// Package history follows each cell over many runs and finds the run in which
// it moved. Runs are compared by the same rule as releases are.
package history

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A History is the cells of several runs.
type History struct {
	runs   []*record.Run // oldest first
	groups []*group
}

// A group is the cells of one series.
type group struct {
	plan.Series
	tracks []*track
}

// A track is one cell, with a point for each run.
type track struct {
	plan.CellID
	points []point
}

type point struct {
	cell    *verdict.Cell       // nil if the run lacks it
	since   int                 // the run that it is compared with
	move    *verdict.Comparison // nil if there is none to compare with
	overall verdict.Comparison  // with the track's start
	crept   bool                // it moved over several runs, and in none by itself
	newWork bool                // the workload changed, so the track starts anew
}

// New puts runs in the order they were started in, and compares them.
func New(runs []*record.Run) (*History, error) {
	if len(runs) == 0 {
		return nil, errors.New("no runs")
	}
	h := &History{runs: slices.Clone(runs)}
	slices.SortStableFunc(h.runs, func(a, b *record.Run) int { return a.Started.Compare(b.Started) })
	groups, tracks := map[string]*group{}, map[string]*track{}
	for i, run := range h.runs {
		if err := Comparable(h.runs[0], run); err != nil {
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
					g = &group{Series: unit.Series}
					h.groups, groups[g.Key()] = append(h.groups, g), g
				}
				if t == nil {
					t = &track{CellID: cell.CellID, points: make([]point, len(runs))}
					g.tracks, tracks[t.Key()] = append(g.tracks, t), t
				}
				t.points[i].cell = &cell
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
func (h *History) follow(t *track, comparisons int) {
	first, level, last := -1, -1, -1
	for i, run := range h.runs {
		p := &t.points[i]
		if p.cell == nil || p.cell.Status == verdict.Failed {
			continue
		}
		p.newWork = last >= 0 && !SameWork(*h.runs[last].Plan.Workload(t.Workload), *run.Plan.Workload(t.Workload))
		if last < 0 || p.newWork {
			first, level, last = i, i, i
			continue
		}
		rule := Rule(run, t.Workload, comparisons)
		p.overall = rule.Across(h.runs[first], t.CellID, run, t.CellID)
		p.since, p.move = last, new(rule.Across(h.runs[last], t.CellID, run, t.CellID))
		if !p.move.Change.Moved() && level != last {
			if c := rule.Across(h.runs[level], t.CellID, run, t.CellID); c.Change.Moved() {
				p.since, p.move, p.crept = level, &c, true
			}
		}
		if last = i; p.move.Change.Moved() {
			level = i
		}
	}
}

func (h *History) name(i int) string { return filepath.Base(h.runs[i].Dir) }

func (h *History) date(i int) string { return h.runs[i].Started.UTC().Format("2006-01-02") }

// night names a run in a sentence.
func (h *History) night(i int) string { return fmt.Sprintf("%s (%s)", h.date(i), h.name(i)) }

// moves returns a note for each move, oldest first.
func (h *History) moves() []phrase.Note {
	var notes []phrase.Note
	for i, run := range h.runs {
		for _, g := range h.groups {
			for _, t := range g.tracks {
				p := t.points[i]
				if p.move == nil || !p.move.Change.Moved() {
					continue
				}
				when, against := "on", "That is against "+h.night(p.since)+"."
				if p.crept {
					when, against = "by", against+" No single run since shows the change."
				}
				notes = append(notes, phrase.Note{Tone: phrase.Tone(p.move.Change),
					Text:    fmt.Sprintf("%s: %s moved %s %s: %s.", phrase.Row(t.CellID), t.Release, when, h.night(i), phrase.Verdict(*p.move)),
					Details: append([]string{against}, Changes(h.runs[p.since], run, t.Unit)...)})
			}
		}
	}
	return notes
}

// caveats says which comparisons could not be made.
func (h *History) caveats() []phrase.Note {
	var notes []phrase.Note
	doubts := map[verdict.Doubt]int{}
	for i := range h.runs {
		var changed []string
		for _, g := range h.groups {
			for _, t := range g.tracks {
				if p := t.points[i]; p.newWork && !slices.Contains(changed, t.Workload) {
					changed = append(changed, t.Workload)
				} else if p.move != nil && p.move.Change == verdict.Undecided {
					doubts[p.move.Doubt]++
				}
			}
		}
		if len(changed) > 0 {
			notes = append(notes, phrase.Note{Tone: phrase.Warning,
				Text: fmt.Sprintf("The definition of %s changed on %s, so later times are not compared with earlier ones.", phrase.List(changed), h.night(i))})
		}
		if !h.runs[i].Complete {
			notes = append(notes, phrase.Note{Tone: phrase.Warning, Text: "The run of " + h.night(i) + " was interrupted."})
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(doubts)) {
		notes = append(notes, phrase.Note{Tone: phrase.Tone(verdict.Undecided),
			Text: fmt.Sprintf("Undecided in %s: %s.", phrase.Count(doubts[doubt], "comparison"), phrase.Advice(doubt))})
	}
	return notes
}

// headline sums up the moves.
func (h *History) headline(moves int) string {
	switch {
	case len(h.runs) == 1:
		return "One run, so nothing to compare yet"
	case moves == 0:
		return "No move was found in " + phrase.Count(len(h.runs), "run")
	}
	return phrase.Count(moves, "move") + " in " + phrase.Count(len(h.runs), "run")
}

func (h *History) clock() string {
	return "Times are medians on the " + phrase.Clock(h.runs[0].Plan.Clock) + ". Dates are in UTC."
}

// mark returns what a table says under a point's time: nothing, if it stayed the same.
func (p point) mark() (string, phrase.Tone) {
	switch {
	case p.newWork:
		return "new workload", phrase.Warning
	case p.move == nil || p.move.Change == verdict.Same:
		return "", phrase.Neutral
	}
	return phrase.Short(*p.move), phrase.Tone(p.move.Change)
}

func (t *track) label() string {
	if t.Case == plan.Control {
		return t.Release + " (control)"
	}
	return t.Release
}
