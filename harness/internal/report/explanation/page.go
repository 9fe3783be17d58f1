// Package explanation words what "slowsince explain" found. It decides what may
// be concluded from the evidence, and needs no guest.
package explanation

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// A section is the evidence on one topic.
type section struct {
	Title string
	Table doc.Table
	More  doc.Doc  // further tables and figures
	Notes []string // sentences to follow them

	conclusions []string
}

// A writer words one explanation.
type writer struct{ *evidence.Explanation }

// Page returns an explanation as a document.
func Page(found *evidence.Explanation) doc.Section {
	e := writer{found}
	body, sections := doc.Doc{doc.Paragraph(strings.Join(e.answer(), " "))}, doc.Doc{}
	for _, command := range slices.Compact([]string{e.Commands[0], e.Commands[1]}) {
		body = append(body, doc.Code{Language: "sh", Text: command})
	}
	summary := e.verdict()
	for _, s := range e.sections() {
		summary = append(summary, s.conclusions...)
		sections = append(sections, doc.Section{Title: s.Title, Body: slices.Concat(doc.Doc{s.Table}, s.More, doc.Doc{doc.Aside(strings.Join(s.Notes, " "))})})
	}
	footer := doc.Aside(fmt.Sprintf("Measured by slowsince %s in QEMU guests, on the %s.", e.Tool, e.Clock.Name()))
	return doc.Section{Title: e.title(), Body: slices.Concat(body, doc.Doc{doc.List(summary)}, sections, doc.Doc{footer})}
}

func (e writer) sections() []section {
	if e.Metric == plan.Memory {
		return []section{e.swapSection(), e.memorySection(), e.softwareSection()}
	}
	return []section{e.swapSection(), e.profileSection(), e.growthSection(), e.timeSection(), e.callsSection(), e.softwareSection(), e.curesSection()}
}

// verdict repeats what the run said of the pair.
func (e writer) verdict() []string {
	names := e.names()
	sentences := []string{fmt.Sprintf("From %s (%s) to %s (%s): %s.",
		names[0], e.figure(0), names[1], e.figure(1), phrase.VerdictOn(e.metric(), e.Comparison))}
	if e.ControlRatio != nil {
		sentences = append(sentences, "The control is "+phrase.Change(*e.ControlRatio)+".")
	}
	if advice := phrase.Advice(e.Comparison.Doubt); advice != "" {
		sentences = append(sentences, phrase.Sentence(advice))
	}
	for _, warning := range e.Warnings {
		sentences = append(sentences, "Warning: "+warning+".")
	}
	return sentences
}

// title names what the two cells share, then each by what sets it apart.
func (e writer) title() string {
	names := e.names()
	title := phrase.Bracket(names[0], names[1])
	if a, b := e.Cells[0], e.Cells[1]; a.Workload == b.Workload {
		shared := plan.CellID{}
		shared.Workload = a.Workload
		if a.Params.String() == b.Params.String() {
			shared.Params = a.Params
		}
		if a.Case == b.Case {
			shared.Case = a.Case
		}
		title = phrase.Row(shared) + ": " + title
	}
	return title
}

// names returns what the page calls the two sides.
func (e writer) names() (names [2]string) {
	a, b := e.Cells[0], e.Cells[1]
	for i, c := range e.Cells {
		name := c.Place()
		if a.Workload != b.Workload {
			name += " " + c.Workload
		}
		if a.Params.String() != b.Params.String() && len(c.Params) > 0 {
			name += " " + c.Params.String()
		}
		if c.Case == plan.Control && (a.Case != b.Case || a.Workload != b.Workload) {
			name += " control"
		}
		names[i] = name
	}
	return names
}

// newTable starts a table with a column of labels and one for each side.
func (e writer) newTable(label string, numeric bool, more ...doc.Column) doc.Table {
	names := e.names()
	return doc.Table{Preformatted: true,
		Columns: append([]doc.Column{{Title: label}, {Title: names[0], Numeric: numeric}, {Title: names[1], Numeric: numeric}}, more...)}
}

func number(title string) doc.Column { return doc.Column{Title: title, Numeric: true} }

func (s *section) conclude(format string, args ...any) {
	s.conclusions = append(s.conclusions, fmt.Sprintf(format, args...))
}

func (s *section) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (e writer) newSection(title string, topic evidence.Topic) section {
	s := section{Title: title}
	for _, gap := range e.Gaps {
		if gap.Topic == topic {
			s.note("Left out: %s.", strings.TrimRight(gapClause(gap), ". \n"))
		}
	}
	return s
}

func timeOf(u evidence.Usage) string {
	if u.TimedOut {
		return "over " + phrase.Seconds(u.Real)
	}
	return phrase.Seconds(u.Real)
}

func signedCount(n int64) string {
	if n > 0 {
		return "+" + phrase.Number(n)
	}
	return phrase.Number(n)
}

func signedSeconds(s float64) string {
	if s < 0 {
		return "-" + phrase.Seconds(-s)
	}
	return "+" + phrase.Seconds(s)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Round(100*share)+0) } // adding 0 turns -0 into 0
