package phrase

import "github.com/slowsince/slowsince/harness/internal/verdict"

// A Tone is the kind of news that a text brings. It picks a colour, and is a
// class in the pages' style sheet.
type Tone string

// The tones. Each verdict is one.
const (
	Neutral   Tone = ""
	Failed    Tone = "failed"
	Warning   Tone = "warning"
	Slower         = Tone(verdict.Slower)
	Faster         = Tone(verdict.Faster)
	Same           = Tone(verdict.Same)
	Undecided      = Tone(verdict.Undecided)
)

// A Note is one thing that a report has to say.
type Note struct {
	Tone    Tone
	Text    string   // a sentence, never broken across lines
	Details []string // more sentences
	Quotes  []Quote
}

// A Quote is output from a guest.
type Quote struct{ Title, Text string }

// Warn returns a note that qualifies the findings.
func Warn(text string) Note { return Note{Tone: Warning, Text: text} }
