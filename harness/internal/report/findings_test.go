package report

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

// lastLine returns the last finding, with its details.
func lastLine(text string) string {
	starts := regexp.MustCompile(`(?m)^\S`).FindAllStringIndex(text, -1)
	return text[starts[len(starts)-1][0]:]
}

// withVariant is a run of a and b, unchanged and with the variant v.
func withVariant(stock, variant [2]float64) *builder {
	b := runtest.New("a", "b")
	b.Plan.Variants = []plan.Variant{{Name: "v"}}
	return b.Subject(stock[:]...).Row(b.Plan.Series()[1], plan.Subject, variant[:]...)
}

func TestTheLastLineIsTheLargestSlowdown(t *testing.T) {
	founding := runtest.New("5.0", "5.1", "6.2")
	founding.Plan.Variants = []plan.Variant{{Name: "nss-files"}}
	founding.Subject(0.02298, 2.952, 3.4).Control(0.01, 0.01, 0.01).Row(founding.Plan.Series()[1], plan.Subject, 0.023, 0.0238, fails)
	for says, b := range map[string]*builder{
		"5.0 -> 5.1 is 128x slower (128x to 129x), from 22.98 ms to 2.952 s, counting instructions.": founding,
		"a -> b is 4.00x slower (3.98x to 4.02x), from 1.000 s to 4.000 s":                           line(1, 4, 8, 0.01, 0.01).Memory(1, 1, 90, 90, 90),
		"b -> c is 124x faster":    line(2.48, 1.24, 0.01, 0.01),
		"Warning: the exit status": line(1, 2).Each("b", func(s *record.Sample) { s.Exit = 1 }),
	} {
		runtest.Says(t, lastLine(render(t, formats["text"], b.Run(t))), says)
	}
}

func TestHeadlines(t *testing.T) {
	for want, b := range map[string]*builder{
		"w +v is slower since b; no change without a variant": withVariant([2]float64{1, 1}, [2]float64{1, 2}),
		"w is slower since b":                                                 withVariant([2]float64{1, 2}, [2]float64{0.4, 0.8}),
		"w is faster since b; w +v is slower since b":                         withVariant([2]float64{2, 1}, [2]float64{1, 2}),
		"w +v is slower since b; 1 pair undecided":                            withVariant([2]float64{1, 1.05}, [2]float64{1, 2}),
		"w needs more memory since b; no change in time":                      line(1, 1).Memory(10, 30),
		"w is slower since b; w needs less memory since b":                    line(1, 2).Memory(30, 10),
		"w is faster since b, with a warning":                                 line(7, 1).Each("b", func(s *record.Sample) { s.Output = 0 }),
		"No change between the measured releases; 1 pair undecided in memory": line(1, 1).Memory(100, 110).MemoryThreshold(0.1),
	} {
		if got := New(b.Run(t)).headline(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMemoryAndServersInEveryFormat(t *testing.T) {
	out := checkFormats(t, runtest.Served().Run(t))
	for _, name := range []string{"text", "markdown", "html", "junit"} {
		runtest.Says(t, out[name], "needs 2.75x more memory", "from 8.000 MiB to 22.00 MiB", "124x faster", "the control is 10.0x faster", "is commit 222222222222")
	}
	for _, name := range []string{"text", "markdown", "html"} {
		runtest.Says(t, out[name], "others", "49.56 s", "servers", "2.000 MiB")
	}
	runtest.Says(t, out["csv"], ",22528,2048,more,2.75,")
	runtest.Says(t, out["benchfmt"], " 23068672 peak-RSS-bytes")
	runtest.Says(t, out["json"], `"max_rss_kb": 22528`)

	runtest.Says(t, render(t, formats["text"], line(1, 1).Memory(10, 10).Run(t)), "!memory", "!others")
	runtest.Says(t, render(t, formats["text"], line(1, 1, 1).Memory(1, 1, 9).Run(t)), "b -> c needs", "+0.0% undecided", "!is undecided")
	runtest.Says(t, render(t, formats["text"], line(1, 1).Memory(100, 100).MemoryThreshold(0.1).Run(t)), "100.0 MiB", "needs the same memory")
}

func TestBaselineInEveryFormat(t *testing.T) {
	earlier, run := line(1).Run(t), line(6.55).Run(t)
	for name, says := range map[string][]string{
		"text":     {"baseline        1.000 s", "w: against the baseline, a is 6.55x slower", "!no pair"},
		"markdown": {"## w on a is 6.55x slower than in the baseline\n"},
		"html":     {"<h1>w on a is 6.55x slower than in the baseline</h1>"},
		"junit":    {`failures="1"`, `name="a subject against the baseline"`},
		"json":     {`"baseline": {`, `"change": "slower"`},
		"csv":      {",1,slower,6.55,"},
		"benchfmt": {"run: baseline\nBenchmark", "run: current\nBenchmark"},
	} {
		runtest.Says(t, render(t, against(earlier, name), run), says...)
	}
	runtest.Says(t, render(t, against(earlier, "markdown"), line(1).Run(t)), "## No change against the baseline\n")
	runtest.Says(t, render(t, against(run, "markdown"), run), "## No cell could be compared with the baseline\n")
	runtest.Says(t, render(t, against(runtest.Hostile().Run(t), "html"), runtest.Hostile().Each("", func(s *record.Sample) { s.Real *= 2 }).Run(t)), "!<img")
}

// Whatever the times, no format gives a speed-up as a fraction, the last line has the
// largest slowdown, and each verdict on time says that it counts instructions.
func TestWordingOfRandomRuns(t *testing.T) {
	fraction, sentence := regexp.MustCompile(`\b0\.\d+x`), regexp.MustCompile(`(?m)^w: .* is .*(slower|faster|the same|undecided).*$`)
	random := rand.New(rand.NewPCG(1, 2))
	times := func() (all []float64) {
		for range 4 {
			all = append(all, []float64{1, 1.05, 0.97, fails, timeOut, 0.01 * math.Pow(5000, random.Float64())}[min(random.IntN(9), 5)])
		}
		return all
	}
	for range 25 {
		run, earlier := line(times()...).Control(times()...).Run(t), line(times()...).Control(times()...).Run(t)
		for _, name := range []string{"text", "markdown", "html", "junit"} {
			if found := fraction.FindString(render(t, against(earlier, name), run)); found != "" {
				t.Errorf("%s has %s", name, found)
			}
		}
		text, ratios := render(t, formats["text"], run), []float64{}
		for _, verdict := range sentence.FindAllString(text, -1) {
			runtest.Says(t, verdict, "counting instructions")
		}
		s := New(run)
		for _, step := range slices.Concat(s.result.Steps, s.result.Drifts) {
			if step.Change == "slower" {
				ratios = append(ratios, *step.Ratio)
			}
		}
		if len(ratios) > 0 {
			runtest.Says(t, lastLine(text), phrase.Ratio(slices.Max(ratios))+" slower")
		}
	}
}
