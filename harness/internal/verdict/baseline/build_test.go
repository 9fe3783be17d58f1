package baseline

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

func TestABuildThatChangedByItselfIsNamed(t *testing.T) {
	night := func(hash, digest string) *record.Manifest {
		return &record.Manifest{Builds: map[string]record.Build{"HEAD": {Digest: digest}},
			Plan: plan.Plan{Releases: []plan.Release{{Name: "HEAD", Origin: plan.Origin{Hash: hash}}}}}
	}
	for now, want := range map[[2]string]bool{{"a", "1"}: false, {"a", "2"}: true, {"b", "2"}: false, {"a", ""}: false} {
		if got := Changed(night("a", "1"), night(now[0], now[1]), plan.Series{}.On("HEAD")).Build; got != want {
			t.Errorf("%s: %v", now, got)
		}
	}
}
