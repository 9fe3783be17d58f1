package explanation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

// Answers returns the opening sentences for each difference: speed-ups and steps
// in memory first, and the largest slowdown last.
func Answers(found []evidence.Explanation) []phrase.Note {
	weight := func(e evidence.Explanation) float64 {
		if e.Metric == plan.Memory {
			return 1
		}
		return e.Usage[1].Real / e.Usage[0].Real
	}
	lighter := func(a, b evidence.Explanation) int { return cmp.Compare(weight(a), weight(b)) }
	var notes []phrase.Note
	for _, e := range slices.SortedStableFunc(slices.Values(found), lighter) {
		if change := e.Comparison.Change; change.Moved() {
			notes = append(notes, phrase.Note{Tone: phrase.Tone(change), Text: writer{&e}.verdict(),
				Details: Cause(&e)})
		}
	}
	return notes
}

// Cause returns the sentences that follow the verdict: the culprit, where the difference lies, and what to do.
func Cause(found *evidence.Explanation) (sentences []string) {
	if found.Comparison.Change.Moved() {
		for _, s := range (writer{found}).sections() {
			sentences = append(sentences, s.findings...)
		}
	}
	return sentences
}

func (e writer) verdict() string {
	caveat := ""
	if e.Metric != plan.Memory {
		caveat = phrase.Counting(e.Clock)
	}
	if e.OtherWork {
		caveat += ", but the two may not have done the same work"
	}
	title := e.title()
	if e.Subject != "" {
		title += ` ("` + e.Subject + `")`
	}
	predicate := phrase.Predicate(e.metric(), e.Comparison)
	return fmt.Sprintf("%s %s, from %s to %s%s.", title, predicate, e.figure(0), e.figure(1), caveat)
}

func (e writer) metric() plan.Metric { return cmp.Or(e.Metric, plan.Time) }

// figure gives a side's time, or its memory if that is what stepped.
func (e writer) figure(side int) string {
	if e.Metric == plan.Memory {
		return phrase.Size(e.Usage[side].Memory())
	}
	return timeOf(e.Usage[side])
}
