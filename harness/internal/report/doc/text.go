package doc

import (
	"fmt"
	"io"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Text lays the document out for a terminal or a log.
func (d Doc) Text(t grid.Terminal) string {
	return d.join(func(w io.Writer, b Block) { b.text(w, t) })
}

// join writes each block, with an empty line between those that show something.
func (d Doc) join(write func(io.Writer, Block)) string {
	var parts []string
	for _, b := range d {
		var part strings.Builder
		if write(&part, b); part.Len() > 0 {
			parts = append(parts, part.String())
		}
	}
	return strings.Join(parts, "\n")
}

func (s Section) text(w io.Writer, t grid.Terminal) {
	if body := s.Body.Text(t); body != "" {
		fmt.Fprintf(w, "%s\n%s", t.Paint(grid.Bold, sanitize.Line(s.Title)), body)
	}
}

func (p Paragraph) text(w io.Writer, t grid.Terminal) {
	if p != "" {
		t.Paragraph(w, "", string(p))
	}
}

func (a Aside) text(w io.Writer, t grid.Terminal) { Paragraph(a).text(w, t) }

func (l List) text(w io.Writer, t grid.Terminal) {
	for _, item := range l {
		Paragraph(item).text(w, t)
	}
}

func (notes Notes) text(w io.Writer, t grid.Terminal) {
	for _, n := range notes {
		fmt.Fprintln(w, t.Paint(style(n.Tone), sanitize.Line(n.Text)))
		for _, detail := range n.Details {
			t.Paragraph(w, "  ", detail)
		}
		for _, q := range n.Quotes {
			fmt.Fprintf(w, "  %s:\n", sanitize.Line(q.Title))
			indent(w, "    | ", q.Text)
		}
	}
}

func (c Code) text(w io.Writer, _ grid.Terminal) { indent(w, "  ", c.Text) }

func (Figure) text(io.Writer, grid.Terminal) {}

func (table Table) text(w io.Writer, t grid.Terminal) {
	if len(table.Rows) == 0 {
		return
	}
	rows := make([][]grid.Cell, 1, 1+len(table.Rows))
	for _, c := range table.Columns {
		rows[0] = append(rows[0], grid.Cell{Text: c.Title, Style: grid.Bold, Left: !c.Numeric})
	}
	for _, row := range table.Rows {
		cells := make([]grid.Cell, len(row))
		for i, c := range row {
			cells[i] = grid.Cell{Text: c.Text, Style: style(c.Tone), Left: !table.Columns[i].Numeric}
		}
		rows = append(rows, cells)
	}
	t.Table(w, rows)
}

func indent(w io.Writer, prefix, text string) {
	for line := range strings.Lines(sanitize.Text(text)) {
		fmt.Fprintln(w, prefix+strings.TrimSuffix(line, "\n"))
	}
}

func style(t phrase.Tone) grid.Style {
	switch t {
	case phrase.Tone(verdict.Slower), phrase.Failed:
		return grid.Red
	case phrase.Tone(verdict.Faster):
		return grid.Green
	case phrase.Tone(verdict.Undecided), phrase.Warning:
		return grid.Yellow
	}
	return grid.Normal
}
