package report

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// leastSplit is the shortest time, in seconds, whose user and system shares are
	// shown. Kernels split time by the timer tick, which can be 10 ms.
	leastSplit = 0.1
	// leastShare is how much of a time must be outside the command for the shares to be shown.
	leastShare = 0.1
)

const (
	splitKey  = "User and system time are left out under 100 ms, because the kernel splits them by its timer tick."
	effectKey = "An effect compares a variant with the same release unchanged."
	sharesKey = "The time is shared between the command, other processes such as a server, " +
		"and idle time in which nothing ran."
)

// key returns the sentences that tell how to read the tables.
func (s *Sheet) key() []string {
	sentences := []string{s.clock()}
	if s.unsplit() {
		sentences = append(sentences, splitKey)
	}
	return append(sentences, s.extraKey()...)
}

func (s *Sheet) extraKey() (sentences []string) {
	if slices.ContainsFunc(s.rows, (*row).shared) {
		sentences = append(sentences, sharesKey)
	}
	if slices.ContainsFunc(s.result.Steps, func(s verdict.Step) bool {
		return s.Processor != nil &&
			s.Processor.Why == nil
	}) {
		sentences = append(sentences, processorKey)
	}
	if len(s.result.Effects) > 0 {
		sentences = append(sentences, effectKey)
	}
	return sentences
}

// A tableLine is one figure of a row across its releases.
type tableLine struct {
	group   string // such as "subject", "control" or "memory"
	figure  string // such as "real"
	first   bool   // of its group
	entries []doc.Cell
}

// table returns a row's figures. Lines that would be empty are left out.
func (r *row) table() (lines []tableLine) {
	group := ""
	add := func(figure string, of func(*column) doc.Cell) {
		l := tableLine{group: group, figure: figure, first: len(lines) == 0 || lines[len(lines)-1].group != group}
		l.entries = seq.Map(r.columns, of)
		if slices.ContainsFunc(l.entries, func(e doc.Cell) bool { return e.Text != "" }) {
			lines = append(lines, l)
		}
	}
	against := func(which plan.Case, m plan.Metric) {
		add("baseline", func(c *column) doc.Cell { before, _ := c.baselineEntries(which, m); return before })
		add("change", func(c *column) doc.Cell { _, change := c.baselineEntries(which, m); return change })
	}
	for _, which := range r.workload.Cases() {
		group = phrase.Role(which)
		add("real", func(c *column) doc.Cell { return realEntry(c.cell(which)) })
		add("user", func(c *column) doc.Cell { user, _ := split(c.cell(which)); return doc.Cell{Text: user} })
		add("sys", func(c *column) doc.Cell { _, sys := split(c.cell(which)); return doc.Cell{Text: sys} })
		if which == plan.Subject && r.shared() {
			for i, name := range shareNames {
				add(name, func(c *column) doc.Cell { return shareEntry(c.subject, i) })
			}
		}
		add("ratio", func(c *column) doc.Cell { return r.ratioEntry(c, which) })
		if which == plan.Subject {
			add("effect", (*column).effectEntry)
			add("samples", (*column).reusedEntry)
		}
		against(which, plan.Time)
		if which == plan.Subject {
			group = "processor"
			add("time", r.processorEntry)
			add("ratio", (*column).processorRatio)
		}
	}
	for _, m := range r.unfolded()[1:] {
		group = phrase.For(m.Name).Group
		add(phrase.For(m.Name).Title, func(c *column) doc.Cell { return c.figureEntry(m.Name) })
		add("servers", func(c *column) doc.Cell { return c.serversEntry(m.Name) })
		add("ratio", func(c *column) doc.Cell { return c.stepEntry(m.Name) })
		against(plan.Subject, m.Name)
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
func (s *Sheet) unsplit() bool {
	return slices.ContainsFunc(s.result.Cells, func(c verdict.Cell) bool {
		return c.Status == verdict.OK && *c.Median < leastSplit
	})
}

var shareNames = [3]string{"command", "others", "idle"}

// shares splits a cell's time as shareNames does, if its guest told the parts apart.
func shares(c *verdict.Cell) (seconds [3]float64, known bool) {
	if c == nil || c.Median == nil || c.Others == nil || c.Idle == nil {
		return seconds, false
	}
	return [3]float64{max(0, *c.Median-*c.Others-*c.Idle), *c.Others, *c.Idle}, true
}

// shared reports whether much of the subject's time is not the command's own, on any release.
func (r *row) shared() bool {
	return slices.ContainsFunc(r.columns, func(c *column) bool {
		seconds, known := shares(c.subject)
		return known && seconds[0] < (1-leastShare)**c.subject.Median
	})
}

func shareEntry(c *verdict.Cell, i int) doc.Cell {
	if seconds, known := shares(c); known {
		return doc.Cell{Text: phrase.Seconds(seconds[i])}
	}
	return doc.Cell{}
}

func verdictEntry(m plan.Metric, c verdict.Comparison) doc.Cell {
	return doc.Cell{Text: phrase.ShortOn(m, c), Tone: phrase.Tone(c.Change)}
}

func (r *row) ratioEntry(c *column, which plan.Case) doc.Cell {
	switch step := c.steps[plan.Time]; {
	case which == plan.Subject:
		return c.stepEntry(plan.Time)
	case step == nil || step.ControlRatio == nil || step.Doubt == verdict.OtherMachine:
		return doc.Cell{}
	case r.slight(*step.ControlRatio):
		return doc.Cell{Text: phrase.Delta(*step.ControlRatio)}
	default:
		return doc.Cell{Text: phrase.Change(*step.ControlRatio)}
	}
}

func (c *column) effectEntry() doc.Cell {
	if c.effect == nil {
		return doc.Cell{}
	}
	return verdictEntry(plan.Time, c.effect.Comparison)
}

func (c *column) reusedEntry() doc.Cell {
	if !c.reused() {
		return doc.Cell{}
	}
	return doc.Cell{Text: "reused"}
}

func (c *column) figureEntry(m plan.Metric) doc.Cell {
	if c.subject == nil {
		return doc.Cell{}
	}
	return doc.Cell{Text: phrase.Figure(m, *c.subject)}
}

// serversEntry gives the servers' part of a metric. Only memory has one.
func (c *column) serversEntry(m plan.Metric) doc.Cell {
	if m != plan.Memory || c.subject == nil || c.subject.ServerRSS == 0 {
		return doc.Cell{}
	}
	return doc.Cell{Text: phrase.Size(c.subject.ServerRSS)}
}

func (c *column) stepEntry(m plan.Metric) doc.Cell {
	if c.steps[m] == nil {
		return doc.Cell{}
	}
	if step := c.steps[m]; m == plan.Time && step.Counted != nil { // its verdict is on the processor's line
		return ratioEntry(*step.Counted)
	}
	return verdictEntry(m, c.steps[m].Comparison)
}

// baselineEntries returns the baseline's figure, and the verdict against it.
func (c *column) baselineEntries(which plan.Case, m plan.Metric) (before, change doc.Cell) {
	if b := c.baseline(which, m); b != nil {
		return doc.Cell{Text: phrase.Figure(m, b.Before)}, verdictEntry(m, b.Comparison)
	}
	return before, change
}
