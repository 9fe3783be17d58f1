package history

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// Text writes the history for a terminal: runs across, cells down.
func (h *History) Text(w io.Writer, term grid.Terminal) error {
	out := bufio.NewWriter(w)
	term.Paragraph(out, "", h.clock())
	names, dates := []grid.Cell{{}}, []grid.Cell{{}}
	for i := range h.runs {
		names = append(names, grid.Cell{Text: h.name(i), Style: grid.Bold})
		dates = append(dates, grid.Cell{Text: h.date(i), Style: grid.Faint})
	}
	for _, g := range h.groups {
		table := [][]grid.Cell{names, dates}
		for _, t := range g.tracks {
			table = append(table, t.textRows()...)
		}
		fmt.Fprintf(out, "\n%s\n", term.Paint(grid.Bold, sanitize.Line(g.Label())))
		term.Table(out, table)
	}
	fmt.Fprintln(out)
	moves := h.moves()
	for _, note := range slices.Concat(moves, h.caveats(), []phrase.Note{{Text: h.headline(len(moves)) + "."}}) {
		note.Write(out, term)
	}
	return out.Flush()
}

// textRows returns the times and, if there are any, the marks under them.
func (t *track) textRows() [][]grid.Cell {
	times, marks := []grid.Cell{{Text: "  " + t.label()}}, []grid.Cell{{}}
	for _, p := range t.points {
		time := "-"
		if p.cell != nil {
			time = phrase.Time(*p.cell)
		}
		mark, tone := p.mark()
		times, marks = append(times, grid.Cell{Text: time}), append(marks, grid.Cell{Text: mark, Style: tone.Style()})
	}
	if slices.ContainsFunc(marks, func(c grid.Cell) bool { return c.Text != "" }) {
		return [][]grid.Cell{times, marks}
	}
	return [][]grid.Cell{times}
}
