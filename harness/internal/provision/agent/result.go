package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// Bounds on what a guest may claim. The agent itself sends no more.
const (
	mostExits, mostLeft, mostBlocks = 64, 4, 160
	maxName                         = 20
)

// A Result is one run of a command.
type Result struct {
	record.Sample
	Stderr string // its end
	// Exits are the programs within the script that did not end with 0.
	Exits []Exit

	withheld float64 // the seconds that the agent took from it, which Real leaves out
	digest   string  // of both streams
	streams  [2]stream
}

// A stream is what the agent said of stdout or stderr.
type stream struct {
	size   int64
	shown  bool
	text   string   // its start, if shown
	blocks []string // digests of all its lines, if they were asked for and it is too long to show
}

// ParseResult reads the output of "agent time" or "agent do".
func ParseResult(output string) (Result, error) {
	l := parse(output, "sample")
	r := Result{Stderr: l.bytes("stderr", l.fields["stderr"]), Sample: record.Sample{
		Real: l.seconds("real", maxSeconds), User: l.seconds("user", maxSeconds), Sys: l.seconds("sys", maxSeconds),
		MaxRSS: l.count("maxrss"), MinorFault: l.count("minflt"), MajorFault: l.count("majflt"),
		BlocksIn: l.count("inblock"), Voluntary: l.count("nvcsw"), Forced: l.count("nivcsw"),
		Exit: int(l.count("exit")), TimedOut: l.count("timeout") != 0, Output: l.count("output"),
	}}
	r.digest = fmt.Sprintf("%x", l.bytes("digest", fmt.Sprintf("%.32s", l.fields["digest"])))
	r.Digest = fmt.Sprintf("%.16s", r.digest)
	r.streams = [2]stream{l.stream(output, "stdout", r.Output), l.stream(output, "stderr", l.count("errors"))}
	for _, entry := range first(mostExits, l.list("exits")) {
		if len(entry) >= 2 {
			r.Exits = append(r.Exits, Exit{Name: name(entry[2:]), Status: int(entry[0]), Abnormal: entry[1] != 0})
		}
	}
	r.Work = &record.Work{ExitsUnknown: !l.has("exits")}
	if l.has("together") {
		r.readTimed(l)
	}
	if l.err == nil && r.Real < 1e-9 {
		l.err = errors.New("the guest's clock stands still: a command took no time")
	}
	return r, l.err
}

// readTimed reads what only "agent time" tells.
func (r *Result) readTimed(l *line) {
	r.DiskRequests, r.DiskFlushes = l.count("disk"), l.count("flushes")
	r.ServerRSS, r.ServerCPU = l.count("servers"), l.nanoseconds("unwaited")
	r.MaxRSS = max(r.MaxRSS, l.count("orphans"))
	if together := l.count("together"); together > r.MaxRSS {
		r.MaxRSS, r.LargestRSS = together, r.MaxRSS
	}
	if l.has("looks") && l.count("looks") > 0 {
		r.Work.Ready = float64(l.count("ready")) / float64(l.count("looks"))
	}
	if l.has("withheld") {
		r.withheld = min(l.nanoseconds("withheld"), r.Real/2)
		r.Real -= r.withheld
	}
	if l.has("idle") {
		r.Idle = new(l.nanoseconds("idle"))
	}
	r.Work.Late, r.Work.Busy = l.nanoseconds("late"), l.count("busy") != 0
	r.Work.Left = seq.Map(first(mostLeft, l.list("left")), name)
}

// stream reads the lines of one kind that come before the sample's.
func (l *line) stream(output, kind string, size int64) stream {
	s, text := stream{size: size}, strings.Builder{}
	for line := range strings.Lines(output) {
		if digits, ok := strings.CutPrefix(strings.TrimSpace(line), kind+" text="); ok {
			s.shown = true
			text.WriteString(l.bytes(kind, digits))
		} else if digits, ok := strings.CutPrefix(strings.TrimSpace(line), kind+" blocks="); ok {
			for digest := range slices.Chunk([]byte(l.bytes(kind, digits)), 4) {
				s.blocks = first(mostBlocks, append(s.blocks, fmt.Sprintf("%x", digest)))
			}
		}
	}
	s.text = text.String()
	return s
}

func first[T any](n int, list []T) []T { return list[:min(n, len(list))] }

func name(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxName)], "?") }
