package verdict

import (
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

func TestWhatTheMediansHide(t *testing.T) {
	first := func(user float64, output string) []record.Sample {
		samples := with(steady(1, 3), func(s *record.Sample) { s.Stdout = record.NewExcerpt("", false) })
		samples[0].First = &record.FirstCall{User: user, Output: record.NewExcerpt(output, false).Digest()}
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
		a, b    []record.Sample
		change  Change
		doubt   Doubt
		remarks []RemarkKind
	}{
		"a build that is done":     {first(1.1, "built"), first(2, "built"), Undecided, FirstCall, []RemarkKind{FirstCallOnly}},
		"a silent one":             {first(3, ""), first(9, ""), Undecided, FirstCall, []RemarkKind{FirstCallOnly}},
		"a cache, on both sides":   {first(3, ""), first(3, ""), Same, "", []RemarkKind{FirstCallOnly}},
		"a cold first call":        {first(1.2, ""), first(1.9, ""), Same, "", nil},
		"a cost on every 6th call": {steady(1, 20), periodic(), Undecided, Uneven, nil},
		"the same on both sides":   {periodic(), periodic(), Same, "", nil},
		"sleep":                    {idling(1, 0), idling(2, 0), Slower, "", []RemarkKind{InSleep}},
		"fsync":                    {idling(1, 0), idling(2, 5), Undecided, Waited, nil},
		"a server":                 {serving(1), serving(2), Slower, "", []RemarkKind{InOthers}},
	} {
		a, b := counted.cells(c.a, c.b)
		got := Compare(a, b, Time(a))
		var remarks []RemarkKind
		for _, r := range append(cautions(got, a, b), whereabouts(got, c.a, c.b)...) {
			remarks = append(remarks, r.Kind)
		}
		if got.Change != c.change || got.Doubt != c.doubt || !slices.Equal(remarks, c.remarks) {
			t.Errorf("%s: got %s (%s) with %v", name, got.Change, got.Doubt, remarks)
		}
	}
}

func TestFewSamplesShowThatSetupsDiffer(t *testing.T) {
	setups := func(seconds ...float64) []record.Sample {
		samples := append(steady(seconds[0], 3), times(seconds...)...)
		for i := range seconds {
			samples[3+i].Setup = i
		}
		return with(samples, func(s *record.Sample) { s.Steady = false })
	}
	if got := counted.Compare(setups(1, 3, 0.4, 2, 0.7), setups(2, 0.5, 1.1, 2.6, 0.9)); got.Doubt != SetupVaries {
		t.Errorf("got %+v", got)
	}
}

func TestMemoryIsOneMoreMetric(t *testing.T) {
	using := func(command, servers int64) []record.Sample {
		return with(steady(1, 3), func(s *record.Sample) { s.MaxRSS, s.ServerRSS = command, servers })
	}
	for want, b := range map[Change][]record.Sample{Slower: using(9000, 5000), Same: using(9300, 0), Faster: using(4000, 0), Undecided: using(9900, 0)} {
		if got := counted.in(plan.Memory, using(9000, 0), b); got.Change != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestAReportedNumberHasADirectionAndMayBeZero(t *testing.T) {
	reporting := func(r record.Reading, value float64) []record.Sample {
		r.Value = value
		return with(steady(1, 3), func(s *record.Sample) { s.Readings = map[plan.Metric]record.Reading{"n": r} })
	}
	rate, count := record.Reading{Higher: true}, record.Reading{Exact: true}
	for _, c := range []struct {
		kind record.Reading
		a, b float64
		want Change
	}{
		{rate, 1000, 100, Slower}, {rate, 100, 1000, Faster}, {rate, 100, 0, Slower}, {rate, 1000, 1051, Undecided},
		{count, 0, 0, Same}, {count, 0, 1, Slower}, {count, 1, 0, Faster}, {count, 1000, 1051, Slower},
	} {
		if got := counted.in("n", reporting(c.kind, c.a), reporting(c.kind, c.b)); got.Change != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
