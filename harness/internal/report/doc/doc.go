// Package doc is a small model of a document, and the one place that lays it out:
// for a terminal, as Markdown and as HTML. Every text in it is plain. It may come
// from a user or a guest, and each output escapes it in its own way.
package doc

import (
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Doc is blocks, in reading order.
type Doc []Block

// A Block is one of the types below. An empty one leaves no trace.
type Block interface{ empty() bool }

// A Section is a heading and what belongs under it. Sections nest, and one with
// nothing to show is left out.
type Section struct {
	Title string
	Body  Doc
	// Folded makes a page show only the heading, until the reader opens it.
	Folded bool
}

// A Paragraph is running text.
type Paragraph string

// An Aside is a paragraph of lesser weight, such as the key to a table.
type Aside string

// A List is one sentence for each bullet.
type List []string

// Notes are findings, each with its tone and details.
type Notes []phrase.Note

// Code is text whose lines are kept as they are.
type Code struct{ Language, Text string }

// A Figure is HTML of our own making, such as an inline SVG. Only a page shows it,
// and nothing in it is escaped.
type Figure template.HTML

// A Table has as many cells in each row as it has columns. The first is the row's label.
type Table struct {
	Columns []Column
	Rows    [][]Cell
	// Preformatted makes Markdown set the table as a block of text, which also
	// reads well in a bug tracker that renders nothing.
	Preformatted bool
}

// A Column is the head of a table's column.
type Column struct {
	Title   string
	Numeric bool // align to the right
}

// A Cell is an entry of a table.
type Cell struct {
	Text string
	Tone phrase.Tone
}

// Add appends a row of cells that have no tone.
func (t *Table) Add(texts ...string) {
	t.Rows = append(t.Rows, seq.Map(texts, func(text string) Cell { return Cell{Text: text} }))
}

func (p Paragraph) empty() bool { return p == "" }
func (a Aside) empty() bool     { return a == "" }
func (l List) empty() bool      { return len(l) == 0 }
func (n Notes) empty() bool     { return len(n) == 0 }
func (c Code) empty() bool      { return c.Text == "" }
func (f Figure) empty() bool    { return f == "" }
func (t Table) empty() bool     { return len(t.Rows) == 0 }

func (s Section) empty() bool {
	return !slices.ContainsFunc(s.Body, func(b Block) bool { return !b.empty() })
}

// join writes each block, with an empty line between those that show something.
func (d Doc) join(write func(io.Writer, Block)) string {
	var parts []string
	for _, b := range d {
		var part strings.Builder
		if !b.empty() {
			write(&part, b)
		}
		if part.Len() > 0 {
			parts = append(parts, part.String())
		}
	}
	return strings.Join(parts, "\n")
}
