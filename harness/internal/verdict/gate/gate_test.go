package gate_test

import (
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

func TestOnlyEvidencePasses(t *testing.T) {
	line := runtest.Line
	for name, c := range map[string]struct {
		run  *runtest.Builder
		want gate.Status
	}{
		"the same":               {line(1, 1), gate.Pass},
		"faster":                 {line(2, 1), gate.Pass},
		"slower":                 {line(1, 2), gate.Slowdown},
		"known":                  {line(1, 2).Known("a", "b", 2.1), gate.Pass},
		"outgrown":               {line(1, 3).Known("a", "b", 2.1), gate.Slowdown},
		"at the threshold":       {line(1, 1.05), gate.Undecided},
		"no pair":                {line(1), gate.Undecided},
		"a cell not reached":     {line(1, 1, runtest.Absent), gate.Undecided},
		"a failure":              {line(1, runtest.Fails, 1), gate.Failed},
		"a step and a failure":   {line(1, runtest.Fails, 2), gate.Slowdown},
		"memory nobody asks for": {line(1, 1).Memory(10, 30), gate.Pass},
		"memory":                 {line(1, 1).Memory(10, 30).MemoryThreshold(0.1), gate.Slowdown},
		"only on the processor":  {line(1, 1).OnProcessor(1, 2), gate.Slowdown},
		"only in the count":      {line(1, 2).OnProcessor(1, 1), gate.Pass},
	} {
		run := c.run.Run(t)
		if got := gate.Check(run, verdict.Judge(run), nil); got.Status != c.want {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}
