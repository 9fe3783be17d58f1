// Package bisect narrows changes down to neighbours in a line of releases.
// It is pure: releases are numbers, and a Judge does the measuring.
//
// The search never assumes that a midpoint is like one of the ends. It keeps a
// pair that differs, and moves only to a narrower pair that does. Quick verdicts
// steer it, and nothing is reported that has not been confirmed.
package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Judge compares releases. A comparison is meaningless if either is then Broken.
type Judge interface {
	// Compare measures as much as it needs. With confirm, the verdict is fit to be reported.
	Compare(ctx context.Context, from, to int, confirm bool) (verdict.Comparison, error)
	// Broken reports whether a release has been tried and could not be measured.
	Broken(release int) bool
}

// A Span is the releases from one number to another, both included.
type Span struct{ From, To int }

func (s Span) middle() int { return (s.From + s.To) / 2 }

// Neighbours reports whether no release lies within the span.
func (s Span) Neighbours() bool { return s.To == s.From+1 }

// Options shape a search. Either function may be nil.
type Options struct {
	All bool // find every step, and not only the largest
	// Inside returns the lines of releases, under new numbers, that lie hidden
	// between two neighbours: the branches of a merge.
	Inside func(context.Context, Span) ([]Span, error)
	// Foresee is told which releases are likely to be compared next, the likeliest first.
	Foresee func(releases ...int)
}

// A Bracket is a span whose ends are confirmed to differ.
type Bracket struct {
	Span
	verdict.Comparison
	Merge int // the release whose branch the span lies on, or -1
}

// A Remark is something to say of one release.
type Remark int

// The remarks.
const (
	Broken      Remark = iota // it was stepped round
	FitsNeither               // it differs from both ends: there is more than one change
	Unplaced                  // it differs provably from neither end
	Unconfirmed               // the pair that ends with it did not differ again
	Unsettled                 // the pair that ends with it was shown neither to differ nor to agree
)

// A Note is a remark on a release, made while the span's were the ends.
type Note struct {
	Remark  Remark
	Release int
	Span
}

// A Result is how a search ended. Its span is that of the largest bracket, if there is one.
type Result struct {
	Outcome record.Outcome
	Span
	Brackets []Bracket // oldest first
	Visited  []int
	Notes    []Note
}

// A search keeps its first error, after which every pair is undecided and
// nothing has a midpoint, so that its steps need not check.
type search struct {
	Options
	Result
	ctx       context.Context
	judge     Judge
	confirmed map[Span]verdict.Comparison
	err       error
}

// Search looks for the largest change between releases first and last. It
// serves a fix as well as a slowdown.
func (o Options) Search(ctx context.Context, j Judge, first, last int) (Result, error) {
	whole := Span{first, last}
	s := &search{Options: o, Result: Result{Span: whole}, ctx: ctx, judge: j, confirmed: map[Span]verdict.Comparison{}}
	s.foresee(first, last, whole.middle())
	ends := s.compare(whole, false)
	if s.All && !s.broken(whole) {
		s.Brackets = s.every(whole, probeWidth(whole))
	}
	if len(s.Brackets) == 0 {
		if s.All || !ends.Change.Moved() {
			ends = s.compare(whole, true)
		}
		if ends.Change.Moved() {
			s.Brackets = s.largest(whole, ends.Change)
		}
	}
	s.foresee()
	if s.err != nil {
		return s.Result, s.err
	}
	s.Outcome = s.outcome(whole)
	if len(s.Brackets) > 0 {
		s.Span = slices.MaxFunc(s.Brackets, func(a, b Bracket) int {
			return cmp.Compare(size(a.Comparison, a.Change), size(b.Comparison, b.Change))
		}).Span
	}
	return s.Result, nil
}

func (s *search) outcome(whole Span) record.Outcome {
	settled := !slices.ContainsFunc(s.Notes, func(n Note) bool { return n.Remark == Unsettled })
	switch {
	case len(s.Brackets) == 0 && s.broken(whole):
		return record.EndFailed
	case len(s.Brackets) == 0 && settled && s.confirmed[whole].Change == verdict.Same:
		return record.SameEnds
	case len(s.Brackets) == 0:
		return record.Undecided
	case settled && !slices.ContainsFunc(s.Brackets, func(b Bracket) bool { return !b.Neighbours() }):
		return record.Narrowed
	}
	return record.Range
}

// compare confirms a pair only once: asking until the answer suits would prove nothing.
func (s *search) compare(pair Span, confirm bool) verdict.Comparison {
	if c, ok := s.confirmed[pair]; ok {
		return c
	}
	for _, release := range []int{pair.From, pair.To} {
		if s.err == nil && !slices.Contains(s.Visited, release) {
			s.Visited = append(s.Visited, release)
		}
	}
	var c verdict.Comparison
	if s.err == nil && (!confirm || !s.broken(pair)) {
		c, s.err = s.judge.Compare(s.ctx, pair.From, pair.To, confirm)
	}
	if s.err != nil || s.broken(pair) {
		return verdict.Comparison{Change: verdict.Undecided}
	}
	if confirm {
		s.confirmed[pair] = c
	}
	return c
}

func (s *search) broken(pair Span) bool { return s.judge.Broken(pair.From) || s.judge.Broken(pair.To) }

func (s *search) foresee(releases ...int) {
	if s.Foresee != nil {
		s.Foresee(releases...)
	}
}

func (s *search) note(r Remark, release int, ends Span) {
	if s.err == nil &&
		!slices.ContainsFunc(s.Notes, func(n Note) bool { return n.Remark == r && n.Release == release }) {
		s.Notes = append(s.Notes, Note{r, release, ends})
	}
}

// size is how far a pair moves in a direction. It is negative if it moves the other way.
func size(c verdict.Comparison, direction verdict.Change) float64 {
	switch {
	case !c.Change.Moved():
		return 0
	case c.Change == direction:
		return math.Log(min(c.Factor(), math.MaxFloat32)) // finite, so that sizes add up
	}
	return -size(c, c.Change)
}
