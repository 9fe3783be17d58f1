package report

import (
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const processorKey = "The processor's times were taken on this host in alternating pairs, " +
	"as CPU time unless the command waits or uses several CPUs."

// uncheckedNotes says once for each reason which verdicts rest on the count alone.
func uncheckedNotes(result verdict.Result) (notes []phrase.Note) {
	const cannotTell = "its times were too noisy, or too near the threshold"
	var reasons groups[string, string]
	pairs := map[string]bool{}
	for _, step := range slices.Concat(result.Steps, result.MetricSteps) {
		x, pair := step.Processor, step.Label()+" "+phrase.Bracket(step.From, step.To)
		switch pairs[pair] = true; {
		case x == nil || step.Advisory || step.Counted != nil || x.Why != nil && x.Why.Kind == verdict.NotAskedOff:
		case x.Why != nil:
			reasons.addOnce(x.Skipped, pair)
		case x.Change != step.Change && x.Doubt != "" && step.Metric == plan.Time:
			reasons.addOnce(cannotTell, pair)
		}
	}
	for reason, some := range reasons.all() {
		which := phrase.List(some)
		if len(some) == len(pairs) && len(some) > 1 {
			which = "any pair"
		}
		notes = append(notes, phrase.Note{
			Text: fmt.Sprintf("The real processor could not check %s: %s.", which, reason)})
	}
	return notes
}

// timed returns what the processor measured of the step in time that ends at a column, or nil.
func (c *column) timed() *verdict.CrossCheck {
	if step := c.steps[plan.Time]; step != nil && step.Processor != nil && step.Processor.Why == nil {
		return step.Processor
	}
	return nil
}

// processorEntry gives a release's time on the processor, from the step that ends at it or else starts there.
func (r *row) processorEntry(c *column) doc.Cell {
	if x := c.timed(); x != nil {
		return doc.Cell{Text: phrase.Seconds(x.After)}
	}
	for _, next := range r.columns {
		if x := next.timed(); x != nil && next.steps[plan.Time].From == c.release {
			return doc.Cell{Text: phrase.Seconds(x.Before)}
		}
	}
	return doc.Cell{}
}

// processorRatio gives the processor's ratio, as a verdict only if it is the pair's.
func (c *column) processorRatio() doc.Cell {
	x := c.timed()
	if x == nil {
		return doc.Cell{}
	}
	if step := c.steps[plan.Time]; step.Counted != nil || x.Change == step.Change {
		return verdictEntry(plan.Time, phrase.Lead(step.Comparison))
	}
	return ratioEntry(x.Comparison())
}

// ratioEntry gives a ratio without a verdict.
func ratioEntry(c verdict.Comparison) doc.Cell {
	if c.Ratio == nil {
		return doc.Cell{}
	}
	return doc.Cell{Text: phrase.Delta(*c.Ratio)}
}
