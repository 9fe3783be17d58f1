package verdict

import (
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Remark is something that the samples show beside the verdict. Package phrase words it.
type Remark struct {
	Kind    RemarkKind
	Figures []float64
	Texts   []string
}

// A RemarkKind says what a remark is about, and so what its figures are.
type RemarkKind int

// The evidence of doubts.
const (
	SetupSpread    RemarkKind = iota // the dearest set-up over the cheapest
	CostlyCalls                      // how many, of how many, the dearest over the median, and the ratio of the means
	FirstCallTimes                   // each side's user time
	CostlyMix                        // each side's share of an instruction, and its weight; the text is its name

	// Warnings.
	FirstCallOnly // the first call did work that the samples do not repeat
	DiskWait      // the command waits for the disk, which the count does not show
	OffCPU        // most of the difference is time in which the command did not run

	// Notes on where the difference lies, each with its share of it.
	InOthers
	InSleep

	// Why the real processor says nothing of a pair.
	NotAskedOff       // the run has no cross-check
	NotAskedFailure   // the texts are the failure's stage, its message and the release
	NotAskedApart     // the two were not timed side by side
	NotAskedTimeOut   // the count ran into the time limit
	NotAskedKernel    // the step may lie in the releases' own kernels
	NotAskedMemory    // the releases differ in the size of their memory
	NotAskedOtherWork // the command did other work in a container than in its guest
	SeveralCosts      // it has no share
	OtherConfig       // it has no share; its texts are each setting that differs, followed by its two values
)

// tickError is how far user time may be off, in seconds: a kernel samples it at each tick.
const tickError = 0.012

// firstCallDidMore reports whether a side's first call did work that the samples do
// not repeat. Cold caches make any first call slow, but not in counted user time.
func firstCallDidMore(samples []record.Sample, counted bool) bool {
	first, later := samples[0].First, excerpts(samples, false)
	if first == nil || len(later) == 0 {
		return false
	}
	return counted && first.User > 2*slices.Max(seq.Map(samples, seconds))+2*tickError ||
		len(samples) > 1 && !varies(later, (*record.Excerpt).Digest) && first.Output != later[0].Digest()
}

// cautions returns what could mislead a reader of a verdict on time.
func cautions(c Comparison, from, to record.Cell) (warnings []Remark) {
	a, b, counted := from.Samples, to.Samples, from.Manifest.Plan.Clock.Repeatable()
	warnings = WorkWarnings(c, from, to)
	if firstCallDidMore(a, counted) || firstCallDidMore(b, counted) {
		warnings = append(warnings, Remark{Kind: FirstCallOnly})
	}
	flushes := func(s record.Sample) float64 { return float64(s.DiskFlushes) }
	checked := c.Processor != nil && c.Processor.Why == nil && c.Processor.Change != Undecided
	if counted && !checked && c.Doubt != Waited && c.Doubt != ReadDisk &&
		(medianOf(a, flushes) != medianOf(b, flushes) || max(diskWait(a), diskWait(b)) > Time(from).Threshold) {
		warnings = append(warnings, Remark{Kind: DiskWait})
	}
	if c.Counted == nil && c.Change.Moved() && shareOfStep(a, b, own) < 0.5 && (!countsIdle(a) || !countsIdle(b)) {
		warnings = append(warnings, Remark{Kind: OffCPU})
	}
	return warnings
}

// whereabouts says where a step in time lies, if that is mostly outside the command.
func whereabouts(c Comparison, a, b []record.Sample) []Remark {
	switch {
	case c.ByMeans:
		return []Remark{{Kind: SeveralCosts}}
	case c.Counted != nil || !c.Change.Moved() || shareOfStep(a, b, own) >= 0.5 || !countsIdle(a) || !countsIdle(b):
	case shareOfStep(a, b, idle) < shareOfStep(a, b, others):
		return []Remark{{Kind: InOthers, Figures: []float64{min(shareOfStep(a, b, others), 1)}}}
	case diskWait(a)+diskWait(b) == 0:
		return []Remark{{Kind: InSleep, Figures: []float64{min(shareOfStep(a, b, idle), 1)}}}
	}
	return nil
}

func shareOfStep(a, b []record.Sample, part func(record.Sample) float64) float64 {
	return (medianOf(b, part) - medianOf(a, part)) / (medianOf(b, seconds) - medianOf(a, seconds))
}

// diskWait returns the share of the time that was idle while the disk had requests.
func diskWait(samples []record.Sample) float64 {
	return medianOf(samples, func(s record.Sample) float64 {
		if s.DiskRequests+s.DiskFlushes == 0 {
			return 0
		}
		return idle(s) / s.Real
	})
}
