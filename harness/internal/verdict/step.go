package verdict

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Scope says what the control adds to a step that moved.
type Scope string

// The scopes. It is "" without a control, or where that decides nothing.
const (
	OnlySubject   Scope = "subject"    // the control did not move that way
	MostlySubject Scope = "mostly"     // the subject moved clearly more than the control may have
	Everything    Scope = "everything" // the control moved about as much, or more
)

// A Step is the verdict on a series between two releases.
type Step struct {
	plan.Series
	From    string   `json:"from"`
	To      string   `json:"to"`
	Skipped []string `json:"skipped"` // the releases between them
	Comparison
	ControlRatio *float64 `json:"control_ratio"`
	Scope        Scope    `json:"scope,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
	Notes        []string `json:"notes,omitempty"` // clauses on where the difference lies
}

// An Effect is the verdict on a variant against the unchanged release.
type Effect struct {
	plan.Unit
	Comparison
}

// Across compares a cell of one run with a cell of another, or of the same.
// Both must be Measured.
func (r Rule) Across(runA *record.Run, a plan.CellID, runB *record.Run, b plan.CellID) Comparison {
	x, y := runA.Cell(a).Samples, runB.Cell(b).Samples
	c := r.Compare(x, y)
	if !r.metric().repeatable {
		if shared, _ := SideBySide(x, y); len(shared) == 0 && (!oneHost(runA, x, runB, y) || !oneHost(runB, y, runA, x)) {
			c.Change, c.Doubt, c.Interval = Undecided, OtherMachine, nil
		}
	}
	return c
}

// oneHost reports whether all of samples come from the host of other's first.
func oneHost(run *record.Run, samples []record.Sample, otherRun *record.Run, other []record.Sample) bool {
	host := otherRun.Host(other[0].Invocation)
	for _, s := range samples {
		if run.Host(s.Invocation) != host {
			return false
		}
	}
	return true
}

func (r Rule) step(run *record.Run, s plan.Series, from, to string) Step {
	a, b := s.On(from), s.On(to)
	step := Step{Series: s, From: from, To: to, Skipped: run.Plan.Between(from, to),
		Comparison: r.Across(run, a.Cell(plan.Subject), run, b.Cell(plan.Subject))}
	if Measured(run.Cell(a.Cell(plan.Control))) && Measured(run.Cell(b.Cell(plan.Control))) {
		provisional := r // no samples are taken for the control's own sake
		provisional.Confirm = 0
		control := provisional.Across(run, a.Cell(plan.Control), run, b.Cell(plan.Control))
		if !control.AtLeast {
			step.ControlRatio = control.Ratio
		}
		step.Scope = r.scope(step.Comparison, control)
	}
	if x, y := run.Cell(a.Cell(plan.Subject)).Samples, run.Cell(b.Cell(plan.Subject)).Samples; !step.AtLeast && step.Ratio != nil {
		step.Warnings, step.Notes = r.cautions(step.Comparison, x, y)
	}
	return step
}

func (r Rule) scope(subject, control Comparison) Scope {
	if !subject.Change.Moved() {
		return ""
	}
	if control.Change != Undecided && control.Change != subject.Change {
		return OnlySubject
	}
	if control.Interval != nil && (control.Doubt == "" || control.Doubt == Noise || control.Doubt == AtThreshold) {
		own := [2]float64{*subject.Ratio, *subject.Ratio}
		if subject.Interval != nil {
			own = *subject.Interval
		}
		if r.judge(span{math.Log(own[0] / control.Interval[1]), math.Log(own[1] / control.Interval[0])}) == subject.Change {
			return MostlySubject
		}
	}
	if control.Change == subject.Change {
		return Everything
	}
	return ""
}

// memoryStep judges a step's pair by peak memory. It returns false where a side has no such figure.
func (r Rule) memoryStep(run *record.Run, step Step) (Step, bool) {
	a, b := run.Cell(step.On(step.From).Cell(plan.Subject)).Samples, run.Cell(step.On(step.To).Cell(plan.Subject)).Samples
	if medianOf(a, kilobytes) == 0 || medianOf(b, kilobytes) == 0 {
		return Step{}, false
	}
	return Step{Series: step.Series, From: step.From, To: step.To, Skipped: step.Skipped, Comparison: r.For(plan.Memory).Compare(a, b)}, true
}
