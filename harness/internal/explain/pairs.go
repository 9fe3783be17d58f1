package explain

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Pair is two measured cells to explain.
type Pair struct {
	Cells        [2]plan.CellID
	metric       plan.Metric // "" for time
	controlRatio *float64
	warnings     []string
}

func pairOf(step verdict.Step) Pair {
	return Pair{Cells: [2]plan.CellID{step.On(step.From).Cell(plan.Subject), step.On(step.To).Cell(plan.Subject)},
		controlRatio: step.ControlRatio, warnings: step.Warnings}
}

// A Query says what to explain. Its zero value asks for the run's steps.
type Query struct {
	Workload string // "" for all
	From, To string // each RELEASE[+VARIANT][,KEY=VALUE]...
}

// Pairs returns the pairs that a query asks for, which may be none.
func Pairs(run *record.Run, q Query) ([]Pair, error) {
	if q.Workload != "" && run.Plan.Workload(q.Workload) == nil {
		names := strings.Join(run.Plan.WorkloadNames(), ", ")
		return nil, fmt.Errorf("the run has no workload %q, only %s", q.Workload, names)
	}
	result := verdict.Judge(run)
	var pairs []Pair
	switch {
	case q.From != "" && q.To != "":
		var err error
		if pairs, err = chosen(result, q); err != nil {
			return nil, err
		}
	case q.From != "" || q.To != "":
		return nil, errors.New("--from and --to go together")
	case run.Shard != nil:
		return nil, errors.New("the run is one shard, which has no steps: merge the shards first")
	case run.Bisection != nil && len(run.Bisection.Found()) > 0:
		pairs = bisected(result, q.Workload)
	default:
		pairs = moved(result, q.Workload)
	}
	// A damaged folder may name cells that it does not hold.
	pairs = slices.DeleteFunc(pairs, func(p Pair) bool {
		return !verdict.Measured(run.Cell(p.Cells[0])) || !verdict.Measured(run.Cell(p.Cells[1]))
	})
	return onePerSweep(run, pairs), nil
}

// moved returns the steps and drifts in time, and then the steps in memory. A run
// without any may still have variants that change the cost.
func moved(result verdict.Result, workload string) []Pair {
	of := func(m plan.Metric) []Pair {
		steps := slices.Concat(result.AllSteps(), result.Drifts)
		return stepPairs(slices.DeleteFunc(steps, func(s verdict.Step) bool { return s.Metric != m }), workload)
	}
	inTime, inMemory := of(plan.Time), of(plan.Memory)
	for i := range inMemory {
		inMemory[i].metric, inMemory[i].controlRatio = plan.Memory, nil
	}
	pairs := slices.Concat(inTime, inMemory)
	if len(pairs) > 0 {
		return pairs
	}
	for _, effect := range result.Effects {
		if stock := effect.Unit; effect.Change.Moved() && (workload == "" || effect.Workload == workload) {
			stock.Variant = ""
			pairs = append(pairs, Pair{Cells: [2]plan.CellID{stock.Cell(plan.Subject), effect.Cell(plan.Subject)}})
		}
	}
	return pairs
}

