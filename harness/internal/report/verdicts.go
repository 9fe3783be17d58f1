package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// A finding is a note, and what decides its place among the others.
type finding struct {
	phrase.Note
	topic  topic
	factor float64        // of one that moved
	cells  [2]plan.CellID // of a comparison, with its metric
	metric plan.Metric
}

func (f *finding) warn(warnings []string) {
	for _, warning := range warnings {
		f.Details = append(f.Details, "Warning: "+warning+".")
	}
}

// A topic is what a finding is about. The later ones matter more.
type topic int

const (
	ofVariant topic = iota
	ofMemory
	ofTime
)

// tones lists the tones by how much they matter.
var tones = []phrase.Tone{phrase.Neutral, phrase.Same, phrase.Warning, phrase.Undecided,
	phrase.Failed, phrase.Faster, phrase.Slower}

func lighter(a, b finding) int {
	return cmp.Or(slices.Index(tones, a.Tone)-slices.Index(tones, b.Tone), int(a.topic-b.topic),
		cmp.Compare(a.factor, b.factor))
}

// findings returns all that the run shows but a bisection's outcome, row by row.
func (s *Sheet) findings() []finding {
	all := unranked(s.caveats())
	for _, r := range s.rows {
		all = slices.Concat(all, r.effectFindings(), unranked(r.timeoutNotes()))
		for _, m := range r.metrics {
			if !isReported(m.Name) {
				all = append(all, r.metricFindings(m)...)
			}
		}
		all = append(all, r.suiteFindings()...)
	}
	return append(all, s.baselineFindings()...)
}

func unranked(notes []phrase.Note) []finding {
	return seq.Map(notes, func(note phrase.Note) finding { return finding{Note: note} })
}

func notesOf(findings []finding) []phrase.Note {
	return seq.Map(findings, func(f finding) phrase.Note { return f.Note })
}

// answer returns the findings with what bisect and explain made of them, the one that matters most last.
// A cause follows its step's sentence, or the name of its commit, so that each is said once.
func (s *Sheet) answer() []phrase.Note {
	all := slices.SortedStableFunc(slices.Values(s.findings()), lighter)
	var last []phrase.Note
	if s.run.Bisection != nil {
		last = append(last, s.search().note())
	}
	file, err := store.ReadExplanations(s.run.Dir)
	if err != nil { // why reports it
		return append(notesOf(all), last...)
	}
	for _, e := range file.Explanations {
		i := slices.IndexFunc(all, func(f finding) bool {
			return f.metric == cmp.Or(e.Metric, plan.Time) && f.cells[0].Key() == e.Cells[0].Key() &&
				f.cells[1].Key() == e.Cells[1].Key()
		})
		switch cause := explanation.Cause(&e); {
		case i < 0:
			last = append(last, explanation.Answer(&e)...)
		case s.run.Bisection != nil && len(s.run.Bisection.Found()) == 1:
			last[0].Details = append(last[0].Details, cause...)
		default:
			all[i].Details = append(cause, all[i].Details...)
		}
	}
	return append(notesOf(all), last...)
}

// summary is answer for a page, where the eye is on the first line.
func (s *Sheet) summary() []phrase.Note {
	notes := s.answer()
	slices.Reverse(notes)
	return notes
}

// why has a section for each pair that explain has looked into.
func (s *Sheet) why() doc.Section {
	file, err := store.ReadExplanations(s.run.Dir)
	if err != nil { // the samples are worth a report without them
		return doc.Section{Title: "Why",
			Body: doc.Doc{doc.Notes{phrase.Warn("The findings of explain are left out: " + err.Error())}}}
	}
	why := doc.Section{Title: "Why"}
	for _, e := range file.Explanations {
		why.Body = append(why.Body, explanation.Details(&e))
	}
	return why
}

// pairSentence words a comparison of two cells. The sentence starts with the row and the pair.
func pairSentence(row, pair string, m plan.Metric, c verdict.Comparison, before, after verdict.Cell) finding {
	text := fmt.Sprintf("%s: %s %s.", row, pair, phrase.Finding(m, c, before, after))
	f := finding{Note: phrase.Note{Tone: phrase.Tone(c.Change), Text: text, Details: phrase.Doubts(c)}, topic: ofTime,
		cells: [2]plan.CellID{before.CellID, after.CellID}, metric: m}
	if c.Change.Moved() {
		f.factor = c.Factor()
	}
	if m == plan.Memory {
		f.topic = ofMemory
		if c.Change.Moved() && before.ServerRSS+after.ServerRSS > 0 {
			f.Details = append(f.Details, fmt.Sprintf("Of that, the servers' share went from %s to %s.",
				phrase.Size(before.ServerRSS), phrase.Size(after.ServerRSS)))
		}
	}
	return f
}

func (r *row) effectFinding(e verdict.Effect) finding {
	before, _ := verdict.Summarize(r.run.Cell(e.Stock().Cell(plan.Subject)))
	after, _ := verdict.Summarize(r.run.Cell(e.Cell(plan.Subject)))
	f := pairSentence(e.Series.Label(), "against unchanged "+e.Release+", the variant", plan.Time, e.Comparison,
		before, after)
	f.topic = ofVariant
	return f
}

func (r *row) effectFindings() (all []finding) {
	var same []string
	checked := true
	for _, c := range r.columns {
		switch {
		case c.effect == nil:
		case c.effect.Change == verdict.Same:
			same, checked = append(same, c.release), checked && phrase.OnProcessor(c.effect.Comparison)
		default:
			all = append(all, r.effectFinding(*c.effect))
		}
	}
	if len(same) > 0 {
		all = append(all, r.sameFinding("against unchanged "+phrase.List(same)+", the variant is", r.metrics[0],
			checked))
	}
	return all
}

// sameFinding sums up comparisons that are the same. Which ends in its verb.
func (r *row) sameFinding(which string, m verdict.Metric, onProcessor bool) finding {
	text := "the same" + phrase.For(m.Name).In + ", within " + phrase.Percent(m.Threshold)
	if onProcessor {
		text += ", on the processor"
	} else if m.Clocked {
		text += phrase.Counting(r.run.Plan.Clock)
	}
	return finding{Note: phrase.Note{Tone: phrase.Same, Text: fmt.Sprintf("%s: %s %s.", r.Label(), which, text)}}
}

func (r *row) timeoutNotes() []phrase.Note {
	var limits groups[string, string]
	for _, which := range []plan.Case{plan.Subject, plan.Control} {
		for _, c := range r.columns {
			if cell := c.cell(which); cell != nil && cell.Status == verdict.Timeout {
				limits.add(fmt.Sprintf("%s: the %s timed out, so it takes at least %s",
					r.Label(), phrase.Role(which), phrase.Seconds(*cell.Limit)), c.release)
			}
		}
	}
	var notes []phrase.Note
	for text, releases := range limits.all() {
		notes = append(notes, phrase.Warn(text+", on "+phrase.List(releases)+"."))
	}
	return notes
}
