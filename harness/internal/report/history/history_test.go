package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

// nights returns runs of one cell, with change applied to the last.
func nights(change func(*runtest.Builder), seconds ...float64) []*runtest.Builder {
	runs := runtest.Nights(slices.Collect(slices.Chunk(seconds, 1))...)
	if change != nil {
		change(runs[len(runs)-1])
	}
	return runs
}

func open(t *testing.T, builders []*runtest.Builder) (*History, error) {
	var dirs []string
	for _, b := range slices.Backward(builders) { // the order given must not matter
		dirs = append(dirs, b.Write(t))
	}
	return Read(dirs)
}

func TestMoves(t *testing.T) {
	walls := nights(nil, 1, 3)
	walls[0].Wall("x")
	walls[1].Wall("y")
	built, grown := nights(nil, 1, 2), nights(nil, 1, 1)
	for i := range 2 {
		built[i].Plan.Releases[0].Origin = plan.Origin{Hash: strings.Repeat(fmt.Sprint(i+1), 40)}
		grown[i].Memory(int64(10 + 20*i))
	}
	for name, c := range map[string]struct {
		runs []*runtest.Builder
		says []string
	}{
		"one run": {nights(nil, 1), []string{"nothing to compare yet"}},
		"steady":  {nights(nil, 1, 1.01, 1), []string{"No move was found in 3 runs", "1.010 s", "!slower"}},
		"a step":  {nights(nil, 1, 1, 2, 2), []string{"w: a moved on 2026-03-03", "2.00x slower", "1 move in 4 runs"}},
		"and back": {nights(nil, 1, 2, 1),
			[]string{"moved on 2026-03-02", "moved on 2026-03-03", "2.00x faster"}},
		"over a failure": {nights(nil, 1, runtest.Fails, runtest.Absent, 2), []string{"failed", "moved on 2026-03-04", "against 2026-03-01"}},
		"creeping":       {nights(nil, 1, 1.03, 1.06, 1.06), []string{"moved by 2026-03-03", "No single run", "1 move in"}},
		"new setup":      {nights(func(b *runtest.Builder) { b.Plan.Releases[0].Setup = "x" }, 1, 2), []string{"Its setup changed."}},
		"new workload": {nights(func(b *runtest.Builder) { b.Plan.Workloads[0].Run = "x" }, 1, 2),
			[]string{"The definition of w changed on 2026-03-02", "!slower"}},
		"new release": {runtest.Nights([]float64{1}, []float64{1, 5}), []string{"5.000 s", "No move"}},
		"new CPU model": {nights(func(b *runtest.Builder) { b.Plan.Releases[0].CPU = "x86-64-v3" }, 1, 2),
			[]string{"The CPU model of a changed on 2026-03-02", "x86-64-v1 -> x86-64-v3", "!slower"}},
		"the old model by name": {nights(func(b *runtest.Builder) { b.Plan.Releases[0].CPU = "x86-64-v1" }, 1, 2), []string{"2.00x slower", "!CPU model"}},
		"commits":               {built, []string{"111111111111", "222222222222", "Its commit changed: 111111111111 -> 222222222222."}},
		"memory":                {grown, []string{"It needs 3.00x more memory", "a (memory)", "from 10.00 MiB to 30.00 MiB", "!slower"}},
		"two hosts":             {walls, []string{"different hosts", "!slower", "!3.00x"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, err := open(t, c.runs)
			if err != nil {
				t.Fatal(err)
			}
			var text, page strings.Builder
			if err := errors.Join(h.Text(&text, doc.Terminal{}), h.HTML(&page)); err != nil {
				t.Fatal(err)
			}
			runtest.Says(t, text.String(), c.says...)
			runtest.Says(t, page.String(), c.says[0])
		})
	}
}

func TestRefusals(t *testing.T) {
	for says, change := range map[string]func(*runtest.Builder){
		"different clocks": func(b *runtest.Builder) { b.Wall("x") },
		"is shard 1 of 1":  func(b *runtest.Builder) { b.Part(1, 1) },
	} {
		if _, err := open(t, nights(change, 1, 1)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