// bisected returns a bisection's brackets. Its steps are not what it found: they
// also join the far-apart releases that the search passed on its way.
func bisected(result verdict.Result, workload string) (pairs []Pair) {
	b := result.Bisect
	for _, bracket := range b.Found() {
		pair := pairOf(verdict.Step{Series: b.Series, From: bracket.From, To: bracket.To})
		if b.Metric == plan.Memory {
			pair.metric = plan.Memory
		} else {
			pair = withStep(result, pair)
		}
		if workload == "" || workload == b.Series.Workload {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// stepPairs returns the steps that moved, slowdowns first.
func stepPairs(steps []verdict.Step, workload string) (pairs []Pair) {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s verdict.Step) bool {
		return !s.Change.Moved() || workload != "" && s.Workload != workload
	})
	for _, change := range []verdict.Change{verdict.Slower, verdict.Faster} {
		for _, step := range steps {
			// A step that a variant merely shares is told under "what cures it".
			shared := step.Variant != "" && slices.ContainsFunc(steps, func(s verdict.Step) bool {
				return s.Variant == "" && s.Workload == step.Workload && s.From == step.From && s.To == step.To &&
					s.Change == change && maps.Equal(s.Params, step.Params)
			})
			if step.Change == change && !shared {
				pairs = append(pairs, pairOf(step))
			}
		}
	}
	return pairs
}

// onePerSweep keeps, of the pairs that differ only in size, the largest that
// has two times. The others are its growth.
func onePerSweep(run *record.Run, pairs []Pair) []Pair {
	var kept []Pair
	index := map[string]int{}
	for _, pair := range pairs {
		key := string(pair.metric)
		for _, cell := range pair.Cells {
			if param := axis(run.Plan.Workload(cell.Workload)); param != nil {
				cell.Params = cell.Params.With(param.Name, plan.Value{})
			}
			key += cell.Key() + "\x00"
		}
		if i, seen := index[key]; !seen {
			index[key], kept = len(kept), append(kept, pair)
		} else if rank(run, pair) > rank(run, kept[i]) {
			kept[i] = pair
		}
	}
	return kept
}

// rank orders the pairs of a sweep by size. Those with a time-out come below the rest, the largest lowest.
func rank(run *record.Run, pair Pair) float64 {
	size, sign := 1.0, 1.0
	for _, cell := range pair.Cells {
		if param := axis(run.Plan.Workload(cell.Workload)); param != nil {
			size += sizeOf(cell.Params[param.Name])
		}
		if verdict.TimedOut(run.Cell(cell).Samples) {
			sign = -1
		}
	}
	return sign * size
}

// chosen pairs each cell that From names with those that To names, where the two
// agree in all that neither spells out.
func chosen(result verdict.Result, q Query) ([]Pair, error) {
	from, fromKeys, err := named(result, q.Workload, q.From)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	to, toKeys, err := named(result, q.Workload, q.To)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	spelled := slices.Concat(fromKeys, toKeys)
	var pairs []Pair
	for _, a := range from {
		for _, b := range to {
			agree := a.Key() != b.Key() && (a.Workload == b.Workload || slices.Contains(spelled, "workload"))
			for name, value := range a.Params {
				other, shared := b.Params[name]
				meant := slices.Contains(fromKeys, name) && slices.Contains(toKeys, name)
				agree = agree && (!shared || other.Text == value.Text || meant)
			}
			if agree {
				pairs = append(pairs, withStep(result, Pair{Cells: [2]plan.CellID{a, b}}))
			}
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%q and %q name no two different cells that can be compared", q.From, q.To)
	}
	return pairs, nil
}

// withStep adds what the run knows of a pair that is one of its steps.
func withStep(result verdict.Result, pair Pair) Pair {
	for _, step := range result.Steps {
		if p := pairOf(step); p.Cells[0].Key() == pair.Cells[0].Key() && p.Cells[1].Key() == pair.Cells[1].Key() {
			return p
		}
	}
	return pair
}

// named returns the measured cells that text names, and the keys that it gives.
func named(result verdict.Result, workload, text string) (cells []plan.CellID, keys []string, err error) {
	// A name may itself hold "+" or ",", so the longest place that fits is taken.
	var places []string
	place := ""
	for _, c := range result.Cells {
		name := c.Place()
		if !slices.Contains(places, name) {
			places = append(places, name)
		}
		if strings.HasPrefix(text+",", name+",") && len(name) > len(place) {
			place = name
		}
	}
	if place == "" {
		return nil, nil, fmt.Errorf("the run measured no %q, only %s", text, strings.Join(places, ", "))
	}
	want, params := map[string]string{"workload": workload, "case": string(plan.Subject)}, plan.Params{}
	for _, part := range strings.Split(text[len(place):], ",")[1:] {
		key, value, found := strings.Cut(part, "=")
		if !found {
			return nil, nil, fmt.Errorf("%q is not KEY=VALUE, where KEY is workload, case or a parameter", part)
		}
		if _, fixed := want[key]; fixed {
			want[key] = value
		} else {
			params[key] = plan.Value{Text: value}
		}
		keys = append(keys, key)
	}
	for _, c := range result.Cells {
		if c.Place() == place && string(c.Case) == want["case"] && c.Params.Includes(params) &&
			(want["workload"] == "" || c.Workload == want["workload"]) && c.Status != verdict.Failed {
			cells = append(cells, c.CellID)
		}
	}
	if len(cells) == 0 {
		return nil, nil, fmt.Errorf("the run has no timing for %q; \"slowsince report\" shows its cells", text)
	}
	return cells, keys, nil
}
