package explanation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	var notes []phrase.Note
	for _, e := range slices.SortedStableFunc(slices.Values(found), func(a, b evidence.Explanation) int { return cmp.Compare(weight(a), weight(b)) }) {
		if !e.Comparison.Change.Moved() {
			continue
		}
		sentences := writer{&e}.answer()
		notes = append(notes, phrase.Note{Tone: phrase.Tone(e.Comparison.Change), Text: sentences[0], Details: sentences[1:]})
	}
	return notes
}

// answer is at most three sentences for a bug report: since when, the culprit,
// where the difference lies, and what cures it.
func (e writer) answer() []string {
	if !e.Comparison.Change.Moved() {
		return []string{e.since()}
	}
	culprit, cure := e.culpritSentence(), e.cureSentence()
	where := e.whereSentence()
	if culprit != "" && where != "" && cure != "" {
		culprit, where = strings.TrimSuffix(culprit, ".")+"; "+strings.ToLower(where[:1])+where[1:], ""
	}
	return slices.DeleteFunc([]string{e.since(), culprit, where, cure}, func(s string) bool { return s == "" })
}

func (e writer) since() string {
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
	return fmt.Sprintf("%s %s, from %s to %s%s.", title, phrase.Predicate(e.metric(), e.Comparison), e.figure(0), e.figure(1), caveat)
}

// whereSentence is the finest thing known of where the difference lies. It starts with a word of our own.
func (e writer) whereSentence() string {
	if e.Metric == plan.Memory {
		return e.memorySentence()
	}
	sentence := e.functionSentence()
	if split := e.Split(); sentence == "" && (split.Waiting >= most || split.Resolved()) {
		sentence = strings.Join(e.timeSection().conclusions, " ")
	}
	if calls := e.callsClause(); calls != "" && sentence != "" {
		return strings.TrimSuffix(sentence, ".") + "; " + calls + "."
	}
	return sentence
}

func (e writer) metric() plan.Metric { return cmp.Or(e.Metric, plan.Time) }

// figure gives a side's time, or its memory if that is what stepped.
func (e writer) figure(side int) string {
	if e.Metric == plan.Memory {
		return phrase.Size(e.Usage[side].Memory())
	}
	return timeOf(e.Usage[side])
}
