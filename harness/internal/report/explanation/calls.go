package explanation

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

const (
	// dearestCall is the most that extra calls may cost each, in seconds, to
	// explain a step by their number. Under the instruction clock, calls on
	// cached files take 1 to 20 µs.
	dearestCall = 50e-6
	// leastExtra is the share by which the calls must outnumber the other side's.
	leastExtra = 0.1
	// leastShown is the share of the largest difference that a file must hold to be named.
	leastShown = 0.01
)

func (e writer) callsSection() section {
	s, c := e.newSection("System calls", evidence.OfCalls), e.Calls
	if c == nil {
		return s
	}
	if c.Traces[0].Cut != "" && c.Traces[1].Cut != "" { // the counts would differ by where each happened to end
		s.note("Left out: both traces were cut short, after %s and %s calls. To have a smaller size traced, name a parameter under \"size\".",
			phrase.Number(c.Traces[0].Total), phrase.Number(c.Traces[1].Total))
		return s
	}
	s.Table = e.newTable("call", true, number("difference"), doc.Column{Title: "on"})
	row := func(name string, n [2]int64, on string) {
		s.Table.Add(name, phrase.Number(n[0]), phrase.Number(n[1]), signedCount(n[1]-n[0]), on)
	}
	var largest int64
	for _, call := range c.Rows {
		largest = max(largest, evidence.Distance(call.Counts))
	}
	for _, call := range c.Rows {
		var files []string
		for _, f := range call.Files {
			if float64(evidence.Distance(f.Counts)) >= leastShown*float64(largest) {
				files = append(files, fmt.Sprintf("%s (%s)", f.Path, signedCount(f.Counts[1]-f.Counts[0])))
			}
		}
		row(callLabel(call), call.Counts, strings.Join(files, ", "))
		if len(call.Members) > 1 {
			s.note("The %s is %s.", callLabel(call), phrase.List(call.Members))
		}
	}
	row("all calls", [2]int64{c.Traces[0].Total, c.Traces[1].Total}, "")
	e.describeTraces(&s)
	if e.Comparison.Change != verdict.Same {
		e.nameExtraCalls(&s)
		e.weighCalls(&s)
	}
	return s
}

func callLabel(c evidence.Call) string {
	if len(c.Members) > 1 {
		return c.Name + " family"
	}
	return c.Name
}

// reduced returns the parameters of the traces, if they are not the cells' own.
func (e writer) reduced() string {
	a, b := e.Calls.Traces[0].Params.String(), e.Calls.Traces[1].Params.String()
	if a == e.Cells[0].Params.String() && b == e.Cells[1].Params.String() {
		return ""
	}
	return phrase.List(slices.Compact([]string{a, b}))
}

func (e writer) describeTraces(s *section) {
	traces, names := e.Calls.Traces, e.names()
	s.note("Counted with %s, in runs that are not timings.", phrase.List(slices.Compact([]string{traces[0].Tracer, traces[1].Tracer})))
	if size := e.reduced(); size != "" {
		s.note("To bound the trace, it was taken at a smaller size: %s.", size)
	}
	for i, t := range traces {
		if t.Cut != "" {
			s.note("The trace on %s was cut short, so its counts are lower bounds.", names[i])
		}
		if t.Drops > 0 {
			s.note("On %s, %s lost records in %s, so its counts are lower bounds.", names[i], t.Tracer, phrase.Count(int(t.Drops), "place"))
		}
		if t.Skipped > 0 {
			s.note("On %s, %s of the trace could not be read.", names[i], phrase.Count(int(t.Skipped), "line"))
		}
	}
}

// extraCalls returns the few calls that make up most of the excess, and for each its file or "".
// It tells replaced of those that only take another's place.
func (e writer) extraCalls(replaced func(old, call evidence.Call)) (extra []evidence.Call, files []string) {
	fast, slow := e.Sides()
	if !e.Calls.Traces[fast].Complete() {
		return nil, nil // what looks like an excess may be what the other side lost
	}
	more := func(counts [2]int64) float64 { return float64(counts[slow] - counts[fast]) }
	for _, call := range e.Calls.Rows {
		if n := more(call.Counts); n > leastExtra/2*float64(e.Calls.Traces[fast].Total) && (extra == nil || len(extra) < 3 && n > more(extra[0].Counts)/4) {
			if old := e.replacedBy(call); old != nil {
				replaced(*old, call)
				continue
			}
			file := ""
			if len(call.Files) > 0 && more(call.Files[0].Counts) >= most*n {
				file = call.Files[0].Path
			}
			extra, files = append(extra, call), append(files, file)
		}
	}
	return extra, files
}

// onOneFile returns a clause that names the file that all the calls are mostly on, or "".
func onOneFile(files []string) string {
	if files[0] == "" || len(slices.Compact(slices.Clone(files))) > 1 {
		return ""
	}
	return ", mostly on " + files[0]
}

