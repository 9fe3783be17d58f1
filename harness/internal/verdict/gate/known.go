package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Ruling is what the gate makes of one step or drift.
type Ruling struct {
	Status  Status
	Entries []int   // the known entries that cover it
	Limit   float64 // the ratio that they allow, which may be infinite
	Hidden  bool    // a time-out hides whether it keeps to that limit
}

// OnStep rules on a step. An entry covers its own pair, and a step bridged across it.
func OnStep(p *plan.Plan, step verdict.Step) Ruling {
	return rule(p, step, func(k plan.Known) bool {
		from, to := p.ReleaseIndex(k.From), p.ReleaseIndex(k.To)
		return p.ReleaseIndex(step.From) <= from && from < to && to <= p.ReleaseIndex(step.To)
	})
}

// OnDrift rules on a drift, which only an entry with the same ends covers.
func OnDrift(p *plan.Plan, drift verdict.Step) Ruling {
	return rule(p, drift, func(k plan.Known) bool { return k.From == drift.From && k.To == drift.To })
}

func rule(p *plan.Plan, step verdict.Step, covers func(plan.Known) bool) Ruling {
	if step.Change != verdict.Slower || step.Advisory {
		return Ruling{Status: onChange(step.Change, step.Advisory)}
	}
	var entries []int
	var covering []plan.Known
	for i, k := range p.Known {
		if matches(k, step.Series) && cmp.Or(k.Metric, plan.Time) == step.Metric && k.Holds(p) && covers(k) {
			entries, covering = append(entries, i), append(covering, k)
		}
	}
	if len(entries) == 0 {
		return Ruling{Status: Slowdown}
	}
	ruling, least := Ruling{Entries: entries, Limit: allowance(p, covering)}, step.Factor()
	if step.Interval != nil {
		least = max(step.Interval[0], 1/step.Interval[1]) // whichever way is worse
	}
	switch {
	case math.IsInf(ruling.Limit, 1):
	case least > ruling.Limit:
		ruling.Status = Slowdown
	case step.AtLeast || step.Factor() > ruling.Limit:
		ruling.Status, ruling.Hidden = Undecided, step.AtLeast
	}
	return ruling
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

// A Reason is why a known entry covers nothing.
type Reason int

// The reasons.
const (
	Gone      Reason = iota // its own two releases show that the step is no more
	TooWide                 // they differ, but are neither neighbours nor the ends of a drift
	Unchecked               // the run has no verdict on them
	Spent                   // it was for other commits than its releases are now
	Loose                   // its releases move, and nothing says which change it is for
)

// Unused is a known entry that covers nothing.
type Unused struct {
	plan.Known
	Reason Reason
}

func whyUnused(run *record.Run, k plan.Known) Reason {
	if k.Pin.Loose {
		return Loose
	} else if !k.Holds(&run.Plan) {
		return Spent
	}
	seen := map[verdict.Change]bool{}
	for _, s := range run.Plan.Series() {
		if !matches(k, s) {
			continue
		}
		from, to := run.Cell(s.On(k.From).Cell(plan.Subject)), run.Cell(s.On(k.To).Cell(plan.Subject))
		if m := verdict.MetricOf(k.Metric, from, to); m.Name == cmp.Or(k.Metric, plan.Time) && m.In(from) && m.In(to) {
			seen[verdict.Compare(from, to, m).Change] = true
		}
	}
	switch {
	case seen[verdict.Slower]:
		return TooWide
	case seen[verdict.Undecided] || len(seen) == 0:
		return Unchecked
	}
	return Gone
}
