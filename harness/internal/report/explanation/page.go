// Package explanation words what "slowsince explain" found. It decides what may
// be concluded from the evidence, and needs no guest.
package explanation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// A section is the evidence on one topic. Each sentence stands in one of its three lists.
type section struct {
	title   string
	figures doc.Doc

	findings    []string // go to the answer at the top of the page
	conclusions []string // open the section
	notes       []string // on the method; they end it
}

// A writer words one explanation.
type writer struct{ *evidence.Explanation }

// Page returns an explanation as a document that stands alone: the answer, and then the evidence.
func Page(found *evidence.Explanation) doc.Section {
	e := writer{found}
	answer := slices.Concat([]string{e.verdict()}, Cause(found))
	return e.page(doc.Doc{doc.Paragraph(strings.Join(answer, " ")), doc.List(e.caveats())})
}

// Details is Page for a report, whose summary gives the answer for each pair that differs.
func Details(found *evidence.Explanation) doc.Section {
	if !found.Comparison.Change.Moved() {
		return Page(found)
	}
	return writer{found}.page(nil)
}

func (e writer) page(body doc.Doc) doc.Section {
	for _, command := range slices.Compact([]string{e.Commands[0], e.Commands[1]}) {
		body = append(body, doc.Code{Language: "sh", Text: command})
	}
	for _, s := range e.sections() {
		if !e.Comparison.Change.Moved() { // there is no answer to hold them
			s.conclusions = append(s.findings, s.conclusions...)
		}
		opening, ending := doc.Paragraph(strings.Join(s.conclusions, " ")), doc.Aside(strings.Join(s.notes, " "))
		body = append(body, doc.Section{Title: s.title, Folded: true,
			Body: slices.Concat(doc.Doc{opening}, s.figures, doc.Doc{ending})})
	}
	where := e.Clock.Name()
	if e.OnProcessor() {
		where = "real processor (engine: " + string(e.Engine) + ")"
	}
	footer := doc.Aside(fmt.Sprintf("Measured by slowsince %s, on the %s.", e.Tool, where))
	return doc.Section{Title: e.title(), Body: append(body, footer)}
}

// ownSections are those that only one metric has, in the order of the answer: where it shows, and then the cure.
var ownSections = map[plan.Metric][]func(writer) section{
	plan.Time: {writer.savingSection, writer.profileSection, writer.timeSection, writer.growthSection,
		writer.callsSection, writer.curesSection},
	plan.Memory: {writer.memorySection},
}

func (e writer) sections() []section {
	all := []section{e.swapSection()}
	sections, builtIn := ownSections[e.Stepped()]
	if !builtIn {
		sections = append(sections, writer.profileSection)
	}
	for _, own := range sections {
		all = append(all, own(e))
	}
	return append(all, e.softwareSection())
}

// caveats are what else the run said of the pair.
func (e writer) caveats() (sentences []string) {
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
	columns := []doc.Column{{Title: label}, {Title: names[0], Numeric: numeric}, {Title: names[1], Numeric: numeric}}
	return doc.Table{Preformatted: true, Columns: append(columns, more...)}
}

func number(title string) doc.Column { return doc.Column{Title: title, Numeric: true} }

// say makes a sentence, unless it is empty, a finding if it is central and else a conclusion.
func (s *section) say(central bool, sentence string) {
	if sentence != "" && central {
		s.findings = append(s.findings, sentence)
	} else if sentence != "" {
		s.conclusions = append(s.conclusions, sentence)
	}
}

func (s *section) conclude(format string, args ...any) {
	s.conclusions = append(s.conclusions, fmt.Sprintf(format, args...))
}

func (s *section) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// newSection starts a section with what is left out of it.
func (e writer) newSection(title string, topic evidence.Topic) section {
	s := section{title: title}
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

// signed words a difference with its sign.
func signed[N int64 | float64](n N, word func(N) string) string {
	return []string{"-", "", "+"}[1+cmp.Compare(n, 0)] + word(max(n, -n))
}

// percent adds 0 to turn -0 into 0.
func percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Round(100*share)+0) }