// callsClause names the extra calls for the opening sentences, if they account for most of the step.
func (e writer) callsClause() string {
	if e.Calls == nil {
		return ""
	}
	extra, files := e.extraCalls(func(_, _ evidence.Call) {})
	if len(extra) == 0 || !e.weighCalls(new(section)) {
		return ""
	}
	var names []string
	for _, call := range extra {
		names = append(names, call.Name)
	}
	_, slow := e.Sides()
	return fmt.Sprintf("%s makes more calls of %s%s", e.names()[slow], phrase.List(names), onOneFile(files))
}

func (e writer) nameExtraCalls(s *section) {
	fast, slow := e.Sides()
	traces := e.Calls.Traces
	extra, files := e.extraCalls(func(old, call evidence.Call) {
		s.conclude("Where %s calls %s, %s calls %s about as often.", e.names()[fast], callLabel(old), e.names()[slow], callLabel(call))
	})
	if len(extra) == 0 {
		return
	}
	on := onOneFile(files)
	var names []string
	for i, call := range extra {
		name, own := callLabel(call), ""
		if len(call.Members) > 1 {
			name = "the " + name
		}
		if on == "" && files[i] != "" {
			own = ", mostly on " + files[i]
		}
		names = append(names, fmt.Sprintf("%s (%s against %s%s)", name, phrase.Number(call.Counts[slow]), phrase.Number(call.Counts[fast]), own))
	}
	at := ""
	if size := e.reduced(); size != "" {
		at = " at " + size
	}
	fewer := ""
	if traces[slow].Complete() && traces[slow].Total < traces[fast].Total {
		fewer = fmt.Sprintf(" In all it makes fewer calls (%s against %s).", phrase.Number(traces[slow].Total), phrase.Number(traces[fast].Total))
	}
	s.conclude("The extra calls on %s%s are %s%s.%s", e.names()[slow], at, phrase.List(names), on, fewer)
}

// replacedBy returns the call that the slower side makes about as many fewer of as it makes more of this one, or nil.
func (e writer) replacedBy(call evidence.Call) *evidence.Call {
	fast, slow := e.Sides()
	gained := float64(evidence.Distance(call.Counts))
	for i, old := range e.Calls.Rows {
		if lost := float64(old.Counts[fast] - old.Counts[slow]); math.Abs(gained-lost) <= leastExtra*gained {
			return &e.Calls.Rows[i]
		}
	}
	return nil
}

// weighCalls says whether the calls can be the cause. A call's cost is system
// time, so more calls beside a step in user time are a symptom at most. It
// reports whether they account for most of the step.
func (e writer) weighCalls(s *section) bool {
	fast, slow := e.Sides()
	a, b, split := e.Calls.Traces[fast], e.Calls.Traces[slow], e.Split()
	extra := float64(b.Total - a.Total)
	each := (b.Seconds - a.Seconds) * min(split.Sys, 1) / extra
	others, _, _ := e.offCommand()
	const not, open = "The system calls do not account for the difference: ", "Whether the system calls account for the difference is open: "
	switch {
	case split.Mostly(split.User):
		s.conclude(not + "their cost is system time, and it is user time that grew. They are a clue at most.")
	case others >= most:
		s.conclude(not + "only the command was traced, and it is other processes that take longer.")
	case split.Waiting >= most:
		s.conclude("The counts of system calls do not show what the command waited for.")
	case !split.Resolved() && e.place() == outsideKernel:
		s.conclude(not + "their cost is in the kernel, and the extra time is not.")
	case !split.Resolved():
		s.conclude(open + "its share of system time is not known.")
	case !a.Complete() || !b.Complete():
		s.conclude(open + "the traces are incomplete.")
	case b.Seconds <= a.Seconds:
		s.conclude(open + "it does not show at the size that was traced.")
	case split.Sys <= split.Margin:
		s.conclude(not + "system time did not measurably grow.")
	case extra <= leastExtra*float64(a.Total):
		s.conclude("The number of system calls does not account for the difference (%s against %s): the kernel takes longer over the calls, or over faults and interrupts.",
			phrase.Number(b.Total), phrase.Number(a.Total))
		e.doubtClock(s)
	case each > dearestCall:
		s.conclude("The number of system calls accounts for the difference only if the extra ones are costly: it comes to %s of system time for each.", phrase.Seconds(each))
		e.doubtClock(s)
	case split.Mostly(split.Sys):
		s.conclude("The extra calls can account for the system time, at about %s each.", phrase.Seconds(each))
		return true
	default:
		s.conclude("The extra calls can account for the system time, at about %s each, but not for the rest.", phrase.Seconds(each))
	}
	return false
}

func (e writer) doubtClock(s *section) {
	if e.Clock.Repeatable() && e.Software[0].Kernel != e.Software[1].Kernel {
		s.conclude("The kernels differ, and the instruction clock counts cheap and costly instructions alike: confirm this with --clock wall.")
	}
}
