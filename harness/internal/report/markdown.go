package report

import (
	"io"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// writeMarkdown writes the report for a job summary or a bug report. Releases go
// down its tables, which cannot wrap.
func writeMarkdown(s *Sheet, w io.Writer) error {
	body := doc.Doc{doc.Notes(s.summary()), doc.Paragraph(strings.Join(s.key(), " "))}
	for _, r := range s.rows {
		body = append(body, doc.Section{Title: r.Label(), Body: doc.Doc{r.down(), r.allNumbers()}})
	}
	var where doc.Notes
	brief, _ := images(s.run)
	for _, f := range append(setting(s.run), brief...) {
		where = append(where, phrase.Note{Text: f.Name + ": " + f.Value})
	}
	body = append(body, s.why(), doc.Section{Title: "Failures", Body: doc.Doc{doc.Notes(failureNotes(s.result.Cells))}},
		doc.Section{Title: "Where it ran", Body: doc.Doc{append(where, s.remarks()...)}})
	_, err := io.WriteString(w, doc.Doc{doc.Section{Title: s.headline(), Body: body}}.Markdown(2))
	return err
}

// down returns the row's table with a line for each release.
func (r *row) down() doc.Table {
	table := doc.Table{Columns: []doc.Column{{Title: "release"}}}
	for _, c := range r.columns {
		table.Add(c.release)
	}
	for _, l := range r.table() {
		switch {
		case l.group == phrase.Reports: // its lines have the numbers' own names
		case l.first:
			l.figure = l.group
		case l.group != phrase.Role(plan.Subject):
			l.figure = l.group + " " + l.figure
		}
		table.Columns = append(table.Columns, doc.Column{Title: l.figure, Numeric: true})
		for i, entry := range l.entries {
			table.Rows[i] = append(table.Rows[i], entry)
		}
	}
	return table
}
