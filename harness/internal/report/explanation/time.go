package explanation

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// widestMargin is the doubt, as a share of the step, past which its split says nothing.
	widestMargin = 0.35
	// most is the share of a step that may be called most of it.
	most = 2.0 / 3
)

// resolved reports whether the tick can tell user from system time in the step.
func resolved(s evidence.Split) bool { return s.Margin <= widestMargin }

// mostly reports whether a share is large, and over half even at its margin.
func mostly(s evidence.Split, share float64) bool {
	return resolved(s) && share >= most && share-s.Margin > 0.5
}

func (e writer) timeSection() Section {
	s, a, b := Section{Title: "Where the time went"}, e.Usage[0], e.Usage[1]
	if a.TimedOut || b.TimedOut {
		s.note("Left out: the kernel's figures for a command that timed out lack the processes that were killed. Raise timeout, or lower the size.")
		return s
	}
	split := e.Split()
	s.Table = e.newTable("", true, number("difference"))
	s.Table.Add("real", timeOf(a), timeOf(b), signedSeconds(b.Real-a.Real))
	part := func(label string, x, y float64) {
		difference := ""
		if resolved(split) && a.Splits() && b.Splits() {
			difference = signedSeconds(y - x)
		}
		s.Table.Add(label, cpuTime(a, x), cpuTime(b, y), difference)
	}
	if (a.Splits() || b.Splits()) && !e.BriefProcesses() {
		part("user", a.User, b.User)
		part("system", a.Sys, b.Sys)
	}
	figure := func(label string, x, y int64) {
		s.Table.Add(label, phrase.Number(x), phrase.Number(y), signedCount(y-x))
	}
	figure("minor faults", a.MinorFault, b.MinorFault)
	figure("major faults", a.MajorFault, b.MajorFault)
	figure("voluntary context switches", a.Voluntary, b.Voluntary)
	figure("forced context switches", a.Forced, b.Forced)
	figure("peak memory (KiB)", a.MaxRSS, b.MaxRSS)

	if e.BriefProcesses() {
		s.note("The command runs many processes that are shorter than a tick, and the kernel does not split those into user and system time.")
	} else if !a.Splits() || !b.Splits() {
		s.note("The tick cannot split less than %.0f ms of CPU time into user and system time.", 1000*evidence.LeastSplit)
	}
	if e.Comparison.Change != verdict.Same && split.Step > 0 {
		s.concludeSplit(split)
	}
	if e.Calls == nil && resolved(split) {
		s.note("The split is wrong if the command runs many processes that are shorter than a tick, which only a trace would show.")
	}
	return s
}

func cpuTime(u evidence.Usage, seconds float64) string {
	if !u.Splits() {
		return ""
	}
	return phrase.Seconds(seconds)
}

func (s *Section) concludeSplit(split evidence.Split) {
	step := "The difference of " + phrase.Seconds(split.Step)
	share := func(x float64) string { return percent(min(max(x, 0), 1)) }
	switch {
	case split.Waiting >= most: // the sum of user and system time is exact, whatever the tick
		s.conclude("%s is mostly waiting (%s), which is neither user nor system time.", step, share(split.Waiting))
		return
	case !resolved(split):
		s.conclude("%s cannot be split into user and system time: the kernel's tick is too coarse.", step)
		return
	case mostly(split, split.User):
		s.conclude("%s is mostly user time (%s).", step, share(split.User))
	case mostly(split, split.Sys):
		s.conclude("%s is mostly system time (%s).", step, share(split.Sys))
	default:
		s.conclude("%s is about %s user time and %s system time.", step, share(split.User), share(split.Sys))
	}
	s.note("The kernel samples the split at each tick, so each share is good to about %.0f percentage points.", math.Ceil(100*split.Margin))
}
