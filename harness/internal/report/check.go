package report

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// Check writes the gate's answer on a run and, unless it is nil, a baseline.
// An error means that the runs cannot be checked at all.
func Check(w io.Writer, run, old *record.Run, opts TextOptions) (status gate.Status, err error) {
	if err := run.Whole(); err != nil {
		return 0, err
	}
	s := newSheet(run)
	if old != nil {
		if s.against, err = baseline.Compare(old, run, s.result.Cells); err != nil {
			return 0, err
		}
	}
	res := gate.Check(run, s.result, run.Plan.Known, s.against)
	_, err = io.WriteString(w, doc.Doc{doc.Notes(s.gateNotes(res))}.Text(opts))
	return res.Status, err
}

func ruled(status gate.Status, text string, details ...string) phrase.Note {
	tone := map[gate.Status]phrase.Tone{gate.Undecided: phrase.Tone(verdict.Undecided), gate.Failed: phrase.Failed, gate.Slowdown: phrase.Tone(verdict.Slower)}[status]
	return phrase.Note{Tone: tone, Text: text, Details: details}
}

func (s *sheet) gateNotes(res gate.Result) (notes []phrase.Note) {
	add := func(text string, step verdict.Step, ruling gate.Ruling) {
		if step.Change == verdict.Slower || step.Change == verdict.Undecided {
			notes = append(notes, ruled(ruling.Status, text, slices.Concat(advice(step.Doubt), standing(ruling), phrase.Warnings(step))...))
		}
	}
	for _, step := range s.result.Steps {
		add(phrase.Step(step), step, s.onStep(step))
	}
	for _, drift := range s.result.Drifts {
		add(phrase.Drift(drift), drift, s.onDrift(drift))
	}
	for _, u := range res.Unused {
		notes = append(notes, phrase.Warn(fmt.Sprintf("%s: the known step %s %s.", u.Series().Label(), phrase.Bracket(u.From, u.To), map[gate.Fate]string{
			gate.Gone:      "has gone, so its entry can be removed",
			gate.TooWide:   "covers nothing, since an entry must name two neighbours or both ends of a drift",
			gate.Unchecked: "could not be checked in this run",
		}[u.Fate])))
	}
	notes = append(notes, s.baselineNotes()...)
	var failed []plan.CellID
	for _, cell := range s.result.Cells {
		if cell.Status == verdict.Failed {
			failed = append(failed, cell.CellID)
		}
	}
	if len(failed) > 0 {
		notes = append(notes, ruled(gate.Failed, phrase.Count(len(failed), "cell")+" failed: "+phrase.Cells(failed)+".", `"slowsince report" shows why.`))
	}
	return append(append(notes, s.shortfalls()...), ruled(res.Status, map[gate.Status]string{
		gate.Pass:      fmt.Sprintf("The gate passes: no new slowdown in %s.", phrase.Count(len(s.result.Steps), "pair")),
		gate.Undecided: "The gate is undecided.",
		gate.Failed:    "The gate fails: the run has failed cells.",
		gate.Slowdown:  "The gate trips: there is a new slowdown.",
	}[res.Status]))
}

// standing says how a slowdown stands to the list of known steps.
func standing(r gate.Ruling) []string {
	limit := fmt.Sprintf("its max_ratio of %.4g", r.Limit)
	switch {
	case r.Status == gate.Slowdown && len(r.Entries) == 0:
		return []string{"It is not listed as known."}
	case len(r.Entries) == 0:
		return nil
	case math.IsInf(r.Limit, 1):
		return []string{"It is known."}
	case r.Status == gate.Slowdown:
		return []string{"It is known, but has outgrown " + limit + "."}
	case r.Hidden:
		return []string{"It is known, but the time limit hides whether it has outgrown " + limit + ". Raise timeout to find out."}
	case r.Status == gate.Undecided:
		return []string{"It is known, but may have outgrown " + limit + ", which lies within the interval."}
	}
	return []string{"It is known, and within " + limit + "."}
}
