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

// longestSilence is how long a stage may go without a line in a log.
const longestSilence = 30 * time.Second

type row struct {
	release, stage string
	since, said    time.Time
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
	count   count
}

// New returns a Board on w, a terminal of that many columns, or 0 if it is none.
func New(w io.Writer, width int) *Board {
	b := &Board{w: w, width: width, started: time.Now()}
	go func() {
		for b.tick() {
			time.Sleep(500 * time.Millisecond)
		}
	}()
	return b
}

func (b *Board) tick() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.rows {
		if r := &b.rows[i]; b.width == 0 && !b.closed && time.Since(r.said) > longestSilence {
			r.said = time.Now()
			b.log(fmt.Sprintf("%s: %s (for %.0f s so far)", r.release, r.stage, time.Since(r.since).Seconds()))
		}
	}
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
		b.rows[i] = row{release, stage, time.Now(), time.Now()}
		if b.width == 0 {
			b.log(release + ": " + stage)
		}
	}
	b.draw("")
}

func (b *Board) log(line string) {
	fmt.Fprintf(b.w, "[%6.1fs] %s\n", time.Since(b.started).Seconds(), line)
}

// Count says how many of the present batch of guests are done. A batch starts at 0.
func (b *Board) Count(done, total int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if done == 0 {
		b.count = count{batch: b.count.batch + 1, started: now, said: now}
	}
	b.count.done, b.count.total, b.count.last = max(done, b.count.done), total, now
	if b.width == 0 && done > 0 && done < total && now.Sub(b.count.said) > 5*time.Second {
		b.count.said = now
		b.log(b.count.text(now))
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
		if b.count.done < b.count.total {
			fmt.Fprintf(&out, "\x1b[?7l%s\x1b[?7h\n", b.count.text(time.Now()))
			b.drawn++
		}
	}
	if out.Len() > 0 {
		_, _ = io.WriteString(b.w, out.String())
	}
}

// A count is how far a batch of guests has come. The first batch measures every
// cell, and later ones take more samples where a verdict needs them.
type count struct {
	batch, done, total  int
	started, last, said time.Time // last is when one was last done
}

func (c count) text(now time.Time) string {
	text := fmt.Sprintf("%d of %d cells measured", c.done, c.total)
	if c.batch > 1 {
		text = fmt.Sprintf("%d of %d further guests measured", c.done, c.total)
	}
	if c.done == 0 {
		return text
	}
	left := c.last.Sub(c.started)*time.Duration(c.total)/time.Duration(c.done) - now.Sub(c.started)
	if left < 90*time.Second {
		return fmt.Sprintf("%s, about %.0f s left", text, max(left.Round(5*time.Second).Seconds(), 5))
	}
	return fmt.Sprintf("%s, about %.0f min left", text, left.Minutes())
}
