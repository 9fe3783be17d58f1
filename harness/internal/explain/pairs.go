package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Pair is two measured cells to explain.
type Pair struct {
	Cells [2]plan.CellID
	// Verdict is on the metric that is explained. Where the run's report has one, it is that.
	Verdict verdict.Step
}

func cellsOf(step verdict.Step) [2]plan.CellID {
	return [2]plan.CellID{step.On(step.From).Cell(plan.Subject), step.On(step.To).Cell(plan.Subject)}
}

// A judged is a run with its verdicts.
type judged struct {
	*record.Run
	result verdict.Result
	steps  []verdict.Step // of every metric, and then the drifts
}

// pair gives two cells the report's verdict. That is not always the rule's on the two alone, since
// a drift is picked from many pairs and needs more proof. So its doubt holds in both directions.
func (j judged) pair(a, b plan.CellID, metric plan.Metric) Pair {
	x, y := j.Cell(a), j.Cell(b)
	p := Pair{[2]plan.CellID{a, b}, verdict.Step{Metric: metric}}
	if m := verdict.MetricOf(metric, x, y); m.In(x) && m.In(y) {
		p.Verdict.Comparison = verdict.Compare(x, y, m)
	}
	for _, step := range j.steps {
		if step.Metric != metric || step.Workload != a.Workload {
			continue
		}
		switch from, to := cellsOf(step)[0].Key(), cellsOf(step)[1].Key(); {
		case from == a.Key() && to == b.Key():
			p.Verdict = step
		case from == b.Key() && to == a.Key() && step.Change == verdict.Undecided:
			p.Verdict.Change, p.Verdict.Doubt = step.Change, step.Doubt
		}
	}
	return p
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
	j := judged{run, result, slices.Concat(result.AllSteps(), result.Drifts)}
	var pairs []Pair
	switch {
	case q.From != "" && q.To != "":
		var err error
		if pairs, err = j.chosen(q); err != nil {
			return nil, err
		}
	case q.From != "" || q.To != "":
		return nil, errors.New("--from and --to go together")
	case run.Shard != nil:
		return nil, errors.New("the run is one shard, which has no steps: merge the shards first")
	case run.Bisection != nil && len(run.Bisection.Found()) > 0:
		pairs = j.bisected()
	default:
		pairs = j.moved(q.Workload)
	}
	// A damaged folder may name cells that it does not hold, and those have no verdict.
	pairs = slices.DeleteFunc(pairs, func(p Pair) bool {
		return p.Verdict.Change == "" || q.From == "" && q.Workload != "" && p.Cells[0].Workload != q.Workload
	})
	return distinct(run, pairs), nil
}

// moved returns the steps and drifts metric by metric, and of each metric the regressions
// first. A run without any may still have variants that change the time.
func (j judged) moved(workload string) (pairs []Pair) {
	steps := slices.DeleteFunc(slices.Clone(j.steps), func(s verdict.Step) bool {
		return !s.Change.Moved() || workload != "" && s.Workload != workload
	})
	metrics := seq.Map(j.steps, func(s verdict.Step) plan.Metric { return s.Metric }) // a first place is a rank
	for _, step := range steps {
		// A step that a variant merely shares is told under "what cures it".
		if step.Variant == "" || !slices.ContainsFunc(steps, func(s verdict.Step) bool {
			return s.Variant == "" && s.Workload == step.Workload && s.From == step.From && s.To == step.To &&
				s.Metric == step.Metric && s.Change == step.Change && maps.Equal(s.Params, step.Params)
		}) {
			pairs = append(pairs, Pair{cellsOf(step), step})
		}
	}
	order := func(p Pair) int {
		return 2*slices.Index(metrics, p.Verdict.Metric) +
			slices.Index([]verdict.Change{verdict.Slower, verdict.Faster}, p.Verdict.Change)
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int { return order(a) - order(b) })
	if len(pairs) > 0 {
		return pairs
	}
	for _, effect := range j.result.Effects {
		if effect.Change.Moved() {
			pairs = append(pairs, j.pair(effect.Stock().Cell(plan.Subject), effect.Cell(plan.Subject), plan.Time))
		}
	}
	return pairs
}

// bisected returns a bisection's brackets. Its steps are not what it found: they
// also join the far-apart releases that the search passed on its way.
func (j judged) bisected() (pairs []Pair) {
	b := j.Bisection
	for _, bracket := range b.Found() {
		cells := cellsOf(verdict.Step{Series: b.Series, From: bracket.From, To: bracket.To})
		pairs = append(pairs, j.pair(cells[0], cells[1], cmp.Or(b.Metric, plan.Time)))
	}
	return pairs
}

// distinct keeps one of the pairs that differ only in size: the largest that has two times. The others are its
// growth. Of the numbers that a command reports, which may be hundreds, it keeps the largest step each way.
func distinct(run *record.Run, pairs []Pair) []Pair {
	var kept []Pair
	index := map[string]int{}
	for _, pair := range pairs {
		key := string(pair.Verdict.Metric)
		if _, builtIn := methods[pair.Verdict.Metric]; !builtIn {
			key = "reported " + string(pair.Verdict.Change)
		}
		for _, cell := range pair.Cells {
			if param := axis(run.Plan.Workload(cell.Workload)); param != nil {
				cell.Params = cell.Params.With(param.Name, plan.Value{})
			}
			key += "\x00" + cell.Key()
		}
		if i, seen := index[key]; !seen {
			index[key], kept = len(kept), append(kept, pair)
		} else if cmp.Or(cmp.Compare(rank(run, pair), rank(run, kept[i])),
			cmp.Compare(pair.Verdict.Factor(), kept[i].Verdict.Factor())) > 0 {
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
// agree in all that neither spells out. It takes their time, and any other metric that moved.
func (j judged) chosen(q Query) ([]Pair, error) {
	from, fromKeys, err := named(j.result, q.Workload, q.From)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	to, toKeys, err := named(j.result, q.Workload, q.To)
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
			if !agree {
				continue
			}
			for _, m := range verdict.Metrics(j.Cell(a), j.Cell(b)) {
				if p := j.pair(a, b, m.Name); p.Verdict.Change.Moved() ||
					m.Name == plan.Time && p.Verdict.Doubt != verdict.FixedTime {
					pairs = append(pairs, p)
				}
			}
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%q and %q name no two different cells that can be compared", q.From, q.To)
	}
	return pairs, nil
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
