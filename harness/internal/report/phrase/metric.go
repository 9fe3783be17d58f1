package phrase

import (
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// Words are how sentences speak of one metric.
type Words struct {
	Worse, Better string // "slower" and "faster"
	Noun          string // what follows those, or "the same": " memory"
	Is, Are, Got  string // the verbs that go before them
	In            string // qualifies a word that would be taken to be about time: " in peak memory"
	Group, Title  string // of its lines in a table
	figure        func(verdict.Cell) string
}

// Reports is the Group of every number that a command reports.
const Reports = "reports"

// For returns the words for a metric. That of "" is time.
func For(m plan.Metric) Words {
	switch m {
	case plan.Time, "":
		return Words{"slower", "faster", "", "is", "are", "got", "", "subject", "real", Time}
	case plan.Memory:
		return Words{"more", "less", " memory", "needs", "need", "came to need", " in peak memory", "memory", "peak",
			peak}
	}
	in := " in " + string(m)
	return Words{"worse", "better", in, "is", "are", "got", in, Reports, string(m), func(c verdict.Cell) string {
		if r, has := c.Readings[m]; has {
			return strings.TrimSpace(amount(r.Value) + " " + r.Unit)
		}
		return ""
	}}
}

func peak(c verdict.Cell) string {
	if c.MaxRSS == nil {
		return ""
	}
	return Size(*c.MaxRSS)
}

// amount gives a whole number as it is, and any other to four digits.
func amount(x float64) string {
	if x == float64(int64(x)) {
		return strconv.FormatInt(int64(x), 10)
	}
	return digits(x, 4)
}

// Word names a verdict on a metric: for memory, "more" and "less".
func Word(m plan.Metric, c verdict.Change) string {
	switch c {
	case verdict.Slower:
		return For(m).Worse
	case verdict.Faster:
		return For(m).Better
	}
	return string(c)
}

// Direction names a step for a sentence: "slower", "more memory" or "worse in tps".
func Direction(m plan.Metric, c verdict.Change) string { return Word(m, c) + For(m).Noun }

// Figure gives a cell's figure as a table shows it, or "" if it has none.
func Figure(m plan.Metric, c verdict.Cell) string { return For(m).figure(c) }

// Spoken is Figure for a sentence.
func Spoken(m plan.Metric, c verdict.Cell) string {
	if m == plan.Time && c.Status == verdict.Timeout {
		return "a time-out at " + Seconds(*c.Limit)
	}
	return Figure(m, c)
}

// Pattern describes one of a workload's metrics.
func Pattern(p plan.Pattern) string {
	better := map[bool]string{false: "lower", true: "higher"}[p.Higher]
	text := string(p.Name) + " from " + p.Pattern + "; " + better + " is better"
	if p.Threshold > 0 {
		text += "; threshold " + Percent(p.Threshold)
	}
	return text
}
