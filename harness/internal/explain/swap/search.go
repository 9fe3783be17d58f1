package swap

import (
	"errors"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// firstGuesses is how many parts are tried alone before all are tried together.
// The profile ranks them, and a culprit that it can see at all is seldom lower.
const firstGuesses = 3

var errNoTrials = errors.New("no trials are left")

// A searcher looks for the fewest parts that reproduce a step.
type searcher struct {
	measure func([]*part) (evidence.Trial, error)
	limit   int // of trials
	trials  []evidence.Trial
	known   map[string]int // the index of each set's trial
	ran     map[*part]bool
}

// search takes the parts in the order of suspicion, and measures mixtures up to a limit.
func search(parts []*part, limit int, measure func([]*part) (evidence.Trial, error)) (*evidence.Swap, error) {
	s := &searcher{measure: measure, limit: limit,
		trials: []evidence.Trial{}, known: map[string]int{}, ran: map[*part]bool{}}
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.follower })
	roots, err := s.find(parts)
	if roots != nil {
		err = s.reduce(roots)
	}
	if err != nil && !errors.Is(err, errNoTrials) {
		return nil, err
	}
	result := &evidence.Swap{Trials: s.trials, Cut: err != nil}
	for _, p := range parts {
		if !s.ran[p] {
			result.Untried = append(result.Untried, p.Part)
		}
	}
	return result, nil
}

// find returns any parts that reproduce the step, or nil.
func (s *searcher) find(parts []*part) ([]*part, error) {
	var contributing []*part
	var sum evidence.Trial // what those would give together, if their shares add up
	runnable := slices.Clone(parts)
	for i, p := range parts {
		t, err := s.try([]*part{p})
		switch {
		case err != nil:
			return nil, err
		case t.Reproduces():
			return []*part{p}, nil
		case t.Contributes():
			contributing = append(contributing, p)
			if sum.Share += t.Share; sum.Reproduces() {
				if t, err = s.try(contributing); err != nil {
					return nil, err
				} else if t.Reproduces() {
					return contributing, nil
				}
			}
		case t.Skipped != "":
			runnable = slices.DeleteFunc(runnable, func(q *part) bool { return q == p })
		}
		if i+1 != firstGuesses && i+1 != len(parts) {
			continue
		}
		// A part that does not run alone may do so with the others, and one that
		// never runs must not hide the rest.
		for _, roots := range [][]*part{contributing, parts, runnable} {
			if t, err = s.try(roots); err != nil {
				return nil, err
			} else if t.Reproduces() {
				return roots, nil
			} else if len(roots) == len(parts) && t.Skipped == "" {
				return nil, nil // the step lies in none of them
			}
		}
	}
	return nil, nil
}

// reduce drops parts, the least suspect first, for as long as the step stays.
func (s *searcher) reduce(roots []*part) error {
	for size := (len(roots) + 1) / 2; ; size = (size + 1) / 2 {
		for end := len(roots); end > 0; end -= size {
			rest := slices.Delete(slices.Clone(roots), max(end-size, 0), end)
			if t, err := s.try(rest); err != nil {
				return err
			} else if t.Reproduces() {
				roots = rest
			}
		}
		if size == 1 {
			break
		}
	}
	// The step may have come along with something that a root needs.
	for _, root := range roots {
		needsRoot := func(p *part) bool { return slices.Contains(closure([]*part{p}), root) }
		rest := slices.DeleteFunc(closure(roots), needsRoot)
		if t, err := s.try(rest); err != nil {
			return err
		} else if t.Reproduces() {
			return s.reduce(leadersFirst(rest))
		}
	}
	return nil
}

// leadersFirst keeps a follower from being named in place of a part that it cannot be told from.
func leadersFirst(parts []*part) []*part {
	return slices.Concat(slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.follower }),
		slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.follower }))
}

// try measures the roots with what they need, unless that has been done.
func (s *searcher) try(roots []*part) (evidence.Trial, error) {
	if len(roots) == 0 {
		return evidence.Trial{}, nil // the base itself
	}
	set := closure(roots)
	var names []string
	var parts []evidence.Part
	for i, p := range set {
		names, parts = append(names, p.String()), append(parts, p.Part)
		parts[i].Needed = i >= len(roots)
	}
	slices.Sort(names)
	key := fmt.Sprintf("%q", names)
	if i, ok := s.known[key]; ok {
		if t := &s.trials[i]; len(roots) < len(t.Leads()) {
			t.Parts = parts // fewer roots bring the same mixture about
		}
		return s.trials[i], nil
	}
	if len(s.trials) >= s.limit {
		return evidence.Trial{}, errNoTrials
	}
	t, err := s.measure(set)
	if err != nil {
		return t, err
	}
	for _, p := range set {
		s.ran[p] = s.ran[p] || t.Skipped == ""
	}
	t.Parts, s.known[key] = parts, len(s.trials)
	s.trials = append(s.trials, t)
	return t, nil
}
