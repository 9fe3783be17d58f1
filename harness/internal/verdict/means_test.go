package verdict

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Go program was seen to take either 86 or 93 ms.
func TestTwoCostsOnBothSidesAreStillTheSame(t *testing.T) {
	calls := func(cheap, dear int, scale float64) []record.Sample {
		return times(slices.Concat(slices.Repeat([]float64{0.086 * scale}, cheap),
			slices.Repeat([]float64{0.093 * scale}, dear))...)
	}
	c := counted.Compare(calls(16, 14, 1), calls(14, 16, 1))
	if c.Change != Same || !c.ByMeans || *c.Ratio < c.Interval[0] || *c.Ratio > c.Interval[1] {
		t.Errorf("got %+v", c)
	}
	if c := counted.Compare(calls(6, 5, 1), calls(5, 6, 1)); c.Change != Undecided {
		t.Errorf("with few calls: got %s", c.Change)
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(scale float64) []record.Sample {
		cheap := 0
		for range 30 {
			cheap += random.IntN(2)
		}
		return calls(cheap, 30-cheap, scale)
	}
	equal, missed := 0, 0
	for range 300 {
		if counted.Compare(draw(1), draw(1)).Change == Same {
			equal++
		}
		if counted.Compare(draw(1), draw(1.055)).Change == Same {
			missed++
		}
	}
	if equal < 200 || missed > 1 {
		t.Errorf("of 300 pairs each, %d equal ones were the same, and %d with a step of 5.5%%", equal, missed)
	}
}
