package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each row, with a test for each cell and each verdict.
// It follows the gate: a new slowdown is a failure, a failed cell an error, and
// what is undecided is skipped.
func writeJUnit(s *Sheet, w io.Writer) error {
	j := &junitRun{Name: "slowsince, " + s.run.Plan.Clock.Name()}
	for _, r := range s.rows {
		j.addRow(r)
	}
	if s.run.Bisection != nil {
		j.open("bisection")
		j.add(junitCase{Name: "outcome"}, gate.Pass, s.search().note())
	}
	notes := s.shortfalls()
	if s.against != nil {
		notes = append(notes, skipNotes(s.against.Skipped)...)
	}
	if res := gate.Check(s.run, s.result, s.against); res.NoEvidence != "" {
		notes = append(notes, phrase.Warn(s.gateSummary(res)))
	}
	if len(notes) > 0 {
		j.open("run")
		for i, note := range notes {
			j.add(junitCase{Name: fmt.Sprint("caveat ", i+1)}, gate.Undecided, note)
		}
	}
	data, err := xml.MarshalIndent(j, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (j *junitRun) addRow(r *row) {
	j.open(r.Label())
	for _, c := range r.columns {
		for _, which := range r.workload.Cases() {
			j.addCell(c.release+" "+phrase.Role(which), c.cell(which))
		}
	}
	for _, m := range r.metrics {
		in := phrase.For(m.Name).In
		for _, step := range r.steps(m.Name) {
			name := phrase.Bracket(step.From, step.To) + in
			j.add(junitCase{Name: name}, gate.OnStep(&r.run.Plan, step).Status, r.stepFinding(step).Note)
		}
		for _, drift := range r.driftsIn(m.Name) {
			name := "drift " + phrase.Bracket(drift.From, drift.To) + in
			j.add(junitCase{Name: name}, gate.OnDrift(&r.run.Plan, drift).Status, r.driftFinding(drift).Note)
		}
		for _, c := range r.columns {
			for _, which := range r.workload.Cases() {
				if b := c.baseline(which, m.Name); b != nil {
					name := c.release + " " + phrase.Role(which) + " against the baseline" + in
					j.add(junitCase{Name: name}, gate.OnBaseline(*b), baselineFinding(*b).Note)
				}
			}
		}
	}
	for _, c := range r.columns {
		if c.effect != nil {
			j.add(junitCase{Name: "effect on " + c.release}, gate.Pass, r.effectFinding(*c.effect).Note)
		}
	}
}

func (j *junitRun) open(suite string) {
	j.Suites = append(j.Suites, &junitSuite{Name: sanitize.Line(suite)})
}

func (j *junitRun) addCell(name string, cell *verdict.Cell) {
	switch test := (junitCase{Name: name}); {
	case cell == nil:
		j.add(test, gate.Undecided, phrase.Note{Text: "The run did not reach it."})
	case cell.Status == verdict.Failed:
		j.add(test, gate.Failed, failureNote(*cell))
	default:
		if cell.Median != nil {
			test.Time = fmt.Sprintf("%.6f", *cell.Median)
		}
		j.add(test, gate.Pass, phrase.Note{Text: "Its time is " + phrase.Spoken(plan.Time, *cell) + "."})
	}
}

// add adds a test to the suite that was opened last.
func (j *junitRun) add(test junitCase, outcome gate.Status, note phrase.Note) {
	suite := j.Suites[len(j.Suites)-1]
	test.Class, test.Name = suite.Name, sanitize.Line(test.Name)
	problem := &junitProblem{sanitize.Line(note.Text), doc.Doc{doc.Notes{note}}.Text(doc.Terminal{})}
	for _, counts := range []*junitCounts{&j.junitCounts, &suite.junitCounts} {
		counts.Tests++
		switch outcome {
		case gate.Slowdown:
			test.Failure = problem
			counts.Failures++
		case gate.Failed:
			test.Error = problem
			counts.Errors++
		case gate.Undecided:
			test.Skipped = problem
			counts.Skipped++
		default:
			test.Output = problem.Text
		}
	}
	suite.Cases = append(suite.Cases, test)
}
