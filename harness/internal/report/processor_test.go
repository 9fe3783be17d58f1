package report

import (
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func TestTwoMeasurementsGiveOneVerdict(t *testing.T) {
	otherKernel := func(b *builder) { b.Plan.Releases[1].Image.Version = "trixie" }
	split := func(user func(real float64) float64) func(*builder) {
		return func(b *builder) {
			b.Each("b", func(s *record.Sample) {
				if s.Engine == "icount" {
					s.User, s.Sys = user(s.Real), s.Real-user(s.Real)
				}
			})
		}
	}
	inKernel := split(func(float64) float64 { return 0.75 })
	inUserLand := split(func(real float64) float64 { return real - 0.25 })
	scale := func(by func(round int) float64) func(*record.Sample) {
		return func(s *record.Sample) { f := by(s.Round); s.Real, s.User, s.Sys = f*s.Real, f*s.User, f*s.Sys }
	}
	jitter := scale(func(round int) float64 { return []float64{0.9, 1, 1.12}[round%3] })
	rare := scale(func(round int) float64 { return map[bool]float64{true: 20, false: 1}[round%7 == 0] })
	spike := scale(func(round int) float64 { return map[bool]float64{true: 20, false: 1}[round == 7] })
	crowded := func(s *record.Sample) { s.Real *= 3 }
	threads := func(n float64) func(*record.Sample) {
		return func(s *record.Sample) { s.Work = &record.Work{Ready: 2 + n} }
	}
	unavailable := func(b *builder) {
		for _, rec := range b.Records {
			if rec.Failure != nil {
				*rec.Failure = record.Failure{Stage: record.EngineStage, Message: "there is no runtime; install it"}
			}
		}
	}
	const by, count = verdict.Processor, verdict.Instructions
	for name, c := range map[string]struct {
		run    *builder
		change verdict.Change
		basis  verdict.Basis
		says   string
	}{
		"agrees": {line(1, 2).OnProcessor(1, 1.5), verdict.Slower, count,
			"is 1.50x slower (1.48x to 1.52x) on the processor, from 1.000 s to 1.500 s, and 2.00x slower when counting instructions."},
		"both same":   {line(1, 1).OnProcessor(1, 1), verdict.Same, count, "on the processor, and also when counting instructions"},
		"count lacks": {line(1, 1).OnProcessor(1, 12), verdict.Slower, by, "12.0x slower (11.8x to 12.2x) on the processor, from 1.000 s to 12.00 s, though it is the same"},
		"reverses":    {line(1, 1.3).OnProcessor(1, 0.5), verdict.Faster, by, "though it is 1.30x slower when counting instructions"},
		"clears":      {line(1, 1.13).OnProcessor(1, 1), verdict.Same, by, "though it is 1.13x slower when counting instructions"},
		"under 10%":   {line(1, 1).OnProcessor(1, 1.08), verdict.Undecided, by, "rule the count's verdict out"},
		"rules out":   {line(1, 1.3).OnProcessor(1, 0.9).Checked("b", jitter), verdict.Undecided, by, "rule the count's verdict out"},
		"cannot tell": {line(1, 1.3).OnProcessor(1, 1.1).Checked("b", jitter), verdict.Slower, count, "too noisy"},
		"settles":     {line(1, 1.05).OnProcessor(1, 1), verdict.Same, by, "on the processor"},
		"a kernel":    {line(1, 2).OnProcessor(1, 1).With(otherKernel).With(inKernel), verdict.Slower, count, "own kernels"},
		"a kernel, in doubt": {line(1, 2).OnProcessor(1, 1).With(otherKernel).With(inKernel).Each("", func(s *record.Sample) { s.BlocksIn = 9 }),
			verdict.Undecided, count, "own kernels"},
		"user land":   {line(1, 2).OnProcessor(1, 1).With(otherKernel).With(inUserLand), verdict.Same, by, "on the processor"},
		"one kernel":  {line(1, 2).OnProcessor(1, 1).With(inKernel), verdict.Same, by, "on the processor"},
		"a rare cost": {line(1, 1).OnProcessor(1, 1).Checked("b", rare), verdict.Undecided, by, "2 of 16 calls on the later side"},
		"one spike":   {line(1, 1).OnProcessor(1, 1).Checked("b", spike), verdict.Same, count, "is the same"},
		"a busy host": {line(1, 1).OnProcessor(1, 1).Checked("b", crowded), verdict.Same, count, "on the processor"},
		"threads on one": {line(1, 1).OnProcessor(1, 1).Each("a", threads(2)).Each("b", threads(1)).Checked("", crowded), verdict.Undecided, by,
			"the host had none to spare"},
		"threads": {line(1, 1).OnProcessor(1, 1).Checked("a", func(s *record.Sample) { s.Real /= 2 }), verdict.Slower, by, "2.00x slower"},
		"gave up": {line(1, 2).OnProcessor(1, 1).Checked("", func(s *record.Sample) { s.Output = 0 }), verdict.Slower, count,
			"in a container is not what it is in the guest"},
		"one set-up": {line(1, 1).OnProcessor(1, 2).With(func(b *builder) { b.Rule = record.Rule }), verdict.Undecided, by,
			"enough samples and set-ups"},
		"not to be had": {line(1, 2).OnProcessor(fails, fails).With(unavailable), verdict.Slower, count,
			"The real processor could not check w a -> b: there is no runtime; install it."},
	} {
		t.Run(name, func(t *testing.T) {
			run := c.run.Run(t)
			if got := verdict.Judge(run).Steps[0]; got.Change != c.change || got.DecidedBy != c.basis {
				t.Errorf("got %s (%s) by %s", got.Change, got.Doubt, got.DecidedBy)
			}
			runtest.Says(t, checkFormats(t, run)["text"], c.says, "!failed")
		})
	}
}

func TestTheJSONHasBothRatios(t *testing.T) {
	flat := func(b *builder) string {
		return strings.Join(strings.Fields(render(t, formats["json"], b.Run(t))), " ")
	}
	runtest.Says(t, flat(line(1, 2).OnProcessor(1, 0.5)), `"change": "faster", "ratio": 0.5,`, `"decided_by": "processor"`,
		`"processor": { "change": "faster", "ratio": 0.5,`, `"engine": "host"`, `"counted": { "change": "slower", "ratio": 2,`)
	runtest.Says(t, flat(line(1, 2)), `"decided_by": "instructions"`, `"processor": { "skipped": "the run was made without`, `!"counted"`)
}

func TestWhyTheProcessorWasNotAskedIsSaidOnce(t *testing.T) {
	text := render(t, formats["text"], line(1, 2, 4).OnProcessor(1, fails, 1).Run(t))
	if strings.Count(text, "could not check any pair: b failed there") != 1 {
		t.Error(text)
	}
}
