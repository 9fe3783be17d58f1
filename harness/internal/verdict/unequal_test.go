package verdict

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
)

func TestOnlyEqualWorkIsTheSameOrFaster(t *testing.T) {
	did := func(seconds float64, output string, w record.Work) []record.Sample {
		return with(steady(seconds, 3), func(s *record.Sample) { s.Stdout, s.Work = record.NewExcerpt(output, false), &w })
	}
	failing := func(names ...string) (w record.Work) {
		for _, name := range names {
			w.Exits = append(w.Exits, record.Exit{Name: name, Status: 1})
		}
		return w
	}
	var plain record.Work
	busy, asleep := record.Work{Busy: true, Late: 0.05, Left: []string{"x"}}, record.Work{Left: []string{"x"}}
	once := did(0.5, "", plain)
	once[1].Work = new(failing("x"))
	old := with(did(1, "a", plain), func(s *record.Sample) { s.Work = nil })
	for name, c := range map[string]struct {
		a, b            []record.Sample
		want, mayDiffer Change
	}{
		"a failure in a pipeline": {did(1, "", plain), did(0.5, "", failing("awk")), Undecided, Undecided},
		"one more failure":        {did(1, "", failing("grep")), did(1, "", failing("grep", "awk")), Undecided, Undecided},
		"one on both sides":       {did(1, "", failing("grep")), did(0.5, "", failing("grep")), Faster, Faster},
		"under another name":      {did(1, "", failing("app1")), did(1, "", failing("app2")), Same, Same},
		"a failure in one call":   {did(1, "", plain), once, Faster, Faster},
		"no accounts on one side": {did(1, "", record.Work{ExitsUnknown: true}), did(1, "", failing("x")), Same, Same},
		"work in the background":  {did(1, "", plain), did(0.1, "", busy), Undecided, Undecided},
		"on both sides":           {did(1, "", busy), did(1, "", busy), Undecided, Undecided},
		"brief late work":         {did(0.01, "", plain), did(0.001, "", record.Work{Late: 0.03}), Undecided, Undecided},
		"a child that sleeps":     {did(1, "", plain), did(0.1, "", asleep), Undecided, Faster},
		"a server on both sides":  {did(1, "", asleep), did(0.5, "", asleep), Faster, Faster},
		"other output":            {did(1, "a", plain), did(1, "b", plain), Undecided, Same},
		"slower all the same":     {did(1, "a", plain), did(2, "b", busy), Slower, Slower},
		"an older release's run":  {old, did(0.5, "b", plain), Faster, Faster},
	} {
		for mayDiffer, want := range map[bool]Change{false: c.want, true: c.mayDiffer} {
			a, b := counted.cells(c.a, c.b)
			a.Definition().OutputMayDiffer = mayDiffer
			if got := Compare(a, b, Time(a)); got.Change != want || want == Undecided && got.Doubt != UnequalWork {
				t.Errorf("%s, may differ %v: got %+v, want %s", name, mayDiffer, got, want)
			}
		}
	}
}

func TestAServersTimeIsNoWait(t *testing.T) {
	asking := func(seconds, server float64) []record.Sample {
		return with(steady(seconds, 3), func(s *record.Sample) { s.User, s.ServerCPU = 0.01, server })
	}
	if got := counted.Compare(asking(1, 0.98), asking(2, 1.98)); got.Change != Slower {
		t.Errorf("a busy server: %+v", got)
	}
	if got := counted.Compare(asking(1, 0), asking(2, 0)); got.Doubt != Waited {
		t.Errorf("a wait that was not counted: %+v", got)
	}
}
