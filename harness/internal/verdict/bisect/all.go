package bisect

import "github.com/slowsince/slowsince/harness/internal/verdict"

// A change that was undone shows only if a release in between is visited. So a
// search for every step visits all of a short line, and spreads probes over a long one.
const (
	shortLine = 32
	probes    = 16
)

// probeWidth returns the widest span that is left alone if its ends are the same.
func probeWidth(whole Span) int {
	if n := whole.To - whole.From; n > shortLine {
		return (n + probes - 1) / probes
	}
	return 1
}

// every returns the brackets of all the steps within a span.
func (s *search) every(pair Span, width int) []Bracket {
	c := s.compare(pair, false)
	narrow := pair.To-pair.From <= width
	if narrow && c.Change == verdict.Undecided {
		c = s.compare(pair, true)
	}
	if !narrow || c.Change.Moved() {
		if mid := s.split(pair, nil); mid >= 0 {
			if found := append(s.every(Span{pair.From, mid}, width),
				s.every(Span{mid, pair.To}, width)...); len(found) > 0 || !c.Change.Moved() {
				return found
			}
		}
	}
	if c.Change == verdict.Same {
		return nil
	}
	// These are neighbours, or all between them is broken, or the change is gradual.
	switch c = s.compare(pair, true); c.Change {
	case verdict.Same:
		return nil
	case verdict.Undecided:
		s.note(Unsettled, pair.To, pair)
		return nil
	}
	return s.descend(Bracket{pair, c, -1})
}
