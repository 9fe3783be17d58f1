package session

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

func TestAResumedRunKeepsItsMemoryUnlessTheFileNamesAnother(t *testing.T) {
	old := &plan.Plan{Releases: []plan.Release{{Name: "a", Memory: 512 << 20}}}
	for open, want := range map[bool]string{true: "", false: `release "a" differs`} {
		now := &plan.Plan{Releases: []plan.Release{{Name: "a", Memory: 1 << 30, DefaultMemory: open}}}
		keepMachines(now, old)
		if got := plan.Difference(old, now); got != want {
			t.Errorf("memory left open %v: got %q, want %q", open, got, want)
		}
	}
}
