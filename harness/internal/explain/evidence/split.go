package evidence

import "math"

const (
	// Tick is the longest in use, in seconds: Linux has 100 to 1000 a second, FreeBSD 128.
	Tick = 0.01
	// LeastSplit is the least CPU time whose split is shown.
	LeastSplit = 10 * Tick
	// fewProcesses are too few for their start-up to sway the split of LeastSplit.
	fewProcesses = 10
	// widestMargin is the doubt, as a share of the step, past which its split says nothing.
	widestMargin = 0.35
	// Most is the share of a step that may be called most of it.
	Most = 2.0 / 3
)

// A Split is where the slower side spends its extra time.
type Split struct {
	Step               float64 // seconds
	User, Sys, Waiting float64 // shares of Step; one is negative if that part shrank
	Margin             float64 // of User and of Sys: two standard errors
}

// Split returns the step's split. Its margin is infinite if there is no step,
// or if no number of samples could split it.
func (e *Explanation) Split() Split {
	fast, slow := e.Sides()
	a, b := e.Usage[fast], e.Usage[slow]
	step := b.Real - a.Real
	if step <= 0 {
		return Split{Margin: math.Inf(1)}
	}
	if a.TimedOut || b.TimedOut {
		return Split{Step: step, Margin: math.Inf(1)}
	}
	user, sys := (b.User-a.User)/step, (b.Sys-a.Sys)/step
	margin := 2 * math.Hypot(a.SplitError, b.SplitError) / step
	if !b.Splits() || e.BriefProcesses() {
		margin = math.Inf(1)
	}
	return Split{step, user, sys, 1 - user - sys, margin}
}

// Resolved reports whether the tick can tell user from system time in the step.
func (s Split) Resolved() bool { return s.Margin <= widestMargin }

// Mostly reports whether a share is large, and over half even at its margin.
func (s Split) Mostly(share float64) bool {
	return s.Resolved() && share >= Most && share-s.Margin > 0.5
}

// BriefProcesses reports whether the slower side's processes last under a tick.
// One that no tick hits is booked wholly as user time by Linux and as system
// time by FreeBSD, and more samples only repeat that error.
func (e *Explanation) BriefProcesses() bool {
	if e.Calls == nil {
		return false
	}
	_, slow := e.Sides()
	t := e.Calls.Traces[slow]
	return t.Processes > fewProcesses && t.Seconds/float64(t.Processes) < Tick
}

// Splits reports whether there is enough CPU time to split.
func (u Usage) Splits() bool { return u.User+u.Sys >= LeastSplit }
