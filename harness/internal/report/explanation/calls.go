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
	// namedCalls is the most calls that a sentence names.
	namedCalls = 3
)

func (e writer) callsSection() section {
	s, c := e.newSection("System calls", evidence.OfCalls), e.Calls
	if c == nil {
		return s
	}
	if c.Traces[0].Cut != "" && c.Traces[1].Cut != "" { // the counts would differ by where each happened to end
		s.note("Left out: both traces were cut short, after %s and %s calls. "+
			`To have a smaller size traced, name a parameter under "size".`,
			phrase.Number(c.Traces[0].Total), phrase.Number(c.Traces[1].Total))
		return s
	}
	table := e.newTable("call", true, number("difference"), doc.Column{Title: "on"})
	row := func(name string, n [2]int64, on string) {
		table.Add(name, phrase.Number(n[0]), phrase.Number(n[1]), signed(n[1]-n[0], phrase.Number), on)
	}
	var largest int64
	for _, call := range c.Rows {
		largest = max(largest, evidence.Distance(call.Counts))
	}
	for _, call := range c.Rows {
		var files []string
		for _, f := range call.Files {
			if float64(evidence.Distance(f.Counts)) >= leastShown*float64(largest) {
				files = append(files, fmt.Sprintf("%s (%s)", f.Path, signed(f.Counts[1]-f.Counts[0], phrase.Number)))
			}
		}
		row(callLabel(call), call.Counts, strings.Join(files, ", "))
		if len(call.Members) > 1 {
			s.note("The %s is %s.", callLabel(call), phrase.List(call.Members))
		}
	}
	row("all calls", [2]int64{c.Traces[0].Total, c.Traces[1].Total}, "")
	s.figures = doc.Doc{table}
	e.describeTraces(&s)
	if e.Comparison.Change != verdict.Same {
		weight, account := e.weighCalls()
		s.say(account, e.nameExtraCalls(&s))
		s.conclude("%s", weight)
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
	s.note("Counted with %s.", phrase.List(slices.Compact([]string{traces[0].Tracer, traces[1].Tracer})))
	if size := e.reduced(); size != "" {
		s.note("To bound the trace, it was taken at a smaller size: %s.", size)
	}
	for i, t := range traces {
		if t.Cut != "" {
			s.note("The trace on %s was cut short, so its counts are lower bounds.", names[i])
		}
		if t.Drops > 0 {
			s.note("On %s, %s lost records in %s, so its counts are lower bounds.",
				names[i], t.Tracer, phrase.Count(int(t.Drops), "place"))
		}
		if t.Skipped > 0 {
			s.note("On %s, %s of the trace could not be read.", names[i], phrase.Count(int(t.Skipped), "line"))
		}
	}
}

// extraCalls returns the few calls that make up most of the excess. One that only takes
// another's place is not among them, and the section says so.
func (e writer) extraCalls(s *section) (extra []evidence.Call) {
	fast, slow := e.Sides()
	if !e.Calls.Traces[fast].Complete() {
		return nil // what looks like an excess may be what the other side lost
	}
	least := leastExtra / 2 * float64(e.Calls.Traces[fast].Total)
	for _, call := range e.Calls.Rows {
		n := e.excess(call.Counts)
		if n <= least || len(extra) == namedCalls {
			continue
		}
		if old := e.replacedBy(call); old != nil {
			s.conclude("Where %s calls %s, %s calls %s about as often.",
				e.names()[fast], callLabel(*old), e.names()[slow], callLabel(call))
			continue
		}
		extra, least = append(extra, call), max(least, n/4)
	}
	return extra
}

// excess returns how many more the slower side counts.
func (e writer) excess(counts [2]int64) float64 {
	fast, slow := e.Sides()
	return float64(counts[slow] - counts[fast])
}

// nameExtraCalls returns a sentence on the extra calls and the files that they are on, or "".
func (e writer) nameExtraCalls(s *section) string {
	fast, slow := e.Sides()
	extra := e.extraCalls(s)
	if len(extra) == 0 {
		return ""
	}
	on := make([]string, len(extra))
	for i, call := range extra {
		if len(call.Files) > 0 && e.excess(call.Files[0].Counts) >= most*e.excess(call.Counts) {
			on[i] = ", mostly on " + call.Files[0].Path
		}
	}
	shared := ""
	if slices.Min(on) == slices.Max(on) {
		shared, on = on[0], make([]string, len(extra))
	}
	against := func(n [2]int64) string { return phrase.Number(n[slow]) + " against " + phrase.Number(n[fast]) }
	var names []string
	for i, call := range extra {
		name := callLabel(call)
		if len(call.Members) > 1 {
			name = "the " + name
		}
		names = append(names, fmt.Sprintf("%s (%s%s)", name, against(call.Counts), on[i]))
	}
	where := e.names()[slow]
	if size := e.reduced(); size != "" {
		where += " at " + size
	}
	sentence := fmt.Sprintf("The extra calls on %s are %s%s.", where, phrase.List(names), shared)
	if t := e.Calls.Traces; t[slow].Complete() && t[slow].Total < t[fast].Total {
		sentence += " In all it makes fewer calls (" + against([2]int64{t[0].Total, t[1].Total}) + ")."
	}
	return sentence
}

// replacedBy returns a call that the slower side has dropped about as often as it has added this one, or nil.
func (e writer) replacedBy(call evidence.Call) *evidence.Call {
	gained := e.excess(call.Counts)
	for i, old := range e.Calls.Rows {
		if math.Abs(gained+e.excess(old.Counts)) <= leastExtra*gained {
			return &e.Calls.Rows[i]
		}
	}
	return nil
}

// weighCalls says whether the calls can be the cause, and reports whether they account for most of the
// step. A call's cost is system time, so more calls beside a step in user time are a symptom at most.
func (e writer) weighCalls() (sentence string, account bool) {
	fast, slow := e.Sides()
	a, b, split := e.Calls.Traces[fast], e.Calls.Traces[slow], e.split()
	extra := float64(b.Total - a.Total)
	each := (b.Seconds - a.Seconds) * min(split.Sys, 1) / extra
	others, _, _ := e.offCommand()
	const not = "The system calls do not account for the difference: "
	const open = "Whether the system calls account for the difference is open: "
	switch {
	case split.Mostly(split.User):
		return not + "their cost is system time, and it is user time that grew. They are a clue at most.", false
	case others >= most:
		return not + "only the command was traced, and it is other processes that take longer.", false
	case split.Waiting >= most:
		return "The counts of system calls do not show what the command waited for.", false
	case !split.Resolved():
		return open + "its share of system time is not known.", false
	case !a.Complete() || !b.Complete():
		return open + "the traces are incomplete.", false
	case b.Seconds <= a.Seconds:
		return open + "it does not show at the size that was traced.", false
	case split.Sys <= split.Margin:
		return not + "system time did not measurably grow.", false
	case extra <= leastExtra*float64(a.Total) && b.Seconds < e.Usage[slow].Real/2: // a cache may hold the smaller input
		return open + "there are no more of them at the smaller size that was traced.", false
	case extra <= leastExtra*float64(a.Total):
		return "The number of system calls does not account for the difference: " +
			"the kernel takes longer over the calls, or over faults and interrupts." + e.clockCaveat(), false
	case each > dearestCall:
		return "The number of system calls accounts for the difference only if the extra ones are costly: " +
			"it comes to " + phrase.Seconds(each) + " of system time for each." + e.clockCaveat(), false
	}
	sentence = "The extra calls can account for the system time, at about " + phrase.Seconds(each) + " each"
	if !split.Mostly(split.Sys) {
		return sentence + ", but not for the rest.", false
	}
	return sentence + ".", true
}

func (e writer) clockCaveat() string {
	if !e.Clock.Repeatable() || phrase.OnProcessor(e.Comparison) || e.Software[0].Kernel == e.Software[1].Kernel {
		return ""
	}
	return " The kernels differ, and the instruction clock counts cheap and costly instructions alike: " +
		"confirm this on a host that has KVM."
}
