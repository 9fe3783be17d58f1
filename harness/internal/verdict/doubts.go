package verdict

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Doubt is why a verdict is undecided. docs/verdicts.md says what helps against each.
type Doubt string

// The doubts.
const (
	TimeLimit    Doubt = "time-limit"    // a time-out hides the difference
	OtherMachine Doubt = "other-machine" // wall-clock samples come from different hosts or engines
	SameCommit   Doubt = "same-commit"   // a commit is compared with itself
	BuiltApart   Doubt = "built-apart"   // the sides were built by shards whose surroundings differ
	FixedTime    Doubt = "fixed-time"    // the command runs until a deadline, however much it gets done
	ReadDisk     Doubt = "read-disk"     // the command read the disk, which instructions do not measure
	Waited       Doubt = "waited"        // it mostly waited for something that follows the host's clock
	Apart        Doubt = "apart"         // wall-clock samples were not taken side by side
	FewSamples   Doubt = "few-samples"   // too few for any interval
	UnequalWork  Doubt = "other-work"    // the sides did not do the same thing
	AtThreshold  Doubt = "at-threshold"  // the noise floor alone reaches across the threshold
	SetupVaries  Doubt = "setup-varies"  // set-ups of one release differ from each other
	Noise        Doubt = "noise"         // the interval reaches across the threshold
	Uneven       Doubt = "uneven"        // a few costly calls make the means disagree with the medians
	FirstCall    Doubt = "first-call"    // the sides differ in work that only the first call did
	Hardware     Doubt = "hardware"      // real processors may not agree with counted instructions
	Entrypoint   Doubt = "entrypoint"    // the images' entry points differ, and were not run
	Unconfirmed  Doubt = "unconfirmed"   // it looks like a step, in too few samples or set-ups

	// These two come from the cross-check.
	Disputed Doubt = "disputed"  // the processor rules the count's verdict out, and proves no other
	BusyHost Doubt = "busy-host" // only one side has work for several CPUs, and the host had none to spare
)

// Open reports whether more samples could settle the doubt.
func (d Doubt) Open() bool {
	return d == FewSamples || d == Noise || d == Unconfirmed || d == SetupVaries || d == Uneven
}

// A doubtTest reports whether a doubt applies to a pair, with the figures behind it if there are any.
type doubtTest func(*pair) (*Remark, bool)

func when(applies func(*pair) bool) doubtTest {
	return func(p *pair) (*Remark, bool) { return nil, applies(p) }
}

func given(evidence func(*pair) *Remark) doubtTest {
	return func(p *pair) (*Remark, bool) { r := evidence(p); return r, r != nil }
}

// doubts are tried in this order, and the first that applies makes a pair undecided.
var doubts = []struct {
	Doubt
	test doubtTest
}{
	// The samples cannot be compared, whatever they show.
	{SameCommit, when((*pair).sameCommit)},
	{BuiltApart, when((*pair).builtApart)},
	{TimeLimit, when((*pair).hiddenByLimit)},
	{OtherMachine, when((*pair).otherMachine)},
	{FixedTime, when((*pair).fixedTime)},
	{ReadDisk, when(func(p *pair) bool { return p.counted() && (readDisk(p.a) || readDisk(p.b)) })},
	{Waited, when(func(p *pair) bool { return p.counted() && (waited(p.a) || waited(p.b)) })},
	// The interval decides nothing.
	{Apart, when(func(p *pair) bool { return p.change == Undecided && p.apart })},
	{FewSamples, when(func(p *pair) bool { return !p.span.bounded() })},
	{UnequalWork, given((*pair).unequalWork)}, // whether it decides or not, so that no more samples are taken
	{AtThreshold, when(func(p *pair) bool { return p.best() == Undecided && p.span.hi-p.span.lo < 2.5*p.floor })},
	{SetupVaries, given((*pair).setupsDiffer)},
	{Noise, when(func(p *pair) bool { return p.change == Undecided })},
	// It decides, but something speaks against it. Unconfirmed is last, so that it says that nothing else does.
	{Uneven, given((*pair).unevenCost)},
	{FirstCall, given((*pair).firstCallsDiffer)},
	{Hardware, given((*pair).costlyMix)},
	{Entrypoint, when((*pair).entrypointUntried)},
	{Unconfirmed, when(func(p *pair) bool { return p.change.Moved() && !p.confirmed() })},
}

func (p *pair) confirmed() bool {
	return min(independent(p.a, p.drifts), independent(p.b, p.drifts)) >= p.confirm
}

// best is what the verdict would be if the samples left no doubt but the noise floor.
func (p *pair) best() Change { return p.judge(span{p.centre - p.floor, p.centre + p.floor}) }

