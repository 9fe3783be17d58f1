package evidence

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// Tick is the longest in use, in seconds: Linux has 100 to 1000 a second, FreeBSD 128.
	Tick = 0.01
	// leastSplit is the least CPU time whose split is shown.
	leastSplit = 10 * Tick
	// fewProcesses are too few for their start-up to sway the split of leastSplit.
	fewProcesses = 10
	// widestMargin is the doubt, as a share of the step, past which its split says nothing.
	widestMargin = 0.35
	// most is the share of a step that may be called most of it.
	most = 2.0 / 3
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
	if !b.splits() || e.briefProcesses() {
		margin = math.Inf(1)
	}
	return Split{step, user, sys, 1 - user - sys, margin}
}

// briefProcesses reports whether the slower side's processes last under a tick.
// One that no tick hits is booked wholly as user time by Linux and as system
// time by FreeBSD, and more samples only repeat that error.
func (e *Explanation) briefProcesses() bool {
	if e.Calls == nil {
		return false
	}
	_, slow := e.Sides()
	t := e.Calls.Traces[slow]
	return t.Processes > fewProcesses && t.Seconds/float64(t.Processes) < Tick
}

// resolved reports whether the tick can tell user from system time in the step.
func (s Split) resolved() bool { return s.Margin <= widestMargin }

// mostly reports whether a share is large, and over half even at its margin.
func (s Split) mostly(share float64) bool {
	return s.resolved() && share >= most && share-s.Margin > 0.5
}

func (e *Explanation) timeSection() Section {
	s, a, b := Section{Title: "Where the time went"}, e.Usage[0], e.Usage[1]
	if a.TimedOut || b.TimedOut {
		s.note("Left out: the kernel's figures for a command that timed out lack the processes that were killed. Raise timeout, or lower the size.")
		return s
	}
	split := e.Split()
	s.Table = e.newTable("", true, Column{"difference", true})
	s.Table.add("real", a.time(), b.time(), signedSeconds(b.Real-a.Real))
	part := func(label string, x, y float64) {
		difference := ""
		if split.resolved() && a.splits() && b.splits() {
			difference = signedSeconds(y - x)
		}
		s.Table.add(label, a.part(x), b.part(y), difference)
	}
	if (a.splits() || b.splits()) && !e.briefProcesses() {
		part("user", a.User, b.User)
		part("system", a.Sys, b.Sys)
	}
	figure := func(label string, x, y int64) { s.Table.add(label, count(x), count(y), signedCount(y-x)) }
	figure("minor faults", a.MinorFault, b.MinorFault)
	figure("major faults", a.MajorFault, b.MajorFault)
	figure("voluntary context switches", a.Voluntary, b.Voluntary)
	figure("forced context switches", a.Forced, b.Forced)
	figure("peak memory (KiB)", a.MaxRSS, b.MaxRSS)

	if e.briefProcesses() {
		s.note("The command runs many processes that are shorter than a tick, and the kernel does not split those into user and system time.")
	} else if !a.splits() || !b.splits() {
		s.note("The tick cannot split less than %.0f ms of CPU time into user and system time.", 1000*leastSplit)
	}
	if e.Comparison.Change != verdict.Same && split.Step > 0 {
		s.concludeSplit(split)
	}
	if e.Calls == nil && split.resolved() {
		s.note("The split is wrong if the command runs many processes that are shorter than a tick, which only a trace would show.")
	}
	return s
}

func (u Usage) splits() bool { return u.User+u.Sys >= leastSplit }

func (u Usage) part(seconds float64) string {
	if !u.splits() {
		return ""
	}
	return phrase.Seconds(seconds)
}

func (s *Section) concludeSplit(split Split) {
	step := "The difference of " + phrase.Seconds(split.Step)
	share := func(x float64) string { return percent(min(max(x, 0), 1)) }
	switch {
	case split.Waiting >= most: // the sum of user and system time is exact, whatever the tick
		s.conclude("%s is mostly waiting (%s), which is neither user nor system time.", step, share(split.Waiting))
		return
	case !split.resolved():
		s.conclude("%s cannot be split into user and system time: the kernel's tick is too coarse.", step)
		return
	case split.mostly(split.User):
		s.conclude("%s is mostly user time (%s).", step, share(split.User))
	case split.mostly(split.Sys):
		s.conclude("%s is mostly system time (%s).", step, share(split.Sys))
	default:
		s.conclude("%s is about %s user time and %s system time.", step, share(split.User), share(split.Sys))
	}
	s.note("The kernel samples the split at each tick, so each share is good to about %.0f percentage points.", math.Ceil(100*split.Margin))
}
