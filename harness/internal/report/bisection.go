package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// BisectionRemark words a remark on a release, made while from and to were the ends.
func BisectionRemark(r bisect.Remark, release, from, to string) string {
	return fmt.Sprintf(map[bisect.Remark]string{
		bisect.Broken: "%[1]s could not be measured, so the search went round it",
		bisect.FitsNeither: "%[1]s fits neither %[2]s nor %[3]s, so there is more than one change; " +
			"the search followed the larger, and --all finds the others",
		bisect.Unplaced:    "%[1]s is not proven to differ from either %[2]s or %[3]s; the change may be gradual",
		bisect.Unconfirmed: "%[2]s and %[3]s were not shown to differ when they were measured again on fresh guests",
		bisect.Unsettled: "%[2]s and %[3]s were shown neither to differ nor to agree, " +
			"so another step may lie between them",
	}[r], release, from, to)
}

// A search words how a bisection ended.
type search struct {
	run   *record.Run
	steps []verdict.Step
}

func (s *Sheet) search() search { return search{s.run, s.result.AllSteps()} }

// headline comes from the brackets, since a merge and the commit within it are one change.
func (s search) headline() string {
	b := s.run.Bisection
	found := b.Found()
	if b.Outcome != record.Narrowed || len(found) > 3 {
		return strings.TrimSuffix(s.note().Text, ".")
	}
	is, got := phrase.For(b.Metric).Is, phrase.For(b.Metric).Got
	var clauses []string
	for _, bracket := range found {
		clause := []string{b.Series.Workload, got, cmp.Or(s.direction(bracket), "different"), "with", bracket.To}
		if len(bracket.Skipped) > 0 {
			clause[3] = "between " + bracket.From + " and"
		} else if len(found) == 1 {
			clause[1], clause[3] = is, "since"
		}
		clauses = append(clauses, strings.Join(clause, " "))
	}
	return strings.Join(clauses, "; ")
}

// note says how the search ended. Its last lines name the commits.
func (s search) note() phrase.Note {
	b := s.run.Bisection
	note := s.outcome()
	note.Text += "."
	for _, text := range b.Notes {
		note.Details = append(note.Details, "Note: "+strings.TrimSuffix(text, ".")+".")
	}
	if len(b.Visited) > 0 {
		note.Details = append(note.Details, fmt.Sprintf("It visited %d of %s.",
			len(b.Visited), phrase.Count(cmp.Or(b.Releases, len(s.run.Plan.Line(b.Series))), "release")))
	}
	if b.Outcome == "" {
		note.Details = append(note.Details,
			"To go on with it, give the same command this folder as --out, and --resume.")
	}
	if b.All && b.Unseen > 0 {
		note.Details = append(note.Details, fmt.Sprintf("A change that was undone again after %s or fewer may have "+
			"been missed; --good and --bad narrow the search.", phrase.Count(b.Unseen, "release")))
	}
	if !b.All && b.Outcome == record.SameEnds && b.Unseen > 0 {
		note.Details = append(note.Details,
			"The cost may have changed and come back in between. To find every step, run bisect with --all.")
	}
	for _, bracket := range b.Found() {
		if b.All && bracket.Ratio != nil {
			note.Details = append(note.Details, phrase.Bracket(bracket.From, bracket.To)+": "+
				phrase.VerdictOn(cmp.Or(b.Metric, plan.Time), s.comparison(bracket))+".")
		}
		note.Details = append(note.Details, s.blame(bracket)...)
	}
	return note
}

