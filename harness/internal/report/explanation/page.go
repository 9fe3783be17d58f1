// Package explanation words what "slowsince explain" found. It decides what may
// be concluded from the evidence, and needs no guest.
package explanation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// A Page is an explanation in words. None of its text is escaped, and any of
// it may come from a guest.
type Page struct {
	Title    string
	Names    [2]string // of the two sides
	Commands []string  // the one that was timed, or both if they differ
	Summary  []string  // sentences: the verdict, then each section's conclusion
	Sections []Section
	Footer   string
}

// A Section is the evidence on one topic.
type Section struct {
	Title string
	Table *Table   // may be nil
	Notes []string // sentences to follow the table

	conclusions []string
}

// A Table has as many entries in each row as it has columns.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// A Column is the head of a table's column.
type Column struct {
	Title   string
	Numeric bool // align to the right
}

// A writer words one explanation.
type writer struct{ *evidence.Explanation }

// Of words an explanation.
func Of(found *evidence.Explanation) Page { return writer{found}.page() }

func (e writer) page() Page {
	names := e.names()
	page := Page{
		Title:    e.title(),
		Names:    names,
		Commands: slices.Compact([]string{e.Commands[0], e.Commands[1]}),
		Summary: []string{fmt.Sprintf("From %s (%s) to %s (%s): %s.",
			names[0], timeOf(e.Usage[0]), names[1], timeOf(e.Usage[1]), phrase.Verdict(e.Comparison))},
		Footer: fmt.Sprintf("Measured by slowsince %s in QEMU guests, on the %s.", e.Tool, phrase.Clock(e.Clock)),
	}
	if e.ControlRatio != nil {
		page.Summary = append(page.Summary, "The control takes "+phrase.Ratio(*e.ControlRatio)+" the time.")
	}
	if advice := phrase.Advice(e.Comparison.Doubt); advice != "" {
		page.Summary = append(page.Summary, phrase.Sentence(advice))
	}
	for _, warning := range e.Warnings {
		page.Summary = append(page.Summary, "Warning: "+warning+".")
	}
	for _, s := range []Section{e.growthSection(), e.timeSection(), e.callsSection(), e.softwareSection(), e.curesSection()} {
		page.Summary = append(page.Summary, s.conclusions...)
		page.Sections = append(page.Sections, s)
	}
	return page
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
func (e writer) newTable(label string, numeric bool, more ...Column) *Table {
	names := e.names()
	return &Table{Columns: append([]Column{{Title: label}, {names[0], numeric}, {names[1], numeric}}, more...)}
}

func (t *Table) add(row ...string) { t.Rows = append(t.Rows, row) }

func (s *Section) conclude(format string, args ...any) {
	s.conclusions = append(s.conclusions, fmt.Sprintf(format, args...))
}

func (s *Section) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (e writer) newSection(title string, topic evidence.Topic) Section {
	s := Section{Title: title}
	for _, gap := range e.Gaps {
		if gap.Topic == topic {
			s.note("Left out: %s.", strings.TrimRight(gap.Reason, ". \n"))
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

// count gives 1234567 as 1,234,567.
func count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func signedCount(n int64) string {
	if n > 0 {
		return "+" + count(n)
	}
	return count(n)
}

func signedSeconds(s float64) string {
	if s < 0 {
		return "-" + phrase.Seconds(-s)
	}
	return "+" + phrase.Seconds(s)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
