// Package gate decides whether a run should fail a CI job. It is pure. It passes
// a run only on evidence: what was not measured, or not decided, is no pass.
package gate

import (
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A Status is the gate's answer. Of several, the greatest counts.
type Status int

// The outcomes.
const (
	Pass Status = iota
	Undecided
	Failed
	Slowdown
)

// A Result is an outcome and the reasons for it. The last note sums it up.
type Result struct {
	Status Status
	Notes  []phrase.Note
}

func (r *Result) add(o Status, text string, details ...string) {
	tone := map[Status]phrase.Tone{Undecided: phrase.Tone(verdict.Undecided), Failed: phrase.Failed, Slowdown: phrase.Tone(verdict.Slower)}[o]
	r.Status = max(r.Status, o)
	r.Notes = append(r.Notes, phrase.Note{Tone: tone, Text: text, Details: details})
}

func (r *Result) warn(text string) {
	r.Notes = append(r.Notes, phrase.Note{Tone: phrase.Warning, Text: text})
}

// Check holds a run against the known steps and, unless it is nil, a baseline.
// An error means that the runs cannot be checked at all.
func Check(run *record.Run, known []plan.Known, baseline *record.Run) (Result, error) {
	var res Result
	if err := history.Whole(run); err != nil {
		return res, err
	}
	judged := verdict.Judge(run)
	res.slowdowns(run, judged, known)
	if baseline != nil {
		if err := res.against(baseline, run, judged.Cells); err != nil {
			return Result{}, err
		}
	}
	res.gaps(run, judged.Cells)
	res.add(res.Status, map[Status]string{
		Pass:      fmt.Sprintf("The gate passes: no new slowdown in %s.", phrase.Count(len(judged.Steps), "pair")),
		Undecided: "The gate is undecided.",
		Failed:    "The gate fails: the run has failed cells.",
		Slowdown:  "The gate trips: there is a new slowdown.",
	}[res.Status])
	return res, nil
}

func (r *Result) slowdowns(run *record.Run, judged verdict.Result, known []plan.Known) {
	used := make([]bool, len(known))
	note := func(text string, step verdict.Step, ruling Ruling) {
		for _, i := range ruling.Entries {
			used[i] = true
		}
		if ruling.Reason != "" {
			r.add(ruling.Status, text, append([]string{ruling.Reason}, phrase.Warnings(step)...)...)
		}
	}
	for _, step := range judged.Steps {
		note(phrase.Step(step), step, OnStep(&run.Plan, known, step))
	}
	for _, drift := range judged.Drifts {
		note(phrase.Drift(drift), drift, OnDrift(&run.Plan, known, drift))
	}
	for i, k := range known {
		if !used[i] {
			r.Notes = append(r.Notes, unused(run, k))
		}
	}
}

// gaps notes what the run lacks.
func (r *Result) gaps(run *record.Run, cells []verdict.Cell) {
	var failed []string
	for _, cell := range cells {
		if cell.Status == verdict.Failed {
			failed = append(failed, phrase.Cell(cell.CellID))
		}
	}
	if len(failed) > 0 {
		r.add(Failed, phrase.Count(len(failed), "cell")+" failed: "+phrase.List(failed)+".", `"slowsince report" shows why.`)
	}
	if shortfall := Shortfall(run); shortfall != "" {
		r.add(Undecided, shortfall)
	}
	for _, damage := range run.Damage {
		r.warn(phrase.Sentence(damage))
	}
}

// Shortfall says why a run is not all there, or returns "".
func Shortfall(run *record.Run) string {
	if !run.Complete {
		return "The run was interrupted, or is still going."
	}
	if run.Bisection != nil {
		return ""
	}
	var missing []string
	for _, unit := range run.Plan.Units() {
		cell := run.Cell(unit.Cell(plan.Subject))
		if cell.Failure == nil && len(cell.Samples) == 0 && (run.Shard == nil || run.Shard.Holds(&run.Plan, unit.Release)) {
			missing = append(missing, phrase.Cell(cell.CellID))
		}
	}
	if len(missing) > 0 {
		return "The run has no record of " + phrase.List(missing) + "."
	}
	return ""
}
