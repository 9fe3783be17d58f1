package report

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// leastSplit is the shortest time, in seconds, whose user and system shares are
// shown. Kernels split time by the timer tick, which can be 10 ms.
const leastSplit = 0.1

const (
	splitKey  = "User and sys are left out under 100 ms, which a timer tick cannot split."
	effectKey = "An effect is a variant's ratio to the unchanged release."
)

// key returns the sentences that tell how to read the tables.
func (s *sheet) key() []string {
	sentences := []string{s.clock()}
	if s.unsplit() {
		sentences = append(sentences, splitKey)
	}
	if len(s.result.Effects) > 0 {
		sentences = append(sentences, effectKey)
	}
	return sentences
}

// A tableLine is one figure of a row across its releases.
type tableLine struct {
	role, figure string // such as "subject" and "real"
	entries      []doc.Cell
}

// table returns a row's figures. Lines that would be empty are left out.
func (r *row) table() []tableLine {
	var lines []tableLine
	for _, which := range r.workload.Cases() {
		add := func(figure string, of func(*column) doc.Cell) {
			l := tableLine{role: phrase.Role(which), figure: figure}
			for _, c := range r.columns {
				l.entries = append(l.entries, of(c))
			}
			if slices.ContainsFunc(l.entries, func(e doc.Cell) bool { return e.Text != "" }) {
				lines = append(lines, l)
			}
		}
		add("real", func(c *column) doc.Cell { return realEntry(c.cell(which)) })
		add("user", func(c *column) doc.Cell { user, _ := split(c.cell(which)); return doc.Cell{Text: user} })
		add("sys", func(c *column) doc.Cell { _, sys := split(c.cell(which)); return doc.Cell{Text: sys} })
		add("ratio", func(c *column) doc.Cell { return c.ratioEntry(which) })
		if which == plan.Subject {
			add("effect", (*column).effectEntry)
		}
	}
	return lines
}

func realEntry(c *verdict.Cell) doc.Cell {
	switch {
	case c == nil:
		return doc.Cell{Text: "not run"}
	case c.Status == verdict.Failed:
		return doc.Cell{Text: phrase.Time(*c), Tone: phrase.Failed}
	}
	return doc.Cell{Text: phrase.Time(*c)}
}

func split(c *verdict.Cell) (user, sys string) {
	if c == nil || c.Status != verdict.OK || *c.Median < leastSplit {
		return "", ""
	}
	return phrase.Seconds(*c.User), phrase.Seconds(*c.Sys)
}

// unsplit reports whether any cell is too short for its split to be shown.
func (s *sheet) unsplit() bool {
	return slices.ContainsFunc(s.result.Cells, func(c verdict.Cell) bool { return c.Status == verdict.OK && *c.Median < leastSplit })
}

func (c *column) ratioEntry(which plan.Case) doc.Cell {
	switch {
	case c.step == nil:
		return doc.Cell{}
	case which == plan.Subject:
		return doc.Cell{Text: phrase.Short(c.step.Comparison), Tone: phrase.Tone(c.step.Change)}
	case c.step.ControlRatio == nil || c.step.Doubt == verdict.OtherMachine:
		return doc.Cell{}
	}
	return doc.Cell{Text: phrase.Ratio(*c.step.ControlRatio)}
}

func (c *column) effectEntry() doc.Cell {
	if c.effect == nil {
		return doc.Cell{}
	}
	return doc.Cell{Text: phrase.Short(c.effect.Comparison), Tone: phrase.Tone(c.effect.Change)}
}