// counted reports whether the figures are whole calls on the instruction clock.
func (p *pair) counted() bool { return p.Clocked && !p.drifts && !p.aOut && !p.bOut }

// hiddenByLimit allows one thing of a time-out: that it is slower than a side that ended well before it.
func (p *pair) hiddenByLimit() bool {
	return (p.aOut || p.bOut) && p.Name != plan.Time || p.aOut && p.best() != Faster || p.bOut && p.best() != Slower
}

func (p *pair) otherMachine() bool {
	if !p.drifts || !p.apart {
		return p.drifts && p.a[0].Engine != p.b[0].Engine
	}
	host := p.cells[0].Manifest.Host(p.a[0].Invocation)
	return slices.ContainsFunc(p.cells[:], func(c record.Cell) bool {
		return slices.ContainsFunc(c.Samples, func(s record.Sample) bool {
			return s.Engine != p.a[0].Engine || c.Manifest.Host(s.Invocation) != host
		})
	})
}

func blind(samples []record.Sample) bool { return readDisk(samples) || waited(samples) }

// waited reports whether most of the time was spent waiting for something that
// follows the host's clock. Counted idle time does not, unless the disk was at work.
func waited(samples []record.Sample) bool {
	if countsIdle(samples) {
		return diskWait(samples) > 0.5
	}
	return busyShare(samples) < 0.5
}

func readDisk(samples []record.Sample) bool {
	return medianOf(samples, func(s record.Sample) float64 { return float64(s.BlocksIn) }) >= 1
}

// setupsDiffer blames an open pair on its set-ups.
func (p *pair) setupsDiffer() *Remark {
	for _, g := range p.groups {
		if p.change == Undecided && !p.drifts && g.farApart() && g.spread() > math.Log1p(p.Threshold) {
			return &Remark{Kind: SetupSpread, Figures: []float64{math.Exp(g.spread())}}
		}
	}
	return nil
}

// unevenCost finds means that contradict a verdict on the medians, which a cost on
// every sixth call does not move. Chance outliers are let pass.
func (p *pair) unevenCost() *Remark {
	if p.Name != plan.Time || p.aOut || p.bOut {
		return nil
	}
	x, y := p.Values(p.a), p.Values(p.b)
	ratio := stats.Mean(y) / stats.Mean(x)
	byMeans := p.judge(point(ratio))
	if !byMeans.Moved() || byMeans == p.change {
		return nil
	}
	heavy, light := y, x
	if byMeans == Faster {
		heavy, light = x, y
	}
	peak := func(xs []float64) float64 { return slices.Max(xs) / median(xs) }
	standardError := math.Sqrt(stats.Variance(x)/float64(len(x)) + stats.Variance(y)/float64(len(y)))
	switch {
	case math.Abs(stats.Mean(y)-stats.Mean(x)) > 2*standardError:
	case peak(heavy) > 3*peak(light):
	case p.change == Same && !p.drifts && peak(light) <= 1+p.Threshold: // on this clock no call is slow by chance
	default:
		return nil
	}
	level := median(heavy) * (1 + p.Threshold)
	costly := len(slices.DeleteFunc(slices.Clone(heavy), func(s float64) bool { return s <= level }))
	return &Remark{Kind: CostlyCalls, Figures: []float64{float64(costly), float64(len(heavy)), peak(heavy), ratio}}
}

// firstCallsDiffer finds that the samples agree, but the work that only the first call does differs.
func (p *pair) firstCallsDiffer() *Remark {
	x, y := p.a[0].First, p.b[0].First
	if p.Name != plan.Time || !p.counted() || p.change != Same || x == nil || y == nil ||
		!firstCallDidMore(p.a, true) && !firstCallDidMore(p.b, true) ||
		math.Abs(y.User-x.User) <= tickError+min(x.User, y.User)/4 {
		return nil
	}
	return &Remark{Kind: FirstCallTimes, Figures: []float64{x.User, y.User}}
}

// builds returns what a run recorded of the builds of two of its releases. Runs of earlier versions have no record.
func (p *pair) builds() (a, b record.Build, ok bool) {
	run := p.cells[0].Manifest
	a, b = run.Builds[p.cells[0].Release], run.Builds[p.cells[1].Release]
	return a, b, run == p.cells[1].Manifest && a.Digest != "" && b.Digest != ""
}

func (p *pair) sameCommit() bool {
	a, b := p.cells[0], p.cells[1]
	_, _, built := p.builds()
	return built && a.Series.Key() == b.Series.Key() && a.Case == b.Case && a.Manifest.Plan.Twins(a.Release, b.Release)
}

func (p *pair) builtApart() bool {
	a, b, built := p.builds()
	return built && a.Witness != b.Witness
}
