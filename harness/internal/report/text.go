package report

import (
	"fmt"
	"io"

	"github.com/slowsince/slowsince/harness/internal/report/doc"
)

// writeText writes the matrix for a terminal. The findings come last, where the eye is.
func writeText(s *Sheet, w io.Writer, term doc.Terminal) error {
	d := doc.Doc{doc.List(s.key())}
	for _, r := range s.rows {
		d = append(d, doc.Section{Title: r.Label(), Body: doc.Doc{r.across()}})
	}
	for _, failure := range failureNotes(s.result.Cells) {
		d = append(d, doc.Notes{failure})
	}
	d = append(d, doc.Notes(s.remarks()), doc.Notes(s.answer()))
	_, err := io.WriteString(w, d.Text(term))
	return err
}

// across returns the row's table with a column for each release.
func (r *row) across() doc.Table {
	table := doc.Table{Columns: []doc.Column{{}}}
	for _, c := range r.columns {
		table.Columns = append(table.Columns, doc.Column{Title: c.release, Numeric: true})
	}
	lines, width := r.table(), len("subject")
	for _, l := range lines {
		width = max(width, len(l.group))
	}
	for _, l := range lines {
		if !l.first {
			l.group = ""
		}
		label := doc.Cell{Text: fmt.Sprintf("  %-*s  %s", width, l.group, l.figure)}
		table.Rows = append(table.Rows, append([]doc.Cell{label}, l.entries...))
	}
	return table
}
