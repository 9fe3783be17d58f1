// Package page is what the HTML pages share: the frame, the style sheet, and the
// templates for notes, heat maps and plots. A page is one file, with no script
// and nothing to fetch. Colour never carries a meaning alone.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

var (
	//go:embed parts.tmpl
	parts string
	//go:embed style.css
	style string
)

// A Frame is the top of a page.
type Frame struct {
	Headline string
	Byline   string
	Notes    []phrase.Note
}

func templates() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"notes": func(notes []phrase.Note) template.HTML { return doc.Doc{doc.Notes(notes)}.HTML(0) },
		"prose": doc.Prose,
		"sign":  doc.Sign,
		"minus": func(a, b int) int { return a - b },
	}).Parse(parts))
}

// Write writes a page. Body is a template for what follows the frame, and data
// must embed a Frame.
func Write[T any](w io.Writer, body string, data T) error {
	t, err := templates().Parse(`{{define "body"}}` + body + `{{end}}`)
	if err != nil {
		return err
	}
	var out strings.Builder
	if err := t.Execute(&out, data); err != nil {
		return err
	}
	// The template has escaped markup, but a page can be sent to a terminal too.
	_, err = io.WriteString(w, sanitize.Text(out.String()))
	return err
}

// Plots draws plots for a document that goes into a page.
func Plots(plots []chart.Plot) doc.Figure {
	if len(plots) == 0 {
		return ""
	}
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, "plots", plots); err != nil {
		panic(err) // the template and the type are both ours
	}
	return doc.Figure(out.String())
}

// A Heat is a heat map.
type Heat struct {
	Columns []Head
	Groups  []HeatGroup
	Caption string
}

// Blocks splits a heat map that is too wide for a page into even parts.
func (h Heat) Blocks() []Heat {
	const mostColumns = 8
	n := len(h.Columns)
	blocks := make([]Heat, (n+mostColumns-1)/mostColumns)
	for i := range blocks {
		from, to := i*n/len(blocks), (i+1)*n/len(blocks)
		blocks[i].Columns = h.Columns[from:to]
		for _, group := range h.Groups {
			part := HeatGroup{Title: group.Title}
			for _, row := range group.Rows {
				if slices.ContainsFunc(row.Cells[from:to], func(c HeatCell) bool { return c != HeatCell{} }) {
					part.Rows = append(part.Rows, HeatRow{row.Label, row.Cells[from:to]})
				}
			}
			if len(part.Rows) > 0 {
				blocks[i].Groups = append(blocks[i].Groups, part)
			}
		}
	}
	return blocks
}

// A Head is the head of a column.
type Head struct{ Name, Below string }

// A HeatGroup is rows under a title.
type HeatGroup struct {
	Title string
	Rows  []HeatRow
}

// A HeatRow has a cell for each column.
type HeatRow struct {
	Label string
	Cells []HeatCell
}

// A HeatCell is a time, and what to say of it.
type HeatCell struct {
	Time, Mark string
	Tone       phrase.Tone
	Shade      string
}

// Shade returns the class for a comparison with a row's first cell. Only a
// proven change is shaded.
func Shade(c verdict.Comparison) string {
	if !c.Change.Moved() {
		return ""
	}
	depth, by := "1", c.Factor()
	if by >= 3 {
		depth = "3"
	} else if by >= 1.25 {
		depth = "2"
	}
	return string(c.Change) + depth
}
