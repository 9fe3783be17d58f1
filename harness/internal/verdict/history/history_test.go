package history_test

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/history"
)

// points follows one cell over nights whose samples come from so many set-ups.
func points(t *testing.T, setups int, seconds ...float64) []history.Point {
	var h history.History
	for _, s := range seconds {
		night := runtest.Line(s).Each("", func(s *record.Sample) { s.Setup = s.Round % setups })
		night.Rule = record.Rule
		if err := h.Add(night.Run(t)); err != nil {
			t.Fatal(err)
		}
	}
	return h.Groups[0].Tracks()[0].Points
}

func TestAMoveMustBeConfirmedLikeAnyStep(t *testing.T) {
	if p := points(t, 1, 1, 2)[1]; p.Move.Doubt != verdict.Unconfirmed {
		t.Errorf("from one set-up: %+v", p.Move)
	}
	if p := points(t, 5, 1, 2)[1]; p.Move.Change != verdict.Slower {
		t.Errorf("from five: %+v", p.Move)
	}
}

func TestSmallChangesAddUp(t *testing.T) {
	if p := points(t, 5, 1, 1.03, 1.06); p[1].Moved() || !p[2].Moved() || !p[2].Crept || p[2].Since != 0 {
		t.Errorf("got %+v", p)
	}
}
