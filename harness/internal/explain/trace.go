package explain

import (
	"cmp"
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/explain/trace"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/image"
)

var (
	//go:embed scripts/strace.sh
	straceScript string
	//go:embed scripts/ktrace.sh
	ktraceScript string
)

// A tracer is how one system's calls are counted.
type tracer struct {
	name, script string
	parse        trace.Parser
	exit         string // the call that ends a process
	// A trace is cut after so many calls, or so many seconds on the guest's clock. Under emulation
	// strace takes a millisecond for a call and ktrace a fifth of that, so either is done in half a minute.
	calls   int64
	seconds float64
}

var tracers = map[string]tracer{
	image.OSLinux:   {"strace", straceScript, trace.Strace, "exit_group", 30_000, 120},
	image.OSFreeBSD: {"ktrace", ktraceScript, trace.Kdump, "exit", 150_000, 30},
}

const (
	// callSeconds is about what a cheap call takes. It turns system time into a guess at the calls.
	callSeconds = 2e-6
	// A ktrace file is bounded inside the guest, since none of it is sent before the end.
	ktraceBytesPerCall = 130
	// mostUntraced is the longest command that a size is chosen for, in seconds.
	mostUntraced = 10
	// traceTime, on the guest's clock, ends a script whose own limit has failed.
	traceTime = 3 * time.Minute
)

// An attempt is a size to trace at: for each side, its parameters and what it takes untraced.
type attempt [2]timedSize

// attempts returns the size to trace both sides at, and a smaller one if there is any.
func attempts(sides [2]*side) []attempt {
	var own attempt
	for i, s := range sides {
		own[i] = timedSize{params: s.cell.Params, usage: s.usage}
	}
	all := []attempt{own}
	param := axis(sides[0].workload)
	if param != nil && bySize(own[0].params[param.Name], own[1].params[param.Name]) == 0 {
		for _, a := range slices.Backward(sides[0].sizes) {
			i := slices.IndexFunc(sides[1].sizes, func(b timedSize) bool { return b.Size == a.Size })
			if i >= 0 && a.Size < sizeOf(own[0].params[param.Name]) {
				all = append(all, attempt{a, sides[1].sizes[i]})
			}
		}
	}
	fits := func(a attempt, i int) bool {
		u, t := a[i].usage, sides[i].tracer()
		return !u.TimedOut && u.Sys/callSeconds <= float64(t.calls) && u.Real < mostUntraced
	}
	for len(all) > 1 && (!fits(all[0], 0) || !fits(all[0], 1)) {
		all = all[1:]
	}
	if len(all) > 2 {
		return []attempt{all[0], all[2]} // a second try is at a quarter of the size
	}
	return all
}

func (s *side) tracer() tracer { return tracers[s.recipe.Image.OS()] }

// trace counts both sides' calls.
func (x *Explainer) trace(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	var sums [2]*trace.Summary
	var calls evidence.Calls
	for _, at := range attempts(sides) {
		err := x.both(sides, func(i int, s *side) (err error) {
			sums[i], calls.Traces[i], err = s.traceAt(ctx, at[i])
			return s.tolerate(err, evidence.Gap{Topic: evidence.OfCalls})
		})
		if err != nil {
			return err
		}
		if sums[0] == nil || sums[1] == nil || calls.Traces[0].Complete() && calls.Traces[1].Complete() {
			break
		}
	}
	sides[0].traced, sides[1].traced = true, true
	if sums[0] == nil || sums[1] == nil {
		e.Gaps = append(e.Gaps, evidence.Gap{Topic: evidence.OfSoftware, Cause: evidence.NoTrace})
		return nil
	}
	_, slow := e.Sides()
	calls.Rows = trace.Compare(sums, slow)
	nameOutput(calls.Rows)
	e.Calls = &calls
	for i, s := range sides {
		s.used, s.loaded = sums[i].Paths(), sums[i].Loaded
	}
	return nil
}

// traceFolder is where the scripts keep their files in a guest.
var traceFolder = provision.ScriptPath("trace") + ".d"

// nameOutput gives the pipe that the scripts make its usual name.
func nameOutput(calls []evidence.Call) {
	for _, call := range calls {
		for i, f := range call.Files {
			if f.Path == traceFolder+"/output" {
				call.Files[i].Path = "stdout"
			}
		}
	}
}

// traceAt traces one call of the command, and parses the trace as it comes.
func (s *side) traceAt(ctx context.Context, at timedSize) (sum *trace.Summary, t evidence.Trace, err error) {
	tr := s.tracer()
	t = evidence.Trace{Tracer: tr.name, Params: at.params, Seconds: at.usage.Real}
	err = s.with(ctx, at.params, "trace", func(g Guest) error {
		img, err := s.Image(ctx, s.recipe)
		if err != nil {
			return err
		}
		limited, cancel := context.WithCancel(ctx)
		defer cancel()
		from, to := io.Pipe()
		ended := make(chan error, 1)
		go func() {
			ended <- g.Stream(limited, s.traceScript(at), traceTime, to)
			to.Close()
		}()
		sum, _ = tr.parse(from, cmp.Or(img.WorkDir, "/root"), tr.calls) // the pipe is closed without an error
		from.Close()
		if sum.Cut {
			cancel()
		}
		err = <-ended
		// FreeBSD 5.0 marks no loss in the trace itself.
		if strings.Contains(g.Console(), "Out of ktrace request objects.") {
			sum.Drops = max(sum.Drops, 1)
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case sum.Total == 0 && errors.As(err, new(*record.Failure)):
			return err
		case sum.Total == 0:
			return &record.Failure{Stage: "script", Message: "it recorded no calls in time"}
		case sum.Cut:
			t.Cut = evidence.OverLimit
		case !s.endedWell(err):
			return err
		}
		return nil
	})
	if err != nil {
		return nil, t, err
	}
	t.Total, t.Drops, t.Skipped = sum.Total, sum.Drops, sum.Skipped
	if exits := sum.Calls[tr.exit]; exits != nil {
		t.Processes = exits.Count
	}
	return sum, t, nil
}

func (s *side) traceScript(at timedSize) string {
	tr := s.tracer()
	if at.usage.TimedOut { // there is no end to wait for
		tr.seconds = min(tr.seconds, math.Ceil(at.usage.Real))
	}
	return s.asSample(tr.script, strconv.Itoa(int(tr.seconds)), trace.CutMark, fmt.Sprint(tr.calls*ktraceBytesPerCall))
}

// asSample runs prepare, as a sample does, and then a script that wraps the
// command. Its first arguments are the command's script and an empty folder.
func (s *side) asSample(wrapper string, args ...string) string {
	start := "mkdir " + traceFolder + "\n"
	if s.workload.Prepare != "" {
		start += `"$SLOWSINCE_SHELL" -e ` + provision.ScriptPath("prepare") + " >/dev/null\n"
	}
	args = append([]string{provision.ScriptPath(string(s.cell.Case)), traceFolder}, args...)
	return start + script.With(wrapper, args...)
}

// endedWell reports whether a wrapper's error is only an exit status that the workload allows.
func (s *side) endedWell(err error) bool {
	f, failed := errors.AsType[*record.Failure](err)
	return failed && f.Exit != nil && slices.Contains(s.workload.OKExit, *f.Exit)
}
