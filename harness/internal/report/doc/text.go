package doc

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Terminal is where text goes.
type Terminal struct {
	Colour bool
	Width  int // columns; 0 if it is not a terminal
}

// logWidth is where tables wrap in a file or a CI log.
const logWidth = 120

// heading is the tone of titles, on a terminal only.
const heading phrase.Tone = "heading"

// styles holds the SGR parameters of the tones that stand out: bold, red, green and yellow.
var styles = map[phrase.Tone]string{heading: "1", phrase.Slower: "1;31", phrase.Failed: "1;31",
	phrase.Faster: "32", phrase.Undecided: "33", phrase.Warning: "33"}

// Text lays the document out for a terminal or a log.
func (d Doc) Text(t Terminal) string {
	return d.join(func(w io.Writer, b Block) {
		switch b := b.(type) {
		case Section:
			fmt.Fprintf(w, "%s\n%s", t.paint(heading, b.Title), b.Body.Text(t))
		case Paragraph:
			t.paragraph(w, "", string(b))
		case Aside:
			t.paragraph(w, "", string(b))
		case List:
			for _, item := range b {
				t.paragraph(w, "", item)
			}
		case Notes:
			t.notes(w, b)
		case Code:
			indent(w, "  ", b.Text)
		case Table:
			t.table(w, b)
		}
	})
}

// paint makes a line of text harmless, and styles it if the terminal has colour.
func (t Terminal) paint(tone phrase.Tone, text string) string {
	text = sanitize.Line(text)
	if !t.Colour || styles[tone] == "" || text == "" {
		return text
	}
	return "\x1b[" + styles[tone] + "m" + text + "\x1b[0m"
}

// paragraph writes indented text. It wraps only on a terminal, so that a log can be searched.
func (t Terminal) paragraph(w io.Writer, indent, text string) {
	words := strings.Split(sanitize.Line(text), " ")
	line := indent + words[0]
	for _, word := range words[1:] {
		if t.Width > 0 && uniseg.StringWidth(line)+1+uniseg.StringWidth(word) > t.Width {
			fmt.Fprintln(w, line)
			line = indent + word
		} else {
			line += " " + word
		}
	}
	fmt.Fprintln(w, line)
}

func (t Terminal) notes(w io.Writer, notes Notes) {
	for _, n := range notes {
		fmt.Fprintln(w, t.paint(n.Tone, n.Text))
		for _, detail := range n.Details {
			t.paragraph(w, "  ", detail)
		}
		for _, q := range n.Quotes {
			fmt.Fprintf(w, "  %s:\n", sanitize.Line(q.Title))
			indent(w, "    | ", q.Text)
		}
	}
}

// table goes on in further blocks with the columns that do not fit, each with the labels again.
func (t Terminal) table(w io.Writer, table Table) {
	const gap = 3
	titles := seq.Map(table.Columns, func(c Column) Cell { return Cell{c.Title, heading} })
	rows := append([][]Cell{titles}, table.Rows...)
	widths := make([]int, len(titles))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.width())
		}
	}
	aligned := func(row []Cell, i int) string {
		text, padding := t.paint(row[i].Tone, row[i].Text), strings.Repeat(" ", widths[i]-row[i].width())
		if i > 0 && table.Columns[i].Numeric {
			return padding + text
		}
		return text + padding
	}
	limit := cmp.Or(t.Width, logWidth)
	for start, end := 1, 1; start < len(widths); start = end {
		for used := widths[0]; end < len(widths) && (end == start || used+gap+widths[end] <= limit); end++ {
			used += gap + widths[end]
		}
		if start > 1 {
			fmt.Fprintln(w)
		}
		for _, row := range rows {
			line := aligned(row, 0)
			for i := start; i < end; i++ {
				line += strings.Repeat(" ", gap) + aligned(row, i)
			}
			fmt.Fprintln(w, strings.TrimRight(line, " "))
		}
	}
}

func (c Cell) width() int { return uniseg.StringWidth(sanitize.Line(c.Text)) }

func indent(w io.Writer, prefix, text string) {
	for line := range strings.Lines(sanitize.Text(text)) {
		fmt.Fprintln(w, prefix+strings.TrimSuffix(line, "\n"))
	}
}