func (s search) outcome() phrase.Note {
	b := s.run.Bisection
	ends := fmt.Sprintf("the ends, %s and %s,", b.First, b.Last)
	if in := phrase.For(b.Metric).In; in != "" {
		ends = in[1:] + ", " + ends
	}
	switch {
	case len(b.Brackets) > 0:
		return phrase.Note{Tone: phrase.Tone(s.bracketChange(b.Brackets[0])),
			Text: fmt.Sprintf("The bisection found %s from %s to %s", phrase.Count(len(b.Brackets), "step"), b.First,
				b.Last)}
	case b.Outcome == record.Narrowed && b.Bracket != nil:
		text := "The bisection narrowed the change to " + phrase.Bracket(b.Bracket.From, b.Bracket.To)
		if direction := s.direction(*b.Bracket); direction != "" {
			return phrase.Note{Tone: phrase.Tone(s.bracketChange(*b.Bracket)), Text: text + ": " + direction}
		}
		return phrase.Warn(text)
	case b.Outcome == record.Range && b.Bracket != nil:
		return phrase.Warn("The bisection can give only a range: the change lies within " +
			phrase.Bracket(b.Bracket.From, b.Bracket.To))
	case b.Outcome == record.SameEnds && b.All:
		return phrase.Note{Tone: phrase.Same, Text: "The bisection found no step: " + ends +
			" are the same, and so are the releases that it visited"}
	case b.Outcome == record.SameEnds:
		return phrase.Note{Tone: phrase.Same, Text: "There is nothing to bisect: " + ends + " are the same"}
	case b.Outcome == record.Undecided && b.All:
		return phrase.Note{Tone: phrase.Undecided,
			Text: "The bisection is undecided: it confirmed no step, and could not rule one out"}
	case b.Outcome == record.Undecided:
		return phrase.Note{Tone: phrase.Undecided, Text: "The bisection is undecided: " + ends +
			" were shown neither to differ nor to agree"}
	case b.Outcome == record.EndFailed:
		return phrase.Note{Tone: phrase.Failed,
			Text: fmt.Sprintf("The bisection could not start: one of the ends, %s and %s, failed", b.First, b.Last)}
	}
	return phrase.Warn("The bisection stopped before it had an answer")
}

// comparison prefers the step's ratio, which follows from the printed figures,
// to the bracket's, which is that of the confirming samples alone.
func (s search) comparison(b record.Bracket) verdict.Comparison {
	m := cmp.Or(s.run.Bisection.Metric, plan.Time)
	for _, step := range s.steps {
		if step.Metric == m && step.From == b.From && step.To == b.To && string(step.Change) == b.Change {
			return step.Comparison
		}
	}
	return verdict.Comparison{Change: verdict.Change(b.Change), Ratio: b.Ratio, AtLeast: b.AtLeast}
}

// blame names a bracket's commit, and calls it the cause only if nothing else lies in the bracket.
func (s search) blame(b record.Bracket) []string {
	var lines []string
	if b.Merge != "" {
		lines = append(lines, fmt.Sprintf("It lies on the branch that %s merged.", b.Merge))
	}
	if len(b.Skipped) > 0 {
		lines = append(lines, "The change may also have come with "+phrase.List(b.Skipped)+", in between.")
	}
	commit := fmt.Sprintf("%s, \"%s\", by %s.", b.Commit, b.Subject, b.Author)
	switch {
	case b.Commit == "":
		return lines
	case b.Commits == 1:
		return append(lines, "The commit is "+commit)
	case b.Commits == 0 || len(b.Skipped) > 0:
	case s.source(b.To).Range != "": // in a range, the search has opened the merges
		lines = append(lines, fmt.Sprintf("The two are %d commits apart, "+
			"and the search could not pin the change on one of those. It may come from a merge as a whole.", b.Commits))
	default:
		lines = append(lines, fmt.Sprintf("The two are %d commits apart. To find the one, put \"range: "+
			"%s..%s\" under \"git\".", b.Commits, s.ref(b.From), s.ref(b.To)))
	}
	return append(lines, b.To+" is commit "+commit)
}

func (s search) source(release string) *plan.Source {
	return cmp.Or(s.run.Plan.Release(release).Origin.Source, &plan.Source{})
}

func (s search) ref(release string) string {
	return strings.TrimPrefix(release, s.source(release).Prefix)
}

// direction words the verdict on a bracket, or returns "".
func (s search) direction(b record.Bracket) string {
	if change := s.bracketChange(b); change.Moved() {
		return phrase.Direction(s.run.Bisection.Metric, change)
	}
	return ""
}

// bracketChange returns the verdict on a bracket, or "". Older runs do not store it.
func (s search) bracketChange(b record.Bracket) verdict.Change {
	series := s.run.Bisection.Series
	from, to := s.run.Cell(series.On(b.From).Cell(plan.Subject)), s.run.Cell(series.On(b.To).Cell(plan.Subject))
	if b.Change != "" || !verdict.Measured(from) || !verdict.Measured(to) {
		return verdict.Change(b.Change)
	}
	return verdict.Compare(from, to, verdict.Time(to)).Change
}
