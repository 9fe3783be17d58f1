package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

// A Check is the gate's answer with its reasons. Its JSON is public.
type Check struct {
	Format int         `json:"format"`
	Status gate.Status `json:"status"`
	// NoEvidence is set if nothing but a lack of evidence keeps the gate from passing.
	NoEvidence                  gate.Gap         `json:"no_evidence,omitempty"`
	Summary                     string           `json:"summary"`
	Clock                       plan.Clock       `json:"clock"`
	Complete                    bool             `json:"complete"`
	Pairs                       int              `json:"pairs"`
	verdict.ByMetric[ruledStep]                  // those that the gate had to rule on
	Drifts                      []ruledStep      `json:"drifts"`
	Failed                      []plan.CellID    `json:"failed"`
	Baseline                    *baseline.Result `json:"baseline,omitempty"`
	Messages                    []string         `json:"messages"`

	notes []phrase.Note
}

type ruledStep struct {
	verdict.Step
	Status gate.Status `json:"status"`
	Known  bool        `json:"known"`
}

// Check asks the gate. It refuses an unmerged shard.
func (s *Sheet) Check() (*Check, error) {
	if err := s.run.Whole(); err != nil {
		return nil, err
	}
	p, res := &s.run.Plan, gate.Check(s.run, s.result, s.against)
	c := &Check{Format: verdict.ResultFormat, Status: res.Status, NoEvidence: res.NoEvidence,
		Summary: s.gateSummary(res), Clock: p.Clock,
		Complete: s.shortfall == "", Pairs: len(s.result.Pairs()), Baseline: s.against,
		ByMetric: verdict.NoSteps[ruledStep](), Drifts: []ruledStep{}, Failed: s.Failed()}
	for _, r := range s.rows {
		for _, m := range r.metrics {
			for _, step := range r.steps(m.Name) {
				c.Add(m.Name, c.rule(m, step, gate.OnStep(p, step), r.stepFinding(step))...)
			}
			for _, drift := range r.driftsIn(m.Name) {
				c.Drifts = append(c.Drifts, c.rule(m, drift, gate.OnDrift(p, drift), r.driftFinding(drift))...)
			}
		}
	}
	c.notes = slices.Concat(c.notes, unusedNotes(res.Unused), notesOf(s.baselineFindings()))
	if len(c.Failed) > 0 {
		c.notes = append(c.notes, ruled(gate.Failed, phrase.Count(len(c.Failed), "cell")+" failed: "+
			phrase.ListOf(c.Failed, phrase.Cell)+".", `"slowsince report" shows why.`))
	}
	c.notes = slices.Concat(c.notes, uncheckedNotes(s.result), s.reuseNotes(), s.shortfalls(),
		[]phrase.Note{ruled(res.Status, c.Summary)})
	for _, note := range c.notes {
		c.Messages = append(c.Messages, strings.Join(append([]string{note.Text}, note.Details...), " "))
	}
	return c, nil
}

// rule notes a step and returns it, unless it passes with nothing to say.
func (c *Check) rule(m verdict.Metric, step verdict.Step, ruling gate.Ruling, f finding) []ruledStep {
	listed := len(ruling.Entries) > 0
	if ruling.Status == gate.Pass && !listed && len(step.Warnings) == 0 {
		return nil
	}
	if ruling.Status == gate.Slowdown && !listed {
		f.Details = append(f.Details, "It is over the threshold of "+phrase.Percent(m.Threshold)+
			", and not listed as known.")
	}
	c.notes = append(c.notes, ruled(ruling.Status, f.Text, f.Details...))
	return []ruledStep{{step, ruling.Status, listed}}
}

// Text writes the reasons, and last the answer.
func (c *Check) Text(w io.Writer, term doc.Terminal) error {
	_, err := io.WriteString(w, doc.Doc{doc.Notes(c.notes)}.Text(term))
	return err
}

// JSON writes the answer for scripts.
func (c *Check) JSON(w io.Writer) error { return writeJSON(w, c) }

func (s *Sheet) gateSummary(res gate.Result) string {
	switch {
	case res.Status == gate.Slowdown && !slices.Contains(res.Tripped, plan.Time):
		in := func(m plan.Metric) string { return strings.TrimPrefix(phrase.For(m).In, " in ") }
		return "The gate trips: there is a new regression in " + phrase.ListOf(res.Tripped, in) + "."
	case res.Status == gate.Slowdown:
		return "The gate trips: there is a new slowdown."
	case res.Status == gate.Failed:
		return "The gate fails: the run has failed cells."
	case res.NoEvidence != "":
		return "The gate is undecided: " + map[gate.Gap]string{
			gate.NoPairs: "the run has no pair of releases to compare. Add a release, " +
				"or name an earlier run with --baseline.",
			gate.OnlyEnds: "the bisection measured only its two ends, " +
				"which says nothing of the releases between them.",
			gate.NoBaseline: "no cell could be compared with the baseline.",
		}[res.NoEvidence]
	case res.Status == gate.Undecided:
		return "The gate is undecided, for the reasons above."
	}
	var evidence []string
	if n := len(s.result.Pairs()); n > 0 {
		evidence = append(evidence, phrase.Count(n, "pair")+" of releases")
	}
	if s.against != nil {
		evidence = append(evidence, phrase.Count(s.against.Compared(), "cell")+" against the baseline")
	}
	basis := phrase.Counting(s.run.Plan.Clock)
	if s.against == nil && !slices.ContainsFunc(s.result.Pairs(),
		func(s verdict.Step) bool { return !phrase.OnProcessor(s.Comparison) }) {
		basis = ", checked on the real processor"
	}
	return "The gate passes: there is no new slowdown in " + phrase.List(evidence) + basis + "."
}

func ruled(status gate.Status, text string, details ...string) phrase.Note {
	tone := map[gate.Status]phrase.Tone{gate.Undecided: phrase.Undecided, gate.Failed: phrase.Failed,
		gate.Slowdown: phrase.Slower}[status]
	return phrase.Note{Tone: tone, Text: text, Details: details}
}

func unusedNotes(unused []gate.Unused) (notes []phrase.Note) {
	for _, u := range unused {
		notes = append(notes, phrase.Warn(fmt.Sprintf("%s: the known step %s %s.", u.Series().Label(),
			phrase.Bracket(u.From, u.To), map[gate.Reason]string{
				gate.Gone:    "has gone, so its entry can be removed",
				gate.TooWide: "covers nothing, since an entry must name two neighbours or both ends of a drift",
				gate.Spent:   "was for an earlier change, so it accepts nothing and its entry can be removed",
				gate.Loose: "accepts nothing, since its releases move; " +
					"commit the entry with the change that it is for, " +
					`or give the hash of the earlier commit as "from"`,
				gate.Unchecked: "could not be checked in this run",
			}[u.Reason])))
	}
	return notes
}
