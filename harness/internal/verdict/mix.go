package verdict

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A cost is what a kind of instruction takes on a real processor, in ordinary
// instructions, of which a core runs about three in a cycle. The values lie
// between those of older and newer x86 cores. They can raise a doubt, and never
// change a figure.
type cost struct {
	kind   record.Instruction
	name   string
	weight float64
}

var costs = []cost{
	{record.Divide64, "div (a 64-bit division)", 40},
	{record.Divide32, "div (a 32-bit division)", 20},
	{record.FloatDivide, "divsd or sqrtsd (a floating-point division or root)", 15},
	{record.Transcendent, "an x87 function such as fprem or fsin", 100},
	{record.CopyBytes, "rep movsb (counted once for each byte)", 0.1},
	{record.FillBytes, "rep stosb (counted once for each byte)", 0.1},
	{record.CompareString, "rep cmps or rep scas", 6},
	{record.Locked, "lock or xchg (a locked operation)", 30},
	{record.Fence, "mfence", 80},
	{record.Timestamp, "rdtsc", 80},
	{record.Identify, "cpuid", 300},
}

const (
	// mixErrors is how many standard errors of sampling a correction must exceed.
	mixErrors = 3
	// leastCorrection is the factor under which the costs are too rough to say
	// anything: ordinary code varies as much with caches and branches.
	leastCorrection = 1.25
)

// A pool is the mixes of one cell, taken together.
type pool struct {
	samples float64
	shares  map[record.Instruction]float64
}

func poolMixes(samples []record.Sample) pool {
	var p pool
	var seen []*record.Mix
	for _, s := range samples {
		// Guests that are restored from one snapshot all bring the same mix.
		if s.Mix == nil || s.Mix.Samples <= 0 || slices.ContainsFunc(seen, func(m *record.Mix) bool {
			return m.Samples == s.Mix.Samples && maps.Equal(m.Shares, s.Mix.Shares)
		}) {
			continue
		}
		seen = append(seen, s.Mix)
		p = p.with(pool{float64(s.Mix.Samples), s.Mix.Shares})
	}
	return p
}

func (p pool) with(q pool) pool {
	both := pool{p.samples + q.samples, map[record.Instruction]float64{}}
	for _, c := range costs {
		both.shares[c.kind] = (p.shares[c.kind]*p.samples + q.shares[c.kind]*q.samples) / both.samples
	}
	return both
}

// weight returns the mean cost of an instruction, and the variance of that cost.
func (p pool) weight() (mean, variance float64) {
	mean, square := 1.0, 1.0
	for _, c := range costs {
		mean += p.shares[c.kind] * (c.weight - 1)
		square += p.shares[c.kind] * (c.weight*c.weight - 1)
	}
	return mean, max(square-mean*mean, 0)
}

// costlyMix names the instruction whose real cost could overturn a verdict. Only stored
// runs have a mix: today's ask the processor.
func (p *pair) costlyMix() *Remark {
	x, y := poolMixes(p.cells[0].Samples), poolMixes(p.cells[1].Samples)
	if x.samples == 0 || y.samples == 0 || p.Name != plan.Time || !p.counted() {
		return nil
	}
	xWeight, xVariance := x.weight()
	yWeight, yVariance := y.weight()
	correction := math.Log(yWeight / xWeight)
	standardError := math.Sqrt(xVariance/x.samples/(xWeight*xWeight) + yVariance/y.samples/(yWeight*yWeight))
	sure := math.Abs(correction) - mixErrors*standardError
	// A side that missed a rare kind by chance seems to have no variance, so both are also tested as one.
	_, variance := x.with(y).weight()
	if !(sure > math.Log(leastCorrection)) ||
		math.Abs(yWeight-xWeight) < mixErrors*math.Sqrt(variance/x.samples+variance/y.samples) {
		return nil
	}
	corrected := p.centre + math.Copysign(sure, correction)
	if p.judge(span{corrected, corrected}) == p.change {
		return nil
	}
	effect := func(c cost) float64 { return (y.shares[c.kind] - x.shares[c.kind]) * (c.weight - 1) * correction }
	chief := slices.MaxFunc(costs, func(a, b cost) int { return cmp.Compare(effect(a), effect(b)) })
	return &Remark{Kind: CostlyMix, Texts: []string{chief.name},
		Figures: []float64{x.shares[chief.kind], y.shares[chief.kind], chief.weight}}
}
