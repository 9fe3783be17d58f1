package explanation

import (
	"math"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const most = evidence.Most

func (e writer) timeSection() section {
	s, a, b := section{Title: "Where the time went"}, e.Usage[0], e.Usage[1]
	if a.TimedOut || b.TimedOut {
		s.note("Left out: the kernel's figures for a command that timed out lack the processes that were killed. Raise timeout, or lower the size.")
		return s
	}
	split := e.Split()
	s.Table = e.newTable("", true, number("difference"))
	s.Table.Add("real", timeOf(a), timeOf(b), signedSeconds(b.Real-a.Real))
	part := func(label string, x, y float64) {
		difference := ""
		if split.Resolved() && a.Splits() && b.Splits() {
			difference = signedSeconds(y - x)
		}
		s.Table.Add(label, cpuTime(a, x), cpuTime(b, y), difference)
	}
	if (a.Splits() || b.Splits()) && !e.BriefProcesses() {
		part("user", a.User, b.User)
		part("system", a.Sys, b.Sys)
	}
	if a.Idle != nil && b.Idle != nil {
		whole := func(label string, x, y float64) {
			if max(x/a.Real, y/b.Real) >= leastShown {
				s.Table.Add(label, phrase.Seconds(x), phrase.Seconds(y), signedSeconds(y-x))
			}
		}
		whole("other processes, such as servers", a.Others(), b.Others())
		whole("idle", *a.Idle, *b.Idle)
	}
	figure := func(label string, x, y int64) {
		s.Table.Add(label, phrase.Number(x), phrase.Number(y), signedCount(y-x))
	}
	figure("minor faults", a.MinorFault, b.MinorFault)
	figure("major faults", a.MajorFault, b.MajorFault)
	figure("voluntary context switches", a.Voluntary, b.Voluntary)
	figure("forced context switches", a.Forced, b.Forced)
	figure("peak memory (KiB)", a.MaxRSS, b.MaxRSS)
	if a.ServerRSS+b.ServerRSS > 0 {
		figure("peak memory of servers (KiB)", a.ServerRSS, b.ServerRSS)
	}

	if e.BriefProcesses() {
		s.note("The command runs many processes that are shorter than a tick, and the kernel does not split those into user and system time.")
	} else if !a.Splits() || !b.Splits() {
		s.note("The tick cannot split less than %.0f ms of CPU time into user and system time.", 1000*evidence.LeastSplit)
	}
	if e.Comparison.Change != verdict.Same && split.Step > 0 {
		e.concludeSplit(&s, split)
	}
	if e.Calls == nil && split.Resolved() {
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

// offCommand returns the shares of the step in which other processes ran and in
// which nothing did, if the guests tell the two apart.
func (e writer) offCommand() (others, idle float64, known bool) {
	fast, slow := e.Sides()
	a, b := e.Usage[fast], e.Usage[slow]
	if a.Idle == nil || b.Idle == nil || b.Real <= a.Real {
		return 0, 0, false
	}
	return (b.Others() - a.Others()) / (b.Real - a.Real), (*b.Idle - *a.Idle) / (b.Real - a.Real), true
}

const inKernel, outsideKernel = "in the kernel", "outside the kernel"

// place returns on which of those two sides the profile finds most of the step, or "".
func (e writer) place() string {
	if e.Profile == nil {
		return ""
	}
	var kernel, programs float64
	for _, row := range e.Profile.Files.Rows {
		if row.File == evidence.KernelFile {
			kernel += row.Extra
		} else {
			programs += row.Extra
		}
	}
	switch enough := most*e.Profile.Step() + e.Profile.Margin; {
	case programs >= enough:
		return outsideKernel
	case kernel >= enough:
		return inKernel
	}
	return ""
}

func (e writer) concludeSplit(s *section, split evidence.Split) {
	step := "The difference of " + phrase.Seconds(split.Step)
	share := func(x float64) string { return percent(min(max(x, 0), 1)) }
	others, idle, known := e.offCommand()
	idling := "sleep"
	if e.Usage[0].DiskRequests+e.Usage[1].DiskRequests > 0 {
		idling = "sleep or waiting for the disk"
	}
	switch {
	case others >= most:
		s.conclude("%s is mostly the work of other processes, such as a server (%s).", step, share(others))
		return
	case idle >= most:
		s.conclude("%s is mostly %s (%s), in which nothing in the guest ran.", step, idling, share(idle))
		return
	case known && others+idle > 1-most:
		s.conclude("%s is about %s the command's own work, %s that of other processes and %s %s.", step, share(1-others-idle), share(others), share(idle), idling)
		return
	case split.Waiting >= most: // the sum of user and system time is exact, whatever the tick
		s.conclude("%s is mostly waiting (%s), which is neither user nor system time.", step, share(split.Waiting))
		return
	case !split.Resolved() && e.place() != "":
		s.conclude("%s lies mostly %s, as the profile shows.", step, e.place())
		return
	case !split.Resolved():
		s.conclude("%s cannot be split into user and system time: the kernel's tick is too coarse.", step)
		return
	case split.Mostly(split.User):
		s.conclude("%s is mostly user time (%s).", step, share(split.User))
	case split.Mostly(split.Sys):
		s.conclude("%s is mostly system time (%s).", step, share(split.Sys))
	default:
		s.conclude("%s is about %s user time and %s system time.", step, share(split.User), share(split.Sys))
	}
	s.note("The kernel samples the split at each tick, so each share is good to about %.0f percentage points.", math.Ceil(100*split.Margin))
}
