// Package grid lays text out for a terminal: tables that wrap, and paragraphs.
// Whatever it is given is shown as text and cannot act on the terminal.
package grid

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// A Terminal is where text goes.
type Terminal struct {
	Colour bool
	Width  int // columns; 0 if it is not a terminal
}

// logWidth is where tables wrap in a file or a CI log.
const logWidth = 120

// A Style is a set of SGR parameters.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Paint styles text that is already plain, if the terminal has colour.
func (t Terminal) Paint(style Style, text string) string {
	if !t.Colour || style == Normal || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Paragraph writes indented text. It wraps only on a terminal, so that a log can be searched.
func (t Terminal) Paragraph(w io.Writer, indent, text string) {
	line := ""
	for i, word := range strings.Split(sanitize.Line(text), " ") {
		switch {
		case i == 0:
			line = indent + word
		case t.Width > 0 && uniseg.StringWidth(line)+1+uniseg.StringWidth(word) > t.Width:
			fmt.Fprintln(w, line)
			line = indent + word
		default:
			line += " " + word
		}
	}
	fmt.Fprintln(w, line)
}

// A Cell is an entry of a table.
type Cell struct {
	Text  string
	Style Style
	Left  bool // align to the left; a label always is
}

// Table writes rows of equal length. The first cell of each is its label. What
// does not fit goes on in further blocks, each with the labels again.
func (t Terminal) Table(w io.Writer, rows [][]Cell) {
	const gap = 3
	limit := t.Width
	if limit == 0 {
		limit = logWidth
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(sanitize.Line(cell.Text)))
		}
	}
	for start, end := 1, 1; start < len(widths); start = end {
		for used := widths[0]; end < len(widths) && (end == start || used+gap+widths[end] <= limit); end++ {
			used += gap + widths[end]
		}
		if start > 1 {
			fmt.Fprintln(w)
		}
		for _, row := range rows {
			label := sanitize.Line(row[0].Text)
			line := t.Paint(row[0].Style, label) + strings.Repeat(" ", widths[0]-uniseg.StringWidth(label))
			for i := start; i < end; i++ {
				text := sanitize.Line(row[i].Text)
				before, after := strings.Repeat(" ", widths[i]-uniseg.StringWidth(text)), ""
				if row[i].Left {
					before, after = after, before
				}
				line += strings.Repeat(" ", gap) + before + t.Paint(row[i].Style, text) + after
			}
			fmt.Fprintln(w, strings.TrimRight(line, " "))
		}
	}
}
