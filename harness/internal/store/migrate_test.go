package store_test

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// The first release took all samples from one set-up. Later ones confirm a step on several.
func TestARunIsNotAskedForConfirmationsThatItsReleaseDidNotTake(t *testing.T) {
	for rule, want := range map[int]verdict.Doubt{0: "", 2: verdict.Unconfirmed, record.Rule: verdict.Unconfirmed} {
		b := runtest.Line(1, 2)
		b.Rule = rule
		if step := verdict.Judge(b.Run(t)).Steps[0]; step.Doubt != want {
			t.Errorf("rule %d: %+v", rule, step)
		}
	}
}
