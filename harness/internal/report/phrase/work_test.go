package phrase

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/seq"
)

// printing returns a sample for each output, in which "2>" begins stderr.
func printing(outputs ...string) (samples []record.Sample) {
	for _, text := range outputs {
		stdout, stderr, _ := strings.Cut(text, "2>")
		s := record.Sample{Stdout: record.NewExcerpt(stdout, false), Output: int64(len(stdout)), Work: &record.Work{}}
		if s.Stderr = stderr[max(len(stderr)-2048, 0):]; s.Stderr != stderr {
			s.LongStderr = record.NewExcerpt(stderr, false)
		}
		samples = append(samples, s)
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
	rows := func(title string, wrongFrom int) string {
		return title + "\n" + numbers(60000, func(i int) string {
			if wrongFrom > 0 && i >= wrongFrom {
				return fmt.Sprintf("%06d 00", i)
			}
			return fmt.Sprintf("%06d 36", i)
		})
	}
	shuffled := func(seed uint64, from int) string {
		order := rand.New(rand.NewPCG(seed, 0)).Perm(999)
		return numbers(999, func(i int) string { return plain(from + order[i-1]) })
	}
	cut := func(whole ...string) []record.Sample { // of which 34 lines were fetched
		e := record.NewExcerpt(numbers(35, plain), true)
		e.Whole = whole
		return []record.Sample{{Stdout: e, Work: &record.Work{}}}
	}
	for name, c := range map[string]struct {
		a, b []record.Sample
		want string
	}{
		"a count":        {printing("1000\n"), printing("0\n"), `line 1 went from "1000" to "0"`},
		"the order":      {printing("a\nb\n"), printing("b\na\n"), "line 1 went from"},
		"a warning":      {printing("a\n"), printing("a\n2>falling back\n"), `stderr differs: only the later side prints "falling back"`},
		"the middle":     {printing(numbers(999, plain)), printing(numbers(999, func(i int) string { return plain(i - i/100*100/i) })), "between lines 92 and 102"},
		"the last line":  {printing(numbers(999, plain) + "ok\n"), printing(numbers(999, plain) + "bad\n"), `line 1000 went from "ok"`},
		"beside a pid":   {printing("pid 7\nok\n", "pid 9\nok\n"), printing("pid 8\nbad\n", "pid 11\nbad\n"), `line 2 went from "ok"`},
		"dates":          {printing(listing("Dec 26 07:01")), printing(listing("Jan  3  2027")), ""},
		"timings":        {printing("took 0.52s, 9 MB/s\n"), printing("took 1.07s, 4 MB/s\n"), ""},
		"a pid":          {printing("pid 7\n", "pid 9\n"), printing("pid 8\n"), ""},
		"progress":       {printing("2>10%\r60%\rdone\n", "2>12%\rdone\n"), printing("2>5%\r9%\r80%\rdone\n"), ""},
		"a hash's order": {printing("a\nb\n", "b\na\n"), printing("b\na\n"), ""},
		"random numbers": {printing(numbers(99, plain), numbers(99, func(i int) string { return plain(i + 500) })), printing(numbers(99, func(i int) string { return plain(i + 700) })), ""},
		"a late column": {printing(rows("2026-01-02", 0)), printing(rows("2026-01-03", 40000)),
			"first between lines 35656 and 40111: line 59992 went"},
		"a late row": {printing(rows("pid 7", 0), rows("pid 8", 0)),
			printing(strings.Replace(rows("pid 9", 0), "050000 36", "050000 37", 1)), "between lines 45125 and 50764"},
		"only its date": {printing(rows("2026-01-02", 0)), printing(rows("2026-11-13", 0)), ""},
		"a long stderr": {printing("2>" + rows("rows", 0)), printing("2>" + strings.Replace(rows("rows", 0), "000100 36", "oops", 1)),
			"stderr differs, first between lines 92"},
		"rows in no order": {printing(shuffled(1, 0), shuffled(2, 0)), printing(shuffled(3, 1), shuffled(4, 1)), "the outputs differ"},
		"the same rows":    {printing(shuffled(1, 0), shuffled(2, 0)), printing(shuffled(3, 0), shuffled(4, 0)), ""},
		"past the fetched": {cut("a", "b", "", "c"), cut("a", "b", "x", "d"), "first between lines 38 and 41"},
		"a date in it":     {cut("a", "b", "", "c"), cut("z", "y", "x", "c"), ""},
		"bytes":            {printing("\x1f\x8b\x00a"), printing("\x1f\x8b\x00b"), "differ in bytes that are not text, so"},
		"columns' widths":  {printing("a b\n"), printing("a                      b\n"), ""},
	} {
		if got := strings.Join(seq.Map(verdict.OtherWork(c.a, c.b), Remark), "; "); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
