package verdict

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// printing returns a sample for each output.
func printing(outputs ...string) []record.Sample {
	samples := steady(1, len(outputs))
	for i, text := range outputs {
		stdout, stderr, _ := strings.Cut(text, "2>")
		samples[i].Stdout, samples[i].Stderr, samples[i].Output = record.NewExcerpt(stdout, false), stderr, int64(len(stdout))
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
		"the middle":      {printing(numbers(999, plain)), printing(numbers(999, func(i int) string { return plain(i - i/100*100/i) })), "between lines 92 and 102"},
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
