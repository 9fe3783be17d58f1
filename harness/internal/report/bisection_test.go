package report

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

func TestABisectionBlamesNoMoreThanItKnows(t *testing.T) {
	commit := func(apart int, skipped ...string) *record.Bracket {
		return &record.Bracket{From: "a", To: "b", Skipped: skipped, Change: "slower", Ratio: new(2.0), Commit: "0123", Subject: "Sort", Author: "Ada", Commits: apart}
	}
	fix := record.Bracket{From: "b", To: "c", Change: "faster", Ratio: new(0.5)}
	for name, c := range map[string]struct {
		found    record.Bisection
		span     string
		headline string
		says     []string
	}{
		"a commit": {record.Bisection{Outcome: record.Narrowed, Bracket: commit(1)}, "a..c", "w is slower since b", []string{`The commit is 0123, "Sort", by Ada.`}},
		"a merge":  {record.Bisection{Outcome: record.Narrowed, Bracket: commit(5)}, "a..c", "w is slower since b", []string{"5 commits apart", "could not pin", "!The commit is"}},
		"two tags": {record.Bisection{Outcome: record.Narrowed, Bracket: commit(5)}, "", "w is slower since b", []string{`"range: a..b"`, "!The commit is"}},
		"some left out": {record.Bisection{Outcome: record.Narrowed, Bracket: commit(2, "x")}, "a..c", "w got slower between a and b",
			[]string{"may also have come with x", "!The commit is"}},
		"memory": {record.Bisection{Outcome: record.Narrowed, Metric: plan.Memory, Bracket: commit(1)}, "a..c", "w needs more memory since b", []string{"a -> b: more memory."}},
		"every step": {record.Bisection{Outcome: record.Narrowed, All: true, Unseen: 7, Bracket: commit(1), Brackets: []record.Bracket{*commit(1), fix}}, "a..c",
			"w got slower with b; w got faster with c", []string{"found 2 steps", "b -> c: 2.00x faster", "after 7 releases or fewer"}},
		"equal ends": {record.Bisection{Outcome: record.SameEnds, Unseen: 1}, "", "There is nothing to bisect", []string{"with --all"}},
	} {
		t.Run(name, func(t *testing.T) {
			run := runtest.Line(1, 2, 1).With(func(b *runtest.Builder) {
				c.found.Series, c.found.First, c.found.Last = b.Plan.Series()[0], "a", "c"
				b.Bisection, b.Plan.Releases[1].Origin = &c.found, plan.Origin{Hash: "0123", Source: &plan.Source{Range: c.span}}
			}).Run(t)
			s := &Sheet{run: run}
			note := s.search().note()
			runtest.Says(t, note.Text+"\n"+strings.Join(note.Details, "\n"), c.says...)
			if got := s.search().headline(); !strings.HasPrefix(got, c.headline) {
				t.Errorf("the headline is %q, want %q", got, c.headline)
			}
		})
	}
}
