package report

import (
	"fmt"
	"io"

	"github.com/slowsince/slowsince/harness/internal/report/doc"
)

// text writes the matrix for a terminal. The findings come last, where the eye is.
func (s *Sheet) text(w io.Writer, term doc.Terminal) error {
	d := doc.Doc{doc.List(s.key())}
	for _, r := range s.rows {
		d = append(d, doc.Section{Title: r.Label(), Body: doc.Doc{r.across()}})
	}
	for _, failure := range s.failures() {
		d = append(d, doc.Notes{failure})
	}
	findings, answers := s.ending()
	d = append(d, doc.Notes(s.remarks()), doc.Notes(findings), doc.Notes(answers))
	_, err := io.WriteString(w, d.Text(term))
	return err
}

// across returns the row's table with a column for each release.
func (r *row) across() doc.Table {
	table := doc.Table{Columns: []doc.Column{{}}}
	for _, c := range r.columns {
		table.Columns = append(table.Columns, doc.Column{Title: c.release, Numeric: true})
	}
	for _, l := range r.table() {
		if !l.first {
			l.group = ""
		}
		table.Rows = append(table.Rows, append([]doc.Cell{{Text: fmt.Sprintf("  %-7s  %s", l.group, l.figure)}}, l.entries...))
	}
	return table
}
