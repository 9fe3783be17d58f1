package explanation

import (
	"fmt"
	"math"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const most = evidence.Most

func (e writer) timeSection() section {
	s, a, b := section{title: "Where the time went"}, e.Usage[0], e.Usage[1]
	if a.TimedOut || b.TimedOut {
		s.note("Left out: the kernel's figures for a command that timed out lack the processes that were killed. " +
			"Raise timeout, or lower the size.")
		return s
	}
	split := e.Split()
	table := e.newTable("", true, number("difference"))
	whole := "real"
	if e.inCPUTime() {
		whole = "CPU time"
	}
	table.Add(whole, timeOf(a), timeOf(b), signed(b.Real-a.Real, phrase.Seconds))
	part := func(label string, x, y float64) {
		difference := ""
		if split.Resolved() && a.Splits() && b.Splits() {
			difference = signed(y-x, phrase.Seconds)
		}
		table.Add(label, cpuTime(a, x), cpuTime(b, y), difference)
	}
	if (a.Splits() || b.Splits()) && !e.BriefProcesses() {
		part("user", a.User, b.User)
		part("system", a.Sys, b.Sys)
	}
	if a.Idle != nil && b.Idle != nil {
		rest := func(label string, x, y float64) {
			if max(x/a.Real, y/b.Real) >= leastShown {
				table.Add(label, phrase.Seconds(x), phrase.Seconds(y), signed(y-x, phrase.Seconds))
			}
		}
		rest("other processes, such as servers", a.Others(), b.Others())
		rest("idle", *a.Idle, *b.Idle)
	}
	figure := func(label string, x, y int64) {
		table.Add(label, phrase.Number(x), phrase.Number(y), signed(y-x, phrase.Number))
	}
	figure("minor faults", a.MinorFault, b.MinorFault)
	figure("major faults", a.MajorFault, b.MajorFault)
	figure("voluntary context switches", a.Voluntary, b.Voluntary)
	figure("forced context switches", a.Forced, b.Forced)
	figure("peak memory (KiB)", a.MaxRSS, b.MaxRSS)
	if a.ServerRSS+b.ServerRSS > 0 {
		figure("peak memory of servers (KiB)", a.ServerRSS, b.ServerRSS)
	}
	s.figures = doc.Doc{table}

	if e.BriefProcesses() {
		s.note("The command runs many processes that are shorter than a tick, " +
			"and the kernel does not split those into user and system time.")
	} else if !a.Splits() || !b.Splits() {
		s.note("The tick cannot split less than %.0f ms of CPU time into user and system time.",
			1000*evidence.LeastSplit)
	}
	if e.Comparison.Change != verdict.Same && split.Step > 0 {
		e.concludeSplit(&s)
	}
	if e.Calls == nil && split.Resolved() {
		s.note("The split is wrong if the command runs many processes that are shorter than a tick, " +
			"which only a trace would show.")
	}
	return s
}

func (e writer) inCPUTime() bool { return e.OnProcessor() && e.Comparison.Processor.CPUTime }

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

// split is the step's split by the kernel's ticks or, where those are too few, by the profile.
func (e writer) split() evidence.Split {
	split, p := e.Split(), e.Profile
	if split.Resolved() || p == nil || atHostTimes(p) || userCodeOnly(p) && !e.inCPUTime() || p.Step() == 0 {
		return split
	}
	split.User, split.Sys, split.Margin = 0, 0, p.Margin/p.Step()
	if userCodeOnly(p) { // CPU time holds no waiting, so what was not sampled is the kernel's
		split.Sys = p.Waiting.Extra / p.Step()
	}
	for _, row := range p.Files.Rows {
		if row.File == evidence.KernelFile {
			split.Sys += row.Extra / p.Step()
		} else {
			split.User += row.Extra / p.Step()
		}
	}
	return split
}

// concludeSplit is part of the answer only where the profile names no function, which says more.
func (e writer) concludeSplit(s *section) {
	split := e.split()
	share := func(x float64) string { return percent(min(max(x, 0), 1)) }
	others, idle, known := e.offCommand()
	idling := "sleep"
	if e.Usage[0].DiskRequests+e.Usage[1].DiskRequests > 0 {
		idling = "sleep or waiting for the disk"
	}
	say := func(format string, args ...any) {
		s.say(e.functionSentence() == "" && e.Saving == nil,
			"The difference of "+phrase.Seconds(split.Step)+" is "+fmt.Sprintf(format, args...)+".")
	}
	switch {
	case others >= most:
		say("mostly the work of other processes, such as a server (%s)", share(others))
	case idle >= most:
		say("mostly %s (%s), in which nothing in the guest ran", idling, share(idle))
	case known && others+idle > 1-most:
		say("about %s the command's own work, %s that of other processes and %s %s",
			share(1-others-idle), share(others), share(idle), idling)
	case split.Waiting >= most && e.Engine == plan.Host:
		say("mostly waiting (%s), which on a busy host includes the wait for a core", share(split.Waiting))
	case split.Waiting >= most: // the sum of user and system time is exact, whatever the tick
		say("mostly waiting (%s), which is neither user nor system time", share(split.Waiting))
	case !split.Resolved():
		s.conclude("The difference cannot be split into user and system time: the kernel's tick is too coarse.")
	case split.Mostly(split.User):
		say("mostly user time (%s)", share(split.User))
	case split.Mostly(split.Sys):
		say("mostly system time (%s)", share(split.Sys))
	case split.Waiting > split.Margin:
		say("about %s user time, %s system time and %s waiting",
			share(split.User), share(split.Sys), share(split.Waiting))
	default:
		say("about %s user time and %s system time", share(split.User), share(split.Sys))
	}
	if split.Resolved() {
		s.note("The shares of user and system time are sampled, and good to about %.0f percentage points.",
			math.Ceil(100*split.Margin))
	}
}
