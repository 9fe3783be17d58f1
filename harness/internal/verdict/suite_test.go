package verdict

import (
	"fmt"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// slowed gives samples a first call that used so much CPU time, and had half as much withheld.
func slowed(samples []record.Sample, cpu float64) []record.Sample {
	samples[0].First = &record.FirstCall{Real: cpu, CPU: cpu, Withheld: cpu / 2, Digest: "first"}
	return samples
}

func reporting(samples []record.Sample, name plan.Metric, suite string) []record.Sample {
	return with(samples, func(s *record.Sample) {
		s.Readings = map[plan.Metric]record.Reading{name: {Value: 5, Suite: suite}}
	})
}

func TestADeadlineIsNeverTheSame(t *testing.T) {
	deadline := func(seconds float64) []record.Sample { return slowed(steady(seconds, 3), seconds*2/3) }
	threaded := func(seconds, first float64) []record.Sample {
		return with(slowed(steady(seconds, 3), first), func(s *record.Sample) { s.Work = &record.Work{Ready: 3.5} })
	}
	for name, c := range map[string]struct {
		a, b  []record.Sample
		want  Change
		doubt Doubt
	}{
		"a deadline":              {deadline(1), deadline(1), Undecided, FixedTime},
		"on one side":             {slowed(steady(2, 3), 2), deadline(1), Undecided, FixedTime},
		"on one side by chance":   {slowed(steady(1, 3), 1), deadline(1), Same, ""},
		"a runtime's threads":     {threaded(2, 1.6), threaded(1, 0.8), Faster, ""},
		"threads with a deadline": {threaded(1, 0.7), threaded(1, 0.7), Undecided, FixedTime},
		"that is overrun":         {deadline(1), deadline(2), Slower, ""},
		"a fixed amount of work":  {slowed(steady(1, 3), 1.01), slowed(steady(1, 3), 1.2), Same, ""},
		"a first call with less":  {slowed(steady(1, 3), 0.2), slowed(steady(1, 3), 0.2), Same, ""},
		"a run of older releases": {steady(1, 3), steady(1, 3), Same, ""},
	} {
		if got := counted.Compare(c.a, c.b); got.Change != c.want || got.Doubt != c.doubt {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestASuitesNumbersStandForItsTime(t *testing.T) {
	suite := func(name plan.Metric) []record.Sample { return reporting(slowed(steady(1, 3), 1), name, "go") }
	shown := func() []record.Sample { return with(suite("n"), func(s *record.Sample) { s.Digest = "first" }) }
	pattern := func(cpu float64) []record.Sample { return reporting(slowed(steady(1, 3), cpu), "n", "") }
	for name, c := range map[string]struct {
		a, b []record.Sample
		want string
	}{
		"a suite":                   {suite("n"), suite("n"), "[n same]"},
		"nothing in common":         {suite("n"), suite("m"), "[time undecided]"},
		"a suite that prints none":  {suite("n"), steady(1, 3), "[time undecided]"},
		"results that are shown":    {shown(), shown(), "[time same n same]"},
		"a pattern":                 {pattern(1), pattern(1), "[time same n same]"},
		"a pattern with a deadline": {pattern(0.67), pattern(0.67), "[n same]"},
	} {
		a, b := counted.cells(c.a, c.b)
		var got []string
		for _, m := range Metrics(a, b) {
			if m.Between(a, b) {
				got = append(got, string(m.Name), string(Compare(a, b, m).Change))
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
