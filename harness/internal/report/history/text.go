package history

import (
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict/history"
)

// Text writes the history for a terminal: runs across, cells down.
func (h *History) Text(w io.Writer, term doc.Terminal) error {
	columns, dates := []doc.Column{{}}, []doc.Cell{{}}
	for i := range h.Runs {
		columns, dates = append(columns, doc.Column{Title: h.name(i), Numeric: true}),
			append(dates, doc.Cell{Text: h.date(i)})
	}
	d := doc.Doc{doc.Paragraph(h.clock())}
	for _, g := range h.Groups {
		table := doc.Table{Columns: columns, Rows: [][]doc.Cell{dates}}
		for _, t := range g.Tracks() {
			table.Rows = append(table.Rows, textRows(t)...)
			if commits := h.commits(t); commits != nil {
				table.Add(append([]string{"    commit"}, commits...)...)
			}
		}
		d = append(d, doc.Section{Title: g.Label(), Body: doc.Doc{table}})
	}
	moves := h.moves()
	d = append(d, doc.Notes(slices.Concat(h.caveats(), moves, []phrase.Note{{Text: h.headline(len(moves)) + "."}})))
	_, err := io.WriteString(w, d.Text(term))
	return err
}

// textRows returns the times and, if there are any, the marks under them.
func textRows(t *history.Track) [][]doc.Cell {
	times, marks := []doc.Cell{{Text: "  " + label(t)}}, []doc.Cell{{}}
	for _, p := range t.Points {
		time := "-"
		if p.Cell != nil {
			time = phrase.Figure(t.Metric, *p.Cell)
		}
		text, tone := mark(t, p)
		times, marks = append(times, doc.Cell{Text: time}), append(marks, doc.Cell{Text: text, Tone: tone})
	}
	if slices.ContainsFunc(marks, func(c doc.Cell) bool { return c.Text != "" }) {
		return [][]doc.Cell{times, marks}
	}
	return [][]doc.Cell{times}
}
