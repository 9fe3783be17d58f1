package explanation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Answers returns the opening sentences for each difference: speed-ups and steps
// in other metrics first, and the largest slowdown last.
func Answers(found []evidence.Explanation) []phrase.Note {
	weight := func(e evidence.Explanation) float64 {
		if e.Stepped() != plan.Time {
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
	caveat := phrase.Basis(e.Comparison)
	if e.Metric == "" { // an early release stored no basis
		caveat = phrase.Counting(e.Clock)
	}
	if e.OtherWork {
		caveat += ", but the two may not have done the same work"
	}
	title := e.title()
	if e.Subject != "" {
		title += ` ("` + e.Subject + `")`
	}
	predicate := phrase.Predicate(e.Stepped(), e.Comparison)
	return fmt.Sprintf("%s %s, from %s to %s%s.", title, predicate, e.figure(0), e.figure(1), caveat)
}

// figure gives a side's median of the metric that stepped.
func (e writer) figure(side int) string {
	if e.Stepped() == plan.Time {
		return timeOf(e.Usage[side])
	}
	return e.amount(e.Figures()[side])
}

// amount words a value of that metric, as a report would that of a cell.
func (e writer) amount(value float64) string {
	return phrase.Figure(e.Stepped(), verdict.Cell{Status: verdict.OK, Median: &value, MaxRSS: new(int64(value)),
		Readings: map[plan.Metric]record.Reading{e.Stepped(): {Value: value, Unit: e.Unit}}})
}
