// Package progress shows what is being done for each release: live lines on a
// terminal, and a line for each new stage anywhere else.
package progress

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

// maxRows keeps the live lines on the screen, where they can be drawn over.
const maxRows = 10

type row struct {
	release, stage string
	since          time.Time
}

// A Board is safe for concurrent use.
type Board struct {
	mu      sync.Mutex
	w       io.Writer
	width   int // 0 for plain lines
	started time.Time
	rows    []row
	drawn   int
	closed  bool
}

// New returns a Board on w, a terminal of that many columns, or 0 if it is none.
func New(w io.Writer, width int) *Board {
	b := &Board{w: w, width: width, started: time.Now()}
	if width > 0 {
		go func() {
			for b.tick() {
				time.Sleep(500 * time.Millisecond)
			}
		}()
	}
	return b
}

func (b *Board) tick() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw("")
	return !b.closed
}

// counter is the part of a stage that counts: "12/30", "45%".
var counter = regexp.MustCompile(` [\d.]+(/[\d.]+|%).*$`)

// Set says what is being done for a release; "" says nothing is.
func (b *Board) Set(release, stage string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	release, stage = sanitize.Line(release), sanitize.Line(stage)
	i := slices.IndexFunc(b.rows, func(r row) bool { return r.release == release })
	switch {
	case stage == "" && i >= 0:
		b.rows = slices.Delete(b.rows, i, i+1)
	case stage == "":
	case i >= 0 && counter.ReplaceAllString(stage, "") == counter.ReplaceAllString(b.rows[i].stage, ""):
		b.rows[i].stage = stage
	default:
		if i < 0 {
			i, b.rows = len(b.rows), append(b.rows, row{})
		}
		b.rows[i] = row{release, stage, time.Now()}
		if b.width == 0 {
			fmt.Fprintf(b.w, "[%6.1fs] %s: %s\n", time.Since(b.started).Seconds(), release, stage)
		}
	}
	b.draw("")
}

// Say prints a line that stays.
func (b *Board) Say(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw(sanitize.Text(message) + "\n")
}

// Close takes the live lines away.
func (b *Board) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.draw("")
}

// draw replaces the live lines, putting lasting text above them.
func (b *Board) draw(lasting string) {
	var out strings.Builder
	if b.drawn > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", b.drawn)
	}
	out.WriteString(lasting)
	b.drawn = 0
	if b.width > 0 && !b.closed {
		// Line wrap is off meanwhile, so that each row takes one line however wide.
		for _, r := range b.rows[:min(len(b.rows), maxRows)] {
			fmt.Fprintf(&out, "\x1b[?7l%-12s %4.0fs  %s\x1b[?7h\n", r.release, time.Since(r.since).Seconds(), r.stage)
			b.drawn++
		}
	}
	if out.Len() > 0 {
		_, _ = io.WriteString(b.w, out.String())
	}
}
