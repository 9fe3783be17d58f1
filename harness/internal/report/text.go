package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// TextOptions describe the terminal.
type TextOptions = grid.Terminal

// Text writes the matrix for a terminal. The verdicts come last, where the eye is.
func Text(w io.Writer, run *record.Run, opts TextOptions) error {
	s, out := newSheet(run), bufio.NewWriter(w)
	for _, sentence := range s.key() {
		opts.Paragraph(out, "", sentence)
	}
	for _, r := range s.rows {
		fmt.Fprintf(out, "\n%s\n", opts.Paint(grid.Bold, sanitize.Line(r.Label())))
		opts.Table(out, r.textTable())
	}
	for _, failure := range s.failures() {
		fmt.Fprintln(out)
		failure.Write(out, opts)
	}
	for _, notes := range [][]phrase.Note{s.remarks(), slices.Concat(s.verdicts(), s.caveats())} {
		if len(notes) > 0 {
			fmt.Fprintln(out)
		}
		for _, note := range notes {
			note.Write(out, opts)
		}
	}
	return out.Flush()
}

func (r *row) textTable() [][]grid.Cell {
	head := []grid.Cell{{}}
	for _, c := range r.columns {
		head = append(head, grid.Cell{Text: c.release, Style: grid.Bold})
	}
	table := [][]grid.Cell{head}
	for _, l := range r.table() {
		if l.figure != "real" {
			l.role = ""
		}
		cells := []grid.Cell{{Text: fmt.Sprintf("  %-7s  %s", l.role, l.figure)}}
		for _, e := range l.entries {
			cells = append(cells, grid.Cell{Text: e.text, Style: e.tone.Style()})
		}
		table = append(table, cells)
	}
	return table
}
