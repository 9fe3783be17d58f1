package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
)

type shares = map[record.Instruction]float64

func mixed(samples int, s shares) []record.Sample {
	return []record.Sample{{Mix: &record.Mix{Samples: samples, Shares: s}}}
}

func doubtOn(ratio float64, a, b []record.Sample) string {
	x, y := steady(1, 5), steady(ratio, 5)
	for i := range min(len(a), 5) {
		x[i].Mix = a[i].Mix
	}
	for i := range min(len(b), 5) {
		y[i].Mix = b[i].Mix
	}
	if c := counted.Compare(x, y); c.Doubt == Hardware {
		return fmt.Sprintf("%s goes from %.1f%% to %.1f%%", c.Evidence.Texts[0], 100*c.Evidence.Figures[0], 100*c.Evidence.Figures[1])
	}
	return ""
}

func TestAMixRaisesADoubtOnlyIfItCouldOverturnTheVerdict(t *testing.T) {
	plain, dividing := mixed(600, nil), mixed(600, shares{record.Divide64: 0.14})
	few := mixed(60, shares{record.Locked: 0.05})
	for name, c := range map[string]struct {
		ratio float64
		a, b  []record.Sample
		want  string
	}{
		"divisions make it look faster":   {0.53, plain, dividing, "div (a 64-bit division) goes from 0.0% to 14.0%"},
		"divisions are gone":              {1.9, dividing, plain, "div (a 64-bit"},
		"bytes make it look slower":       {1.3, plain, mixed(700, shares{record.CopyBytes: 0.96}), "rep movsb"},
		"new locks look like no change":   {1.01, plain, mixed(2000, shares{record.Locked: 0.1}), "lock"},
		"divisions only add to the step":  {1.5, plain, dividing, ""},
		"the step is larger than them":    {20, dividing, plain, ""},
		"both divide alike":               {2, dividing, dividing, ""},
		"three samples prove nothing":     {1, plain, few, ""},
		"nor do copies of them":           {1, slices.Repeat(plain, 50), slices.Repeat(few, 50), ""},
		"a little copying changes little": {1.15, plain, mixed(5000, shares{record.CopyBytes: 0.1}), ""},
		"one side was not profiled":       {0.53, []record.Sample{{}}, dividing, ""},
	} {
		if got := doubtOn(c.ratio, c.a, c.b); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSamplingNoiseRaisesNoDoubt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n, kind, share := 20+random.IntN(1000), costs[random.IntN(len(costs))].kind, math.Pow(random.Float64(), 3)
		draw := func() []record.Sample {
			hits := 0.0
			for range n {
				if random.Float64() < share {
					hits++
				}
			}
			return mixed(n, shares{kind: hits / float64(n)})
		}
		if got := doubtOn(1, draw(), draw()); got != "" {
			t.Errorf("with %d samples and a share of %.4f on both sides: %s", n, share, got)
		}
	}
}
