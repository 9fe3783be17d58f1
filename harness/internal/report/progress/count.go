package progress

import (
	"fmt"
	"time"
)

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
