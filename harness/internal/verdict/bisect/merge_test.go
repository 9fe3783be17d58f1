package bisect

import (
	"context"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/testkit"
)

// A steered judge counts only the pairs that it confirms. Releases 1 and 3 are the slow ones.
type steered struct{}

func (steered) Broken(int) bool { return false }

func (steered) Compare(_ context.Context, _, _ int, confirm bool) (verdict.Comparison, error) {
	timed := &verdict.CrossCheck{Change: verdict.Slower, Ratio: new(1.26)}
	if !confirm {
		return timed.Comparison(), nil
	}
	return verdict.Comparison{Change: verdict.Slower, Ratio: new(1.83), Processor: timed}, nil
}

func TestABranchIsWeighedOnTheClockThatTimedIt(t *testing.T) {
	inside := func(_ context.Context, s Span) ([]Span, error) {
		return map[Span][]Span{{0, 1}: {{2, 3}}}[s], nil
	}
	got := testkit.Must(Options{Inside: inside}.Search(t.Context(), steered{}, 0, 1))
	if len(got.Brackets) != 1 || got.Span != (Span{2, 3}) {
		t.Errorf("got %+v", got)
	}
}
