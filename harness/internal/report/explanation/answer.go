package explanation

import (
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Answer returns the verdict with its cause, or nothing for a pair that does not differ.
func Answer(found *evidence.Explanation) []phrase.Note {
	change := found.Comparison.Change
	if !change.Moved() {
		return nil
	}
	return []phrase.Note{{Tone: phrase.Tone(change), Text: writer{found}.verdict(), Details: Cause(found)}}
}

// Cause returns the sentences that follow the verdict: the culprit, where the difference lies, and what to do.
func Cause(found *evidence.Explanation) (sentences []string) {
	if found.Comparison.Change.Moved() {
		if found.OnProcessor() {
			sentences = append(sentences, writer{found}.processorSentence())
		}
		for _, s := range (writer{found}).sections() {
			sentences = append(sentences, s.findings...)
		}
	}
	return sentences
}

func (e writer) verdict() string {
	c, title := e.Comparison, e.title()
	if e.Metric == "" && e.Clock.Repeatable() { // an early release stored no basis
		c.DecidedBy = verdict.Instructions
	}
	if e.Subject != "" {
		title += ` ("` + e.Subject + `")`
	}
	before, after := e.figure(0), e.figure(1)
	if e.OnProcessor() {
		before, after = e.amount(e.Medians[0]), e.amount(e.Medians[1])
	}
	sentence := title + " " + phrase.FindingWith(e.Stepped(), c, before, after)
	if e.OtherWork {
		sentence += ", but the two may not have done the same work"
	}
	return sentence + "."
}

// processorSentence says what kind of cause is left when the count does not show a step.
func (e writer) processorSentence() string {
	verb, running, waiting := "grow", "take longer to run", "more"
	if e.Comparison.Change == verdict.Faster {
		verb, running, waiting = "shrink", "run faster", "less"
	}
	if e.Comparison.Counted.Change == verdict.Undecided {
		verb = "clearly " + verb
	}
	start := "The instructions did not " + verb + " in number, but they " + running
	if e.inCPUTime() {
		return fmt.Sprintf("%s, from %s to %s of CPU time.", start, e.figure(0), e.figure(1))
	}
	return fmt.Sprintf("%s or the command waits %s, from %s to %s.", start, waiting, e.figure(0), e.figure(1))
}

// figure gives a side's median of the metric that stepped.
func (e writer) figure(side int) string {
	if e.Stepped() == plan.Time && e.Usage[side].TimedOut {
		return timeOf(e.Usage[side])
	}
	return e.amount(e.Figures()[side])
}

// amount words a value of that metric, as a report would that of a cell.
func (e writer) amount(value float64) string {
	return phrase.Figure(e.Stepped(), verdict.Cell{Status: verdict.OK, Median: &value, MaxRSS: new(int64(value)),
		Readings: map[plan.Metric]record.Reading{e.Stepped(): {Value: value, Unit: e.Unit}}})
}
