//go:build guests

package e2e

import (
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/testkit"
)

// soakTest keeps every core busy until the test ends.
func soakTest(t *testing.T) {
	if os.Getenv("SLOWSINCE_TEST_SOAK") == "" {
		t.Skip("takes up to half an hour; \"make test-soak\" runs it")
	}
	for range runtime.NumCPU() {
		t.Cleanup(testkit.Must(process.Start(exec.Command("/bin/sh", "-c", "while :; do :; done"))).Kill)
	}
}

func dropSnapshots(t *testing.T) {
	if err := os.RemoveAll(filepath.Join(cacheDir, string(cache.Snapshots))); err != nil {
		t.Fatal(err)
	}
}

const plantedStep = `
threshold: 1%
releases:
  - {name: a, image: debian/bookworm, files: {/etc/turns: equal}}
  - {name: b, image: debian/bookworm, files: {/etc/turns: equal}}
  - {name: c, image: debian/bookworm, files: {/etc/turns: more}}
workloads:
  - name: spin
    run: |
      ` + spin + "\n"

func plantedVerdicts(t *testing.T, args ...string) (equal, planted verdict.Change) {
	dir := project(t, plantedStep)
	write(t, dir, "equal", "500", 0o644)
	write(t, dir, "more", "510", 0o644)
	r := command(t, dir, append([]string{"run", "--json"}, args...)...).expect(0).result()
	ab, bc := step(t, r, "spin", "a"), step(t, r, "spin", "b")
	t.Logf("equal: %s, %.4f; planted: %s, %.4f; %d samples", ab.Change, *ab.Ratio, bc.Change, *bc.Ratio, subject(t, r, "b", "spin").Samples)
	return ab.Change, bc.Change
}

// Each guest has a boot of its own, which is the harder case.
func TestSoakPlantedInstructions(t *testing.T) {
	soakTest(t)
	for range 10 {
		if equal, planted := plantedVerdicts(t, "--no-snapshots"); equal != verdict.Same || planted != verdict.Slower {
			t.Error("want same and slower")
		}
	}
}

func TestSoakPlantedWall(t *testing.T) {
	soakTest(t)
	for range 10 {
		if equal, planted := plantedVerdicts(t, "--clock", "wall"); equal.Moved() || planted == verdict.Same || planted == verdict.Faster {
			t.Error("a wrong verdict")
		}
	}
}

// TestSoakBoots boots and restores 102 guests. What their medians differ by is
// the noise floor of the instruction clock, which the rule must cover.
func TestSoakBoots(t *testing.T) {
	soakTest(t)
	const rounds = 34
	dir := project(t, `
samples: {min: 3, max: 3}
releases: [debian/bullseye, debian/bookworm, debian/trixie]
workloads: [{use: multi-uid-ls, params: {users: 400}}]`)
	medians := map[string][]float64{}
	failures, worstRestore := 0, 0.0
	for range rounds {
		dropSnapshots(t)
		booted := command(t, dir, "run", "--json").expect(0).result()
		again := command(t, dir, "run", "--json").expect(0)
		failures += strings.Count(again.stderr.String(), "made again")
		for i, restored := range again.result().Cells {
			c := booted.Cells[i]
			failures += len(c.Retries) + len(restored.Retries)
			name := fmt.Sprint(c.Release, " ", c.Case)
			medians[name] = append(medians[name], *c.Median)
			worstRestore = max(worstRestore, math.Abs(*restored.Median / *c.Median - 1))
		}
	}
	t.Logf("%d boots and as many restores: %d failed; booted and restored differ by %.3f%% at worst", 3*rounds, failures, 100*worstRestore)
	if failures > 0 || worstRestore > 0.005 {
		t.Error("want no failure, and agreement within 0.5%")
	}
	for _, name := range slices.Sorted(maps.Keys(medians)) {
		low, high := stats.Bounds(medians[name])
		mean := stats.Mean(medians[name])
		t.Logf("%-16s %6.1f ms; between boots: deviation %.3f%%, range %.3f%%", name, 1000*mean, 100*stats.StdDev(medians[name])/mean, 100*(high/low-1))
		if floor := plan.Instructions.Floor().At(low); math.Log(high/low) > floor {
			t.Errorf("the range exceeds the rule's noise floor of %.3f%%", 100*floor)
		}
	}
}
