package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Ruling is what the gate makes of one step or drift.
type Ruling struct {
	Status  Status
	Reason  string // a sentence; "" if there is nothing to rule on
	Entries []int  // the known entries that cover it
}

// OnStep rules on a step. An entry covers its own pair, and a step bridged across it.
func OnStep(p *plan.Plan, known []plan.Known, step verdict.Step) Ruling {
	return rule(p, known, step, func(k plan.Known) bool {
		from, to := p.ReleaseIndex(k.From), p.ReleaseIndex(k.To)
		return p.ReleaseIndex(step.From) <= from && from < to && to <= p.ReleaseIndex(step.To)
	})
}

// OnDrift rules on a drift, which only an entry with the same ends covers.
func OnDrift(p *plan.Plan, known []plan.Known, drift verdict.Step) Ruling {
	return rule(p, known, drift, func(k plan.Known) bool { return k.From == drift.From && k.To == drift.To })
}

func rule(p *plan.Plan, known []plan.Known, step verdict.Step, covers func(plan.Known) bool) Ruling {
	switch step.Change {
	case verdict.Same, verdict.Faster:
		return Ruling{}
	case verdict.Undecided:
		return Ruling{Status: Undecided, Reason: phrase.Sentence(phrase.Advice(step.Doubt))}
	}
	var entries []int
	var covering []plan.Known
	for i, k := range known {
		if matches(k, step.Series) && covers(k) {
			entries, covering = append(entries, i), append(covering, k)
		}
	}
	if len(entries) == 0 {
		return Ruling{Status: Slowdown, Reason: "It is not listed as known."}
	}
	limit, least := allowance(p, covering), *step.Ratio
	if step.Interval != nil {
		least = step.Interval[0]
	}
	switch stated := fmt.Sprintf("its max_ratio of %.4g", limit); {
	case math.IsInf(limit, 1):
		return Ruling{Pass, "It is known.", entries}
	case least > limit:
		return Ruling{Slowdown, "It is known, but has outgrown " + stated + ".", entries}
	case step.AtLeast:
		return Ruling{Undecided, "It is known, but the time limit hides whether it has outgrown " + stated + "; raise timeout.", entries}
	case *step.Ratio > limit:
		return Ruling{Undecided, "It is known, but may have outgrown " + stated + ", which lies within the interval.", entries}
	default:
		return Ruling{Pass, "It is known, and within " + stated + ".", entries}
	}
}

func matches(k plan.Known, s plan.Series) bool {
	return k.Workload == s.Workload && (k.Variant == nil || *k.Variant == s.Variant) && s.Params.Includes(k.Params)
}

// allowance returns the largest ratio that entries allow. Those that follow one
// another multiply, since a bridged step holds them all; of those that overlap,
// the most generous counts.
func allowance(p *plan.Plan, entries []plan.Known) float64 {
	upTo := slices.Repeat([]float64{1}, len(p.Releases))
	for i := 1; i < len(upTo); i++ {
		upTo[i] = upTo[i-1]
		for _, k := range entries {
			if k.MaxRatio == 0 {
				return math.Inf(1)
			}
			if k.To == p.Releases[i].Name {
				upTo[i] = max(upTo[i], upTo[p.ReleaseIndex(k.From)]*k.MaxRatio)
			}
		}
	}
	return upTo[len(upTo)-1]
}

// unused says what became of an entry that covered nothing. It has gone only if
// its own two releases show that.
func unused(run *record.Run, k plan.Known) phrase.Note {
	series := plan.Series{Workload: k.Workload, Params: k.Params}
	if k.Variant != nil {
		series.Variant = *k.Variant
	}
	seen := map[verdict.Change]bool{}
	for _, s := range run.Plan.Series() {
		from, to := s.On(k.From).Cell(plan.Subject), s.On(k.To).Cell(plan.Subject)
		if matches(k, s) && verdict.Measured(run.Cell(from)) && verdict.Measured(run.Cell(to)) {
			seen[verdict.RuleFor(&run.Manifest, s.Workload).Across(run, from, run, to).Change] = true
		}
	}
	fate := "has gone: its entry can be removed"
	switch {
	case seen[verdict.Slower]:
		fate = "covers nothing: an entry must name two neighbours, or both ends of a drift"
	case seen[verdict.Undecided] || len(seen) == 0:
		fate = "could not be checked in this run"
	}
	return phrase.Note{Tone: phrase.Warning, Text: fmt.Sprintf("%s: the known step %s %s.", series.Label(), phrase.Bracket(k.From, k.To), fate)}
}
