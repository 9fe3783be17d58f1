package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/grid"
)

// TextOptions describe the terminal.
type TextOptions = grid.Terminal

// Text writes the matrix for a terminal. The verdicts come last, where the eye is.
func Text(w io.Writer, run *record.Run, opts TextOptions) error {
	s := newSheet(run)
	d := doc.Doc{doc.List(s.key())}
	for _, r := range s.rows {
		d = append(d, doc.Section{Title: r.Label(), Body: doc.Doc{r.across()}})
	}
	for _, failure := range s.failures() {
		d = append(d, doc.Notes{failure})
	}
	d = append(d, doc.Notes(s.remarks()), doc.Notes(slices.Concat(s.verdicts(), s.caveats())))
	_, err := io.WriteString(w, d.Text(opts))
	return err
}

// across returns the row's table with a column for each release.
func (r *row) across() doc.Table {
	table := doc.Table{Columns: []doc.Column{{}}}
	for _, c := range r.columns {
		table.Columns = append(table.Columns, doc.Column{Title: c.release, Numeric: true})
	}
	for _, l := range r.table() {
		if l.figure != "real" {
			l.role = ""
		}
		table.Rows = append(table.Rows, append([]doc.Cell{{Text: fmt.Sprintf("  %-7s  %s", l.role, l.figure)}}, l.entries...))
	}
	return table
}
