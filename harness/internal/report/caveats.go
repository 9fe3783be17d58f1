package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// caveats returns what qualifies all the verdicts.
func (s *Sheet) caveats() []phrase.Note {
	var notes []phrase.Note
	if n := len(s.Failed()); n > 0 {
		notes = append(notes, phrase.Note{Tone: phrase.Failed,
			Text: fmt.Sprintf("%d of %s failed.", n, phrase.Count(len(s.result.Cells), "cell"))})
	}
	if versions := s.run.QEMUs(); len(versions) > 1 {
		notes = append(notes, phrase.Warn("Warning: parts of the run used different versions of QEMU ("+
			phrase.List(versions)+"), which can move times by itself."))
	}
	return slices.Concat(notes, uncheckedNotes(s.result), s.reuseNotes(), s.shortfalls())
}

func (s *Sheet) reuseNotes() []phrase.Note {
	reused := s.cells(func(c verdict.Cell) bool { return c.Reused && c.Case == plan.Subject })
	if len(reused) == 0 {
		return nil
	}
	return []phrase.Note{{Text: "The samples of " + phrase.ListOf(reused, phrase.Cell) +
		" are reused from an earlier run, since none of their inputs has changed."}}
}

// shortfalls returns the ways in which the run is less than a whole one.
func (s *Sheet) shortfalls() []phrase.Note {
	var notes []phrase.Note
	for _, r := range s.run.Plan.Releases {
		if n := r.Origin.LeftOut; n > 0 {
			notes = append(notes, phrase.Warn(fmt.Sprintf("The uncommitted edits to %s are left out of %s. "+
				`To measure them, add WORKTREE to "refs".`, phrase.Count(n, "file"), r.Name)))
		}
	}
	for _, damage := range s.run.Damage {
		notes = append(notes, phrase.Warn(phrase.Sentence(damage)))
	}
	if ids := gate.WithoutMemory(&s.run.Plan, s.result.Cells); len(ids) > 0 {
		notes = append(notes, phrase.Warn("There is no figure for the peak memory of "+phrase.ListOf(ids, phrase.Cell)+
			", so memory_threshold cannot be checked there."))
	}
	if shard := s.run.Shard; shard != nil {
		notes = append(notes, phrase.Warn(fmt.Sprintf("This is shard %d of %d. "+
			"Releases are compared once \"slowsince merge\" has joined the shards.", shard.Index, shard.Count)))
	}
	if s.shortfall != "" {
		note := phrase.Warn(s.shortfall)
		if s.run.Bisection == nil {
			note.Details = []string{"\"slowsince run --resume\", with the same file and --out, finishes it."}
		}
		notes = append(notes, note)
	}
	return notes
}

// shortfall says why a run is not all there, or returns "".
func shortfall(run *record.Run) string {
	if !run.Complete {
		return "The run was interrupted, or is still going."
	}
	if missing := gate.Missing(run); len(missing) > 0 {
		return "The run has no record of " + phrase.ListOf(missing, phrase.Cell) + "."
	}
	return ""
}

// remarks returns what a reader should know of the images, and the retries.
func (s *Sheet) remarks() []phrase.Note {
	var said groups[string, string]
	for _, use := range imageUses(s.run) {
		for _, text := range use.Notes {
			said.addOnce(strings.TrimSuffix(text, "."), use.Release)
		}
	}
	for _, cell := range s.result.Cells {
		for _, retry := range cell.Retries {
			said.addOnce(fmt.Sprintf("tried again after a failure at stage %q: %s", retry.Stage,
				firstLine(retry.Message)), cell.Release)
		}
	}
	var notes []phrase.Note
	for text, releases := range said.all() {
		notes = append(notes, phrase.Note{Text: fmt.Sprintf("Note on %s: %s.", phrase.List(releases), text)})
	}
	return notes
}

// failureNotes returns a note for each cause. An image that does not build fails
// every cell of its release, and is told of once.
func failureNotes(all []verdict.Cell) []phrase.Note {
	type cause struct{ release, stage, message, stderr, status string }
	var causes groups[cause, *verdict.Cell]
	for i, cell := range all {
		if f := cell.Failure; f != nil {
			causes.add(cause{cell.Release, f.Stage, f.Message, f.Stderr, exitStatus(f)}, &all[i])
		}
	}
	var notes []phrase.Note
	for _, cells := range causes.all() {
		rows := phrase.ListOf(cells, func(c *verdict.Cell) string { return phrase.Row(c.CellID) })
		note := failureNote(*cells[0])
		note.Details = append([]string{"There is no timing for " + rows + "."}, note.Details...)
		notes = append(notes, note)
	}
	return notes
}

func failureNote(cell verdict.Cell) phrase.Note {
	f := cell.Failure
	message, more, _ := strings.Cut(strings.TrimSpace(f.Message), "\n")
	note := phrase.Note{Tone: phrase.Failed, Text: fmt.Sprintf("%s failed at stage %q%s: %s", cell.Release, f.Stage,
		exitStatus(f), message)}
	if f.Log != "" {
		note.Details = []string{"The whole console is " + f.Log + " in the run's folder."}
	}
	for _, q := range []phrase.Quote{{Title: "The message goes on", Text: more}, {Title: "Its stderr", Text: f.Stderr},
		{Title: "The end of the console", Text: f.Console}} {
		if q.Text = strings.TrimRight(q.Text, " \t\r\n"); q.Text != "" {
			note.Quotes = append(note.Quotes, q)
		}
	}
	return note
}

func exitStatus(f *record.Failure) string {
	if f.Exit == nil || strings.HasSuffix(firstLine(f.Message), fmt.Sprint("status ", *f.Exit)) {
		return ""
	}
	return fmt.Sprintf(" with status %d", *f.Exit)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
