package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
	"github.com/slowsince/slowsince/internal/seq"
)

// baselineFindings returns what the comparison with the baseline shows, if there is one.
func (s *Sheet) baselineFindings() (all []finding) {
	b := s.against
	if b == nil {
		return nil
	}
	var doubts groups[verdict.Doubt, string]
	var controls []string
	for _, c := range b.Cells {
		switch {
		case c.Change.Moved():
			all = append(all, baselineFinding(c))
		case gate.OnBaseline(c) == gate.Undecided:
			doubts.add(c.Doubt, phrase.Cell(c.CellID)+phrase.For(c.Metric).In)
		case c.Change == verdict.Undecided && c.Case == plan.Control:
			controls = append(controls, c.Series.Label()+" on "+c.Release)
		}
	}
	var notes []phrase.Note
	for doubt, cells := range doubts.all() {
		notes = append(notes, ruled(gate.Undecided, "Undecided against the baseline: "+phrase.List(cells)+".",
			phrase.Sentence(phrase.Advice(doubt))))
	}
	if len(controls) > 0 {
		notes = append(notes, phrase.Warn("It is not known whether the control moved for "+phrase.List(controls)+
			". That does not hold up the gate."))
	}
	if b.QEMU != nil {
		notes = append(notes, phrase.Warn(fmt.Sprintf("Warning: the baseline ran on another QEMU (%s), "+
			"which can move times by itself.", phrase.Bracket(b.QEMU.From, b.QEMU.To))))
	}
	notes = append(notes, skipNotes(b.Skipped)...)
	return append(all, unranked(append(notes, phrase.Note{Text: fmt.Sprintf("Compared %s with the baseline %s.",
		phrase.Count(b.Compared(), "cell"), b.Dir)}))...)
}

func baselineFinding(c baseline.Cell) finding {
	f := pairSentence(phrase.Row(c.CellID), "against the baseline, "+c.Release, c.Metric, c.Comparison, c.Before,
		c.After)
	f.warn(c.Warnings)
	f.Details = append(f.Details, phrase.Changes(c.Changes)...)
	return f
}

func skipNotes(skipped []baseline.Skip) (notes []phrase.Note) {
	var reasons groups[[2]string, string]
	for _, skip := range skipped {
		around := [2]string{"The baseline has no timing for ", "."}
		switch skip.Reason {
		case baseline.SameSamples:
			around = [2]string{"The baseline holds the very same samples of ",
				". A run, or a copy of it, proves nothing as its own baseline."}
		case baseline.OtherCPU:
			around = [2]string{"The baseline had another CPU model (" + phrase.Bracket(skip.CPU.From, skip.CPU.To) +
				"), so it is not compared for ", "."}
		}
		reasons.add(around, phrase.Cell(skip.CellID))
	}
	for around, cells := range reasons.all() {
		notes = append(notes, phrase.Warn(around[0]+phrase.List(cells)+around[1]))
	}
	return notes
}

// baselineClauses adds the gist of the comparison to a headline.
func (s *Sheet) baselineClauses(c clauses) clauses {
	if s.against == nil {
		return c
	}
	earlier := len(c)
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster} {
		cells := seq.Filter(s.against.Cells, func(c baseline.Cell) bool { return c.Change == change })
		if len(cells) > 0 {
			c = append(c, baselineClause(cells))
		}
	}
	undecided := func(c baseline.Cell) bool { return gate.OnBaseline(c) == gate.Undecided }
	switch open := len(seq.Filter(s.against.Cells, undecided)); {
	case open > 0:
		c.say(phrase.Count(open, "comparison") + " with the baseline undecided")
	case len(s.against.Cells) == 0:
		c.say("no cell could be compared with the baseline")
	case len(c) == earlier:
		c.say("no change against the baseline")
	}
	return c
}

func baselineClause(cells []baseline.Cell) string {
	worst := slices.MaxFunc(cells, func(a, b baseline.Cell) int { return cmp.Compare(a.Factor(), b.Factor()) })
	others := ""
	if len(cells) > 1 {
		others = ", and " + phrase.Count(len(cells)-1, "other figure") + " moved that way too"
	}
	return fmt.Sprintf("%s %s than in the baseline%s", phrase.Cell(worst.CellID),
		phrase.Predicate(worst.Metric, worst.Comparison), others)
}
