package baseline_test

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestAStepNeedsSeveralSetupsInBothRuns(t *testing.T) {
	night := func(seconds float64, setups int) *record.Run {
		b := runtest.Line(seconds).Each("", func(s *record.Sample) { s.Setup = s.Round % setups })
		b.Rule = record.Rule
		return b.Run(t)
	}
	for setups, want := range map[[2]int]verdict.Change{{1, 5}: verdict.Undecided, {5, 1}: verdict.Undecided, {5, 5}: verdict.Slower} {
		run := night(2, setups[1])
		if got := testkit.Must(baseline.Compare(night(1, setups[0]), run, verdict.Judge(run).Cells)).Cells[0]; got.Change != want {
			t.Errorf("%v set-ups: got %+v", setups, got.Comparison)
		}
	}
}
