package verdict

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// printing returns a sample for each output.
func printing(outputs ...string) []record.Sample {
	samples := steady(1, len(outputs))
	for i, text := range outputs {
		stdout, stderr, _ := strings.Cut(text, "2>")
		samples[i].Stdout, samples[i].Stderr, samples[i].Output = record.NewExcerpt(stdout, "0"), stderr, int64(len(stdout))
	}
	return samples
}

func numbers(n int, line func(int) string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, line(i+1))
	}
	return text.String()
}

func TestOutputsAreCompared(t *testing.T) {
	plain := func(i int) string { return fmt.Sprint(i) }
	listing := func(date string) string {
		return numbers(999, func(i int) string { return fmt.Sprintf("-rw-r--r-- 1 u%d nogroup 0 %s f%d", i, date, i) })
	}
	for name, c := range map[string]struct {
		a, b []record.Sample
		want string
	}{
		"a count":         {printing("1000\n"), printing("0\n"), `line 1 went from "1000" to "0"`},
		"the order":       {printing("a\nb\n"), printing("b\na\n"), "line 1 went from"},
		"a warning":       {printing("a\n"), printing("a\n2>falling back\n"), `stderr differs: only the later side prints "falling back"`},
		"the middle":      {printing(numbers(999, plain)), printing(numbers(999, func(i int) string { return plain(i - i/100*100/i) })), "between lines 61 and 120"},
		"the last line":   {printing(numbers(999, plain) + "ok\n"), printing(numbers(999, plain) + "bad\n"), `line 1000 went from "ok"`},
		"beside a pid":    {printing("pid 7\nok\n", "pid 9\nok\n"), printing("pid 8\nbad\n", "pid 11\nbad\n"), `line 2 went from "ok"`},
		"dates":           {printing(listing("Dec 26 07:01")), printing(listing("Jan  3  2027")), ""},
		"timings":         {printing("took 0.52s, 9 MB/s\n"), printing("took 1.07s, 4 MB/s\n"), ""},
		"a pid":           {printing("pid 7\n", "pid 9\n"), printing("pid 8\n"), ""},
		"progress":        {printing("2>10%\r60%\rdone\n", "2>12%\rdone\n"), printing("2>5%\r9%\r80%\rdone\n"), ""},
		"a hash's order":  {printing("a\nb\n", "b\na\n"), printing("b\na\n"), ""},
		"random numbers":  {printing(numbers(99, plain), numbers(99, func(i int) string { return plain(i + 500) })), printing(numbers(99, func(i int) string { return plain(i + 700) })), ""},
		"columns' widths": {printing("a b\n"), printing("a                      b\n"), ""},
	} {
		if got := strings.Join(OtherWork(c.a, c.b), "; "); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatTheMediansHide(t *testing.T) {
	first := func(user float64, output string) []record.Sample {
		samples := printing("", "", "")
		samples[0].First = &record.FirstCall{User: user, Output: record.NewExcerpt(output, "0").Digest()}
		return samples
	}
	idling := func(seconds float64, flushes int64) []record.Sample {
		return with(steady(seconds, 3), func(s *record.Sample) { s.User, s.Idle, s.DiskFlushes = 0.1, new(seconds-0.1), flushes })
	}
	serving := func(seconds float64) []record.Sample {
		return with(steady(seconds, 3), func(s *record.Sample) { s.User, s.Idle = 0.1, new(0.) })
	}
	periodic := func() []record.Sample { return append(steady(1, 17), times(13, 13, 13)...) }
	for name, c := range map[string]struct {
		a, b []record.Sample
		want string
	}{
		"a build that is done":     {first(1.1, "built"), first(2, "built"), "undecided first-call [the first call did work"},
		"a silent one":             {first(3, ""), first(9, ""), "undecided first-call [the first call did work"},
		"a cache, on both sides":   {first(3, ""), first(3, ""), "same  [the first call did work"},
		"a cold first call":        {first(1.2, ""), first(1.9, ""), "same  [] []"},
		"a cost on every 6th call": {steady(1, 20), periodic(), "undecided uneven"},
		"the same on both sides":   {periodic(), periodic(), "same  [] []"},
		"sleep":                    {idling(1, 0), idling(2, 0), "slower  [] [100% of the difference is sleep"},
		"fsync":                    {idling(1, 0), idling(2, 5), "undecided waited [the calls that wait for the disk"},
		"a server":                 {serving(1), serving(2), "slower  [] [100% of the difference is the work of other processes"},
	} {
		got := counted.Compare(c.a, c.b)
		warnings, notes := counted.cautions(got, c.a, c.b)
		if text := fmt.Sprint(got.Change, " ", got.Doubt, " ", warnings, " ", notes); !strings.HasPrefix(text, c.want) {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}

func TestFewSamplesShowThatSetupsDiffer(t *testing.T) {
	setups := func(seconds ...float64) []record.Sample {
		samples := append(steady(seconds[0], 3), times(seconds...)...)
		for i := range seconds {
			samples[3+i].Setup = i
		}
		return samples
	}
	if got := counted.Compare(setups(1, 3, 0.4, 2, 0.7), setups(2, 0.5, 1.1, 2.6, 0.9)); got.Doubt != SetupVaries {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyNewRunsNeedSeveralSetups(t *testing.T) {
	for rule, want := range map[int]Doubt{0: "", record.Rule: Unconfirmed} {
		run := history([]float64{1, 2}, nil)
		if run.Rule = rule; Judge(run).Steps[0].Doubt != want {
			t.Errorf("rule %d: %+v", rule, Judge(run).Steps[0])
		}
	}
}

func TestMemoryIsOneMoreMetric(t *testing.T) {
	using := func(command, servers int64) []record.Sample {
		return with(steady(1, 3), func(s *record.Sample) { s.MaxRSS, s.ServerRSS = command, servers })
	}
	rule := RuleFor(&history([]float64{1, 1}, nil).Manifest, "w").For(plan.Memory)
	for want, b := range map[Change][]record.Sample{Slower: using(9000, 5000), Same: using(9300, 0), Faster: using(4000, 0), Undecided: using(9900, 0)} {
		if got := rule.Compare(using(9000, 0), b); got.Change != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
