package report

import (
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// baselineNotes returns what the comparison with the baseline shows, if there is one.
func (s *sheet) baselineNotes() (notes []phrase.Note) {
	b := s.against
	if b == nil {
		return nil
	}
	if b.QEMU != nil {
		notes = append(notes, phrase.Warn(fmt.Sprintf("Warning: the baseline ran on another QEMU (%s), which can move times by itself.", phrase.Bracket(b.QEMU.From, b.QEMU.To))))
	}
	var doubts groups[verdict.Doubt, string]
	var controls []string
	for _, c := range b.Cells {
		switch {
		case c.Change.Moved():
			notes = append(notes, phrase.Note{Tone: phrase.Tone(c.Change), Details: phrase.Changes(c.Changes),
				Text: fmt.Sprintf("%s: against the baseline, %s is %s.", phrase.Row(c.CellID), c.Release, phrase.Verdict(c.Comparison))})
		case gate.OnBaseline(c) == gate.Undecided:
			doubts.add(c.Doubt, phrase.Cell(c.CellID))
		case c.Change == verdict.Undecided:
			controls = append(controls, c.Series.Label()+" on "+c.Release)
		}
	}
	for doubt, cells := range doubts.all() {
		notes = append(notes, ruled(gate.Undecided, "Undecided against the baseline: "+phrase.List(cells)+".", advice(doubt)...))
	}
	if len(controls) > 0 {
		notes = append(notes, phrase.Warn("It is not known whether the control moved for "+phrase.List(controls)+". That does not hold up the gate."))
	}
	var lacking []plan.CellID
	for _, skip := range b.Skipped {
		lacking = append(lacking, skip.CellID)
	}
	if len(lacking) > 0 {
		notes = append(notes, phrase.Warn("The baseline has no timing for "+phrase.Cells(lacking)+"."))
	}
	return append(notes, phrase.Note{Text: fmt.Sprintf("Compared %s with the baseline %s.", phrase.Count(len(b.Cells), "cell"), b.Dir)})
}
