package explanation

import (
	"cmp"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// Answers returns the opening sentences of each explanation, the largest slowdown last.
func Answers(found []evidence.Explanation) []phrase.Note {
	found = slices.SortedStableFunc(slices.Values(found), func(a, b evidence.Explanation) int {
		return cmp.Compare(a.Usage[1].Real/a.Usage[0].Real, b.Usage[1].Real/b.Usage[0].Real)
	})
	var notes []phrase.Note
	for _, e := range found {
		notes = append(notes, phrase.Note{Tone: phrase.Tone(e.Comparison.Change), Text: writer{&e}.verdict()[0]})
	}
	return notes
}
