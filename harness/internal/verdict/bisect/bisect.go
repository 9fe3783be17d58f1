// Package bisect narrows a change down to two neighbours in a line of releases.
// It is pure: releases are numbers, and a Judge does the measuring.
//
// The search never assumes that a midpoint is like one of the ends. It keeps a
// pair that is proven to differ, and moves only to a narrower pair that is.
package bisect

import (
	"context"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Judge compares releases. A comparison is meaningless if either is then Broken.
type Judge interface {
	// Compare measures as much as it needs. If afresh, it counts no earlier sample.
	Compare(ctx context.Context, from, to int, afresh bool) (verdict.Comparison, error)
	// Broken reports whether a release has been tried and could not be measured.
	Broken(release int) bool
}

// A Remark is something to say of one release.
type Remark int

// The remarks.
const (
	Broken      Remark = iota // it was stepped round
	FitsNeither               // it differs from both ends: there is more than one change
	Unplaced                  // it differs provably from neither end
	Unconfirmed               // the final pair, which ends with it, did not differ again
)

// A Note is a remark on a release, made while From and To were the ends.
type Note struct {
	Remark            Remark
	Release, From, To int
}

// A Result is how a search ended. From and To are the narrowest pair proven to
// differ, if the outcome is Narrowed or Range.
type Result struct {
	Outcome  record.Outcome
	From, To int
	Visited  []int
	Notes    []Note
}

// maxUnplaced ends a search through a gradual change, where no midpoint can be placed.
const maxUnplaced = 3

type search struct {
	Result
	judge     Judge
	direction verdict.Change
	aside     []int // midpoints that could not be placed between the present ends
	wider     [2]int
}

// Search looks between releases first and last. It serves a fix as well as a slowdown.
func Search(ctx context.Context, j Judge, first, last int) (Result, error) {
	s := &search{judge: j, Result: Result{From: first, To: last, Visited: []int{first, last}}}
	ends, err := j.Compare(ctx, first, last, false)
	switch {
	case err != nil:
		return s.Result, err
	case j.Broken(first) || j.Broken(last):
		s.Outcome = record.EndFailed
	case ends.Change == verdict.Same:
		s.Outcome = record.SameEnds
	case ends.Change == verdict.Undecided:
		s.Outcome = record.Undecided
	default:
		s.direction, s.wider = ends.Change, [2]int{first, last}
		err = s.narrow(ctx)
	}
	return s.Result, err
}

func (s *search) narrow(ctx context.Context) error {
	for mid := s.midpoint(); mid >= 0 && len(s.aside) < maxUnplaced; mid = s.midpoint() {
		if err := s.visit(ctx, mid); err != nil {
			return err
		}
	}
	// Of many pairs one may differ by luck, so the last is measured anew.
	again, err := s.judge.Compare(ctx, s.From, s.To, true)
	switch {
	case err != nil:
		return err
	case s.judge.Broken(s.From) || s.judge.Broken(s.To) || again.Change != s.direction:
		s.note(Unconfirmed, s.To)
		if s.Outcome = record.Range; s.wider == [2]int{s.From, s.To} {
			s.Outcome = record.Undecided
		}
		s.From, s.To = s.wider[0], s.wider[1]
	case s.To == s.From+1:
		s.Outcome = record.Narrowed
	default:
		s.Outcome = record.Range
	}
	return nil
}

// midpoint returns the usable release nearest the middle, or -1.
func (s *search) midpoint() int {
	best := -1
	offCentre := func(i int) int { return max(2*i-s.From-s.To, s.From+s.To-2*i) }
	for i := s.From + 1; i < s.To; i++ {
		if !s.judge.Broken(i) && !slices.Contains(s.aside, i) && (best < 0 || offCentre(i) < offCentre(best)) {
			best = i
		}
	}
	return best
}

func (s *search) visit(ctx context.Context, mid int) error {
	if !slices.Contains(s.Visited, mid) {
		s.Visited = append(s.Visited, mid)
	}
	before, err := s.judge.Compare(ctx, s.From, mid, false)
	if err != nil {
		return err
	}
	var after verdict.Comparison
	if !s.judge.Broken(mid) {
		if after, err = s.judge.Compare(ctx, mid, s.To, false); err != nil {
			return err
		}
	}
	if s.judge.Broken(mid) {
		s.note(Broken, mid)
		return nil
	}
	if before.Change.Moved() && after.Change.Moved() {
		s.note(FitsNeither, mid)
	}
	switch x, y := s.size(before), s.size(after); {
	case x == 0 && y == 0:
		s.note(Unplaced, mid)
		s.aside = append(s.aside, mid)
	case x >= y:
		s.To, s.aside = mid, nil
	default:
		s.From, s.aside = mid, nil
	}
	return nil
}

// size is how far a pair is proven to move in the direction searched, or 0.
func (s *search) size(c verdict.Comparison) float64 {
	if c.Change != s.direction {
		return 0
	}
	return math.Abs(math.Log(*c.Ratio))
}

func (s *search) note(r Remark, release int) {
	s.Notes = append(s.Notes, Note{r, release, s.From, s.To})
}
