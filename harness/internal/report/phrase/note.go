package phrase

import (
	"fmt"
	"io"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/report/grid"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Tone is the kind of news that a text brings. It picks a colour, and is a
// class in the pages' style sheet.
type Tone string

// The tones, besides that of each verdict.
const (
	Neutral Tone = ""
	Failed  Tone = "failed"
	Warning Tone = "warning"
)

// Style returns how a terminal shows the tone.
func (t Tone) Style() grid.Style {
	switch t {
	case Tone(verdict.Slower), Failed:
		return grid.Red
	case Tone(verdict.Faster):
		return grid.Green
	case Tone(verdict.Undecided), Warning:
		return grid.Yellow
	}
	return grid.Normal
}

// A Note is one thing that a report has to say.
type Note struct {
	Tone    Tone
	Text    string   // a sentence, never broken across lines
	Details []string // more sentences
	Quotes  []Quote
}

// A Quote is output from a guest.
type Quote struct{ Title, Text string }

// Write prints a note for a terminal.
func (n Note) Write(w io.Writer, t grid.Terminal) {
	fmt.Fprintln(w, t.Paint(n.Tone.Style(), sanitize.Line(n.Text)))
	for _, detail := range n.Details {
		t.Paragraph(w, "  ", detail)
	}
	for _, q := range n.Quotes {
		fmt.Fprintf(w, "  %s:\n", sanitize.Line(q.Title))
		for line := range strings.Lines(sanitize.Text(q.Text)) {
			fmt.Fprintln(w, "    |", strings.TrimSuffix(line, "\n"))
		}
	}
}
