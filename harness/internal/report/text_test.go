package report

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/internal/image"
)

const (
	absent  = runtest.Absent
	fails   = runtest.Fails
	timeOut = runtest.TimeOut
)

type format = func(io.Writer, *record.Run) error

func textOn(term doc.Terminal) format {
	return func(w io.Writer, run *record.Run) error { return writeText(New(run), w, term) }
}

var formats = func() map[string]format {
	all := map[string]format{}
	for _, name := range Formats {
		all[name] = against(nil, name)
	}
	return all
}()

// compared judges a run, and compares it with earlier unless that is nil.
func compared(run, earlier *record.Run) (*Sheet, error) {
	s := New(run)
	if earlier == nil {
		return s, nil
	}
	return s, s.Compare(earlier)
}

func against(earlier *record.Run, name string) format {
	return func(w io.Writer, run *record.Run) error {
		r, err := compared(run, earlier)
		if err != nil {
			return err
		}
		return r.Write(w, name, doc.Terminal{})
	}
}

func render(t testing.TB, f format, run *record.Run) string {
	t.Helper()
	var out strings.Builder
	if err := f(&out, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMatrix(t *testing.T) {
	got := render(t, formats["text"], runtest.Line(0.2, 0.3, 0.3).Control(0.01, 0.01, 0.01).Run(t))
	want := `Times are medians on the instruction clock (engine: icount), which counts instructions and takes each as 1 ns.
User and system time are left out under 100 ms, because the kernel splits them by its timer tick.

w
                          a              b            c
  subject  real    200.0 ms       300.0 ms     300.0 ms
           user    150.0 ms       225.0 ms     225.0 ms
           sys     50.00 ms       75.00 ms     75.00 ms
           ratio              1.50x slower   +0.0% same
  control  real    10.00 ms       10.00 ms     10.00 ms
           ratio                     +0.0%        +0.0%

w: b -> c is the same, within 5%, counting instructions.
w: a -> b is 1.50x slower (1.49x to 1.51x), from 200.0 ms to 300.0 ms, counting instructions.
  Only the subject stepped: the control's time changed by +0.0%.
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func bisected(outcome record.Outcome, bracket *record.Bracket, seconds ...float64) *runtest.Builder {
	b := runtest.Line(seconds...)
	b.Bisection = &record.Bisection{Series: b.Plan.Series()[0], First: "a", Last: "e", Outcome: outcome, Bracket: bracket,
		Visited: []string{"a", "e"}, Notes: []string{"a remark"}}
	return b
}

func TestSentences(t *testing.T) {
	for name, c := range map[string]struct {
		run      *runtest.Builder
		headline string
		says     []string
	}{
		"same": {line(1, 1, 1), "No change between the measured releases",
			[]string{"every measured pair from a to c is the same, within 5%", "!slower"}},
		"one release":      {line(1), "No two releases to compare", []string{"no pair to compare"}},
		"worse and better": {line(1, 2, 1), "w got slower with b; w got faster with c", []string{"a -> b is 2.00x slower", "b -> c is 2.00x faster"}},
		"a fix":            {line(2, 1), "w is faster since b", []string{"a -> b is 2.00x faster"}},
		"two steps":        {line(1, 2, 4), "w got slower in 2 brackets", []string{"a -> b is 2.00x slower", "b -> c is 2.00x slower"}},
		"everything":       {line(1, 2).Control(1, 2), "w is slower since b", []string{"Everything stepped", "!Only"}},
		"mostly":           {line(1, 4).Control(1, 1.5), "w is slower since b", []string{"clearly more than the control"}},
		"failed control":   {line(1, 2).Control(1, fails), "w is slower since b; 1 cell failed", []string{"not known whether only the subject"}},
		"drift":            {line(1, 1.03, 1.06, 1.09), "w got slower between a and d", []string{"the drift over a -> d is 1.090x slower"}},
		"time-out": {line(1, timeOut), "w is slower since b",
			[]string{"a -> b is at least 60.0x slower", ">= 60.00 s", "takes at least 60.00 s, on b"}},
		"time-out mended": {line(timeOut, 1), "w is faster since b", []string{"at least 60.0x faster"}},
		"two time-outs":   {line(timeOut, timeOut), "Undecided in 1 of 1 pair", []string{"a -> b is undecided, counting instructions.", "raise timeout"}},
		"bridged": {line(1, fails, 2), "w got slower between a and c; 1 cell failed", []string{"a -> c is 2.00x slower", "wider because b failed",
			`b failed at stage "run" with status 7: the command failed`, "| no such file", "| login:", "1 of 3 cells failed"}},
		"left out": {line(1, absent, 2).With(func(b *runtest.Builder) { b.Plan.Workloads[0].Only = []string{"a", "c"} }),
			"w got slower between a and c", []string{"the matrix file leaves out b", "!failed"}},
		"interrupted": {line(1, absent, 2).With(func(b *runtest.Builder) { b.Complete = false }),
			"w got slower between a and c (the run is incomplete)", []string{"did not reach b", "not run", "interrupted", "--resume"}},
		"records lost": {line(1, 1, absent), "No change between the measured releases (the run is incomplete)", []string{"no record of w on c"}},
		"waited": {line(1, 2).Each("", func(s *record.Sample) { s.User, s.Sys = 0, 0 }), "Undecided in 1 of 1 pair",
			[]string{"a -> b is undecided", "use --clock wall", "!slower"}},
		"many undecided": {line(1, 1, 1, 1, 1).Each("", func(s *record.Sample) { s.BlocksIn = 9 }), "Undecided in 4 of 4 pairs",
			[]string{"4 pairs are undecided", "a -> b, b -> c, c -> d and d -> e", "read the disk"}},
		"other work": {line(1, 1, 1).Each("c", func(s *record.Sample) { s.Output = 0 }), "No change between the measured releases",
			[]string{"Warning: the output went from 100 to 0 bytes"}},
		"two engines": {line(1, 9).Wall("h").Each("b", func(s *record.Sample) { s.Engine = "kvm" }), "Undecided in 1 of 1 pair",
			[]string{"wall clock (engine: tcg for a; kvm for b)", "different hosts or engines", "!9.00x"}},
		"known": {line(1, 2).Known("a", "b", 3), "w is slower since b", []string{"It is known, and within its max_ratio of 3."}},
		"shard": {line(1, 2, 3, 4).Part(2, 2), "Shard 2 of 2, not yet merged", []string{"shard 2 of 2", "3.000 s", "!not run", "!slower"}},
		"variant": {runtest.Sweep(), "w is slower since b",
			[]string{"w n=4000 +cure: against unchanged b, the variant is 30.0x faster", "!no pair"}},
		"remarks": {line(1, 1).With(func(b *runtest.Builder) {
			b.Images = []record.ImageUse{{Release: "b", Workload: "w", Provenance: image.Provenance{Notes: []string{"it boots another kernel"}}}}
			b.Records = append(b.Records, record.Record{CellID: b.Records[0].CellID, Retry: &record.Failure{Stage: "boot", Message: "no answer"}})
		}), "No change between the measured releases", []string{"Note on b: it boots another kernel.", `Note on a: tried again after a failure at stage "boot": no answer.`}},
		"images built out of order": {line(1, 1).With(func(b *runtest.Builder) {
			own := image.Provenance{Notes: []string{"it is the user's own disk"}}
			b.Images = []record.ImageUse{{Release: "b", Workload: "w", Provenance: own}, {Release: "a", Workload: "w", Provenance: own}}
		}), "No change between the measured releases", []string{"Note on a and b: "}},
		"narrowed": {bisected(record.Narrowed, &record.Bracket{From: "c", To: "d"}, 1, absent, 1, 2, 2), "w is slower since d",
			[]string{"narrowed the change to c -> d: slower.", "Note: a remark.", "visited 2 of 5 releases", "!failed", "!not run", "!no record"}},
		"steered": {bisected(record.Narrowed, &record.Bracket{From: "c", To: "d"}, 1, absent, 1.05, 2, 2), "w is slower since d",
			[]string{"did not need a verdict on a -> c", "!change threshold"}},
		"range": {bisected(record.Range, &record.Bracket{From: "a", To: "e", Skipped: []string{"b", "c", "d"}}, 1, absent, fails, absent, 2),
			"The bisection can give only a range: the change lies within a -> e; 1 cell failed",
			[]string{"did not visit b and d", "because c failed", "may also have come with b, c and d"}},
		"same ends": {bisected(record.SameEnds, nil, 1, absent, absent, absent, 1),
			"There is nothing to bisect: the ends, a and e, are the same", []string{"!slower"}},
		"failed end": {bisected(record.EndFailed, nil, 1, absent, absent, absent, fails),
			"The bisection could not start: one of the ends, a and e, failed; 1 cell failed", []string{"e failed at stage"}},
	} {
		t.Run(name, func(t *testing.T) {
			run := c.run.Run(t)
			runtest.Says(t, render(t, formats["text"], run), c.says...)
			if got := New(run).headline(); got != c.headline {
				t.Errorf("the headline is %q, want %q", got, c.headline)
			}
			for _, f := range formats {
				render(t, f, run)
			}
		})
	}
}

func TestOneCauseIsToldOnce(t *testing.T) {
	b := runtest.Sweep()
	for _, s := range b.Plan.Series() {
		b.Row(s, plan.Subject, fails)
	}
	if text := render(t, formats["text"], b.Run(t)); strings.Count(text, "no such file") != 1 {
		t.Error(text)
	}
}

func TestTornLine(t *testing.T) {
	dir := runtest.Line(1, 2).Write(t)
	path := filepath.Join(dir, store.RecordsFile)
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, data[:len(data)-20], 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	runtest.Says(t, render(t, formats["text"], runtest.Open(t, dir)), "a -> b is 2.00x slower", "one sample is lost")
}

func TestThirtyReleasesWrap(t *testing.T) {
	text := render(t, textOn(doc.Terminal{Width: 80}), runtest.Long().Run(t))
	heads := ""
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "  ") && len(line) > 81 {
			t.Errorf("too long: %q", line)
		}
		if strings.HasPrefix(line, "          ") && strings.Contains(line, "build-") {
			heads += line
		}
	}
	if got := strings.Fields(heads); len(got) != 30 || got[29] != "build-30" {
		t.Errorf("the columns are %q", got)
	}
}

func TestColourOnlyWhenAsked(t *testing.T) {
	run := runtest.Line(1, 2).Run(t)
	runtest.Says(t, render(t, textOn(doc.Terminal{Colour: true, Width: 80}), run), "\x1b[1;31m2.00x slower\x1b[0m")
	runtest.Says(t, render(t, textOn(doc.Terminal{Width: 80}), run), "!\x1b")
}
