package bisect

import (
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// maxUnplaced ends a search through a gradual change, where no midpoint can be placed.
	maxUnplaced = 3
	// maxBroken ends the search for a usable release among broken ones.
	maxBroken = 24
)

// largest follows the largest change in one direction, and returns its bracket
// or nothing. If quick verdicts lead it astray, it starts again on confirmed ones.
func (s *search) largest(whole Span, direction verdict.Change) []Bracket {
	for _, confirm := range []bool{false, true} {
		pair := s.narrow(whole, direction, confirm)
		if c := s.compare(pair, true); c.Change == direction {
			return s.descend(Bracket{pair, c, -1})
		}
		s.note(Unconfirmed, pair.To, pair)
		if s.compare(whole, true).Change != direction {
			break
		}
	}
	return nil
}

func (s *search) narrow(pair Span, direction verdict.Change, confirm bool) Span {
	var aside []int // midpoints that could not be placed between the present ends
	for len(aside) < maxUnplaced {
		mid := s.split(pair, aside)
		if mid < 0 {
			break
		}
		left, right := Span{pair.From, mid}, Span{mid, pair.To}
		before, after := s.compare(left, confirm), s.compare(right, confirm)
		if before.Change.Moved() && after.Change.Moved() {
			s.note(FitsNeither, mid, pair)
		}
		switch x, y := size(before, direction), size(after, direction); {
		case s.judge.Broken(mid):
			s.note(Broken, mid, pair)
		case x <= 0 && y <= 0:
			s.note(Unplaced, mid, pair)
			aside = append(aside, mid)
		case x >= y:
			pair, aside = left, nil
		default:
			pair, aside = right, nil
		}
	}
	return pair
}

// split returns a release within a span that can be measured, or -1.
func (s *search) split(pair Span, aside []int) int {
	for s.err == nil && !s.broken(pair) {
		mid := s.midpoint(pair, aside)
		if mid < 0 {
			break
		}
		next := []int{mid}
		for _, half := range []Span{{pair.From, mid}, {mid, pair.To}} {
			if !half.Neighbours() {
				next = append(next, half.middle())
			}
		}
		s.foresee(next...)
		if s.compare(Span{pair.From, mid}, false); !s.judge.Broken(mid) {
			return mid
		}
		s.note(Broken, mid, pair)
	}
	return -1
}

// midpoint returns the release to try next, or -1. Broken commits come singly or
// in long stretches. So it tries one's neighbours, then halves the way to the
// stretch's edges, and only then looks within it.
func (s *search) midpoint(pair Span, aside []int) int {
	useless := seq.Filter(s.Visited, func(i int) bool {
		return pair.From < i && i < pair.To && (s.judge.Broken(i) || slices.Contains(aside, i))
	})
	if mid := pair.middle(); len(useless) < 3 {
		for _, i := range []int{mid, mid + 1, mid - 1} {
			if pair.From < i && i < pair.To && !slices.Contains(useless, i) {
				return i
			}
		}
	}
	slices.Sort(useless)
	marks := slices.Concat([]int{pair.From}, useless, []int{pair.To})
	var gaps []Span
	for i := range len(marks) - 1 {
		gaps = append(gaps, Span{marks[i], marks[i+1]})
	}
	wider := func(a, b Span) int { return (a.To - a.From) - (b.To - b.From) }
	gap := slices.MaxFunc([]Span{gaps[0], gaps[len(gaps)-1]}, wider)
	if gap.Neighbours() && len(useless) < maxBroken {
		gap = slices.MaxFunc(gaps, wider)
	}
	if gap.Neighbours() {
		return -1
	}
	return gap.middle()
}

// descend looks for a bracket's change on the branches that it merges. Where
// they show less than half of it, the merge itself remains a bracket.
func (s *search) descend(outer Bracket) []Bracket {
	var lines []Span
	if s.Inside != nil && s.err == nil && outer.Neighbours() {
		lines, s.err = s.Inside(s.ctx, outer.Span)
	}
	var found []Bracket
	var best Span
	total, most, half := 0.0, 0.0, size(outer.Comparison, outer.Change)/2
	if x := outer.Processor; x != nil && x.Ratio != nil { // it may time the branches alone, and show a smaller step
		half = min(half, math.Abs(math.Log(*x.Ratio))/2)
	}
	for _, line := range lines {
		s.foresee(line.From, line.To, line.middle())
		x := size(s.compare(line, false), outer.Change)
		if total += x; x > most {
			best, most = line, x
		}
		if s.All {
			// What a branch undid never reached the main line.
			found = append(found, s.every(line, line.To-line.From)...)
		}
	}
	if !s.All && total > 0 && total >= half {
		found = s.largest(best, outer.Change)
	}
	for i := range found {
		found[i].Merge = outer.To
	}
	if total < half || len(found) == 0 {
		found = append(found, outer)
	}
	return found
}
