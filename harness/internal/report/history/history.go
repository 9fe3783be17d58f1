// Package history words and draws how each cell fared over many runs.
package history

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/harness/internal/verdict/history"
	"github.com/slowsince/slowsince/internal/seq"
)

// A History can be written as text or as a page.
type History struct{ *history.History }

// Read compares the runs in some folders. It holds one of them at a time.
func Read(dirs []string) (*History, error) {
	started := map[string]time.Time{}
	for _, dir := range dirs {
		m, err := store.ReadManifest(dir)
		if err != nil {
			return nil, err
		}
		started[dir] = m.Started
	}
	h := &History{&history.History{}}
	byStart := func(a, b string) int { return started[a].Compare(started[b]) }
	for _, dir := range slices.SortedStableFunc(slices.Values(dirs), byStart) {
		run, err := store.Open(dir)
		if err == nil {
			err = h.Add(run)
		}
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *History) name(i int) string { return filepath.Base(h.Runs[i].Dir) }

func (h *History) date(i int) string { return h.Runs[i].Started.UTC().Format("2006-01-02") }

// night names a run in a sentence.
func (h *History) night(i int) string { return fmt.Sprintf("%s (%s)", h.date(i), h.name(i)) }

// moves returns a note for each move, oldest first.
func (h *History) moves() []phrase.Note {
	var notes []phrase.Note
	for i, run := range h.Runs {
		for _, g := range h.Groups {
			for _, t := range g.Tracks() {
				p := t.Points[i]
				if !p.Moved() {
					continue
				}
				when, against := "on", "That is against "+h.night(p.Since)+"."
				if p.Crept {
					when, against = "by", against+" No single run since shows the change."
				}
				changes := baseline.Changed(&h.Runs[p.Since].Manifest, &run.Manifest, t.Unit)
				notes = append(notes, phrase.Note{Tone: phrase.Tone(p.Move.Change),
					Text: fmt.Sprintf("%s: %s moved %s %s. It %s.", phrase.Row(t.CellID), t.Release, when, h.night(i),
						phrase.Finding(t.Metric, *p.Move, *t.Points[p.Since].Cell, *p.Cell)),
					Details: append([]string{against}, phrase.Changes(changes)...)})
			}
		}
	}
	return notes
}

// caveats says which comparisons could not be made.
func (h *History) caveats() []phrase.Note {
	const anew = ", so later times are not compared with earlier ones."
	var notes []phrase.Note
	doubts := map[verdict.Doubt]int{}
	for i := range h.Runs {
		var changed, remodelled []string
		var cpu baseline.Change
		for _, g := range h.Groups {
			for _, t := range g.Tracks() {
				if p := t.Points[i]; p.NewWork && !slices.Contains(changed, t.Workload) {
					changed = append(changed, t.Workload)
				} else if p.NewCPU != nil && !slices.Contains(remodelled, t.Release) {
					remodelled, cpu = append(remodelled, t.Release), *p.NewCPU
				} else if p.Move != nil && p.Move.Change == verdict.Undecided {
					doubts[p.Move.Doubt]++
				}
			}
		}
		if len(changed) > 0 {
			notes = append(notes, phrase.Warn(fmt.Sprintf("The definition of %s changed on %s"+anew,
				phrase.List(changed), h.night(i))))
		}
		if len(remodelled) > 0 {
			notes = append(notes, phrase.Warn(fmt.Sprintf("The CPU model of %s changed on %s (%s)"+anew,
				phrase.List(remodelled), h.night(i), phrase.Bracket(cpu.From, cpu.To))))
		}
		if !h.Runs[i].Complete {
			notes = append(notes, phrase.Warn("The run of "+h.night(i)+" was interrupted."))
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(doubts)) {
		notes = append(notes, phrase.Note{Tone: phrase.Undecided,
			Text: fmt.Sprintf("Undecided in %s: %s.", phrase.Count(doubts[doubt], "comparison"), phrase.Advice(doubt))})
	}
	return notes
}

// headline sums up the moves.
func (h *History) headline(moves int) string {
	switch {
	case len(h.Runs) == 1:
		return "One run, so nothing to compare yet"
	case moves == 0:
		return "No move was found in " + phrase.Count(len(h.Runs), "run")
	}
	return phrase.Count(moves, "move") + " in " + phrase.Count(len(h.Runs), "run")
}

func (h *History) clock() string {
	clock := h.Runs[0].Plan.Clock
	return "Times are medians on the " + clock.Name() + phrase.Counting(clock) + ". Dates are in UTC."
}

// mark returns what a table says under a point's time: nothing, if it stayed the same.
func mark(t *history.Track, p history.Point) (string, phrase.Tone) {
	switch {
	case p.NewWork:
		return "new workload", phrase.Warning
	case p.NewCPU != nil:
		return "new CPU model", phrase.Warning
	case p.Move == nil || p.Move.Change == verdict.Same:
		return "", phrase.Neutral
	}
	return phrase.ShortOn(t.Metric, *p.Move), phrase.Tone(p.Move.Change)
}

func label(t *history.Track) string {
	if t.Metric != plan.Time {
		return t.Release + " (" + string(t.Metric) + ")"
	}
	if t.Case == plan.Control {
		return t.Release + " (control)"
	}
	return t.Release
}

// commits returns the commit that a track's release was built from in each run, or
// nil if it has none. Only the first track of a release needs to show them.
func (h *History) commits(t *history.Track) []string {
	commit := func(run *record.Run) string { return phrase.Hash(run.Plan.Release(t.Release).Origin.Hash) }
	hashes := seq.Map(h.Runs, commit)
	if t.Case != plan.Subject || t.Metric != plan.Time || slices.Max(hashes) == "" {
		return nil
	}
	return hashes
}
