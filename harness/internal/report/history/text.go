package history

import (
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// Text writes the history for a terminal: runs across, cells down.
func (h *History) Text(w io.Writer, term grid.Terminal) error {
	columns, dates := []doc.Column{{}}, []doc.Cell{{}}
	for i := range h.runs {
		columns, dates = append(columns, doc.Column{Title: h.name(i), Numeric: true}), append(dates, doc.Cell{Text: h.date(i)})
	}
	d := doc.Doc{doc.Paragraph(h.clock())}
	for _, g := range h.groups {
		table := doc.Table{Columns: columns, Rows: [][]doc.Cell{dates}}
		for _, t := range g.tracks {
			table.Rows = append(table.Rows, t.textRows()...)
		}
		d = append(d, doc.Section{Title: g.Label(), Body: doc.Doc{table}})
	}
	moves := h.moves()
	d = append(d, doc.Notes(slices.Concat(moves, h.caveats(), []phrase.Note{{Text: h.headline(len(moves)) + "."}})))
	_, err := io.WriteString(w, d.Text(term))
	return err
}

// textRows returns the times and, if there are any, the marks under them.
func (t *track) textRows() [][]doc.Cell {
	times, marks := []doc.Cell{{Text: "  " + t.label()}}, []doc.Cell{{}}
	for _, p := range t.points {
		time := "-"
		if p.cell != nil {
			time = phrase.Time(*p.cell)
		}
		mark, tone := p.mark()
		times, marks = append(times, doc.Cell{Text: time}), append(marks, doc.Cell{Text: mark, Tone: tone})
	}
	if slices.ContainsFunc(marks, func(c doc.Cell) bool { return c.Text != "" }) {
		return [][]doc.Cell{times, marks}
	}
	return [][]doc.Cell{times}
}
