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

// A Step is the verdict on one metric of a series between two releases.
type Step struct {
	plan.Series
	Metric   plan.Metric `json:"metric"`
	Advisory bool        `json:"-"` // as its Metric is
	From     string      `json:"from"`
	To       string      `json:"to"`
	Skipped  []string    `json:"skipped"` // the releases between them
	Comparison
	ControlRatio *float64 `json:"control_ratio"`
	Scope        Scope    `json:"scope,omitempty"`

	Cautions    []Remark `json:"-"` // what could mislead
	Whereabouts []Remark `json:"-"` // where the difference lies
	// Warnings and Notes are those two as a report words them.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// An Effect is the verdict on a variant's time against the unchanged release's.
type Effect struct {
	plan.Unit
	Comparison
}

func newStep(run *record.Run, a, b record.Cell, m Metric, s standard) Step {
	step := Step{Series: a.Series, Metric: m.Name, Advisory: m.Advisory, From: a.Release, To: b.Release,
		Skipped: run.Plan.Between(a.Release, b.Release), Comparison: compare(a, b, m, s)}
	if m.Name != plan.Time {
		return step
	}
	if x, y := run.Cell(a.Cell(plan.Control)), run.Cell(b.Cell(plan.Control)); Measured(x) && Measured(y) {
		control := compare(x, y, m, s).Tentative() // no samples are taken for the control's own sake
		if !control.AtLeast {
			step.ControlRatio = control.Ratio
		}
		step.Scope = scope(m, step.Comparison, control)
	}
	if !step.AtLeast && step.Ratio != nil {
		step.Cautions, step.Whereabouts = cautions(step.Comparison, a, b),
			whereabouts(step.Comparison, a.Samples, b.Samples)
	}
	step.Whereabouts = append(step.Whereabouts, configChanges(a, b)...)
	return step
}

func scope(m Metric, subject, control Comparison) Scope {
	if !subject.Change.Moved() || subject.Counted != nil { // a control is only counted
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
		if m.judge(span{math.Log(own[0] / control.Interval[1]),
			math.Log(own[1] / control.Interval[0])}) == subject.Change {
			return MostlySubject
		}
	}
	if control.Change == subject.Change {
		return Everything
	}
	return ""
}
