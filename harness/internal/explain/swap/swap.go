// Package swap finds the culprit of a step by experiment. It gives one side, the
// base, parts of the other, the donor, and measures each such mixture. A mixture
// is a recipe like any other. One that does not run, or that does other work, is
// skipped and never a finding.
package swap

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/bootable"
)

// mostSetups halve the noise of one.
const mostSetups = 4

// A Side is what is known of the base or of the donor.
type Side struct {
	Recipe  plan.Recipe
	Image   *bootable.Image
	Samples []record.Sample
	Loaded  []evidence.Binary
	Used    []string // the paths in its trace, the most used first
}

// A Measurement is the samples of a mixture.
type Measurement struct {
	Samples []record.Sample
	// Beside, where times follow the host's load, has for each sample one of the base that was taken next to it.
	Beside []record.Sample
}

// An Experiment looks for the parts that carry one step.
type Experiment struct {
	Base, Donor Side
	// Suspects are the files that a profile blames. They decide the order.
	Suspects []evidence.Share
	// Metric is what stepped.
	Metric verdict.Metric
	// MaxTrials is the most mixtures that are measured.
	MaxTrials int

	// Measure samples a guest, and Ask runs a script in one. An error that is the
	// guest's is a *record.Failure. Guests with different setups share no run of a setup script.
	Measure func(ctx context.Context, r plan.Recipe, setup int) (Measurement, error)
	Ask     func(ctx context.Context, r plan.Recipe, script string, stdout io.Writer) error
	// Gap is told of what cannot be swapped.
	Gap func(evidence.Gap)
}

// Run makes the trials. An error is the host's, or an interrupt.
func (x *Experiment) Run(ctx context.Context) (*evidence.Swap, error) {
	dir, err := os.MkdirTemp("", "slowsince-swap-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ofImage, err := x.imageParts(ctx)
	if f, ok := errors.AsType[*record.Failure](err); ok {
		x.Gap(evidence.Gap{Topic: evidence.OfSwap, Cause: evidence.Failed, Reason: evidence.Reason(f)})
	} else if err != nil {
		return nil, err
	}
	parts := slices.Concat(recipeParts(x.Base.Recipe, x.Donor.Recipe), envParts(x.Base.Image, x.Donor.Image), ofImage)
	rank(parts, x.Suspects, x.Donor.Used)
	return search(parts, x.MaxTrials, func(set []*part) (evidence.Trial, error) {
		t, err := x.try(ctx, dir, set)
		if f, ok := errors.AsType[*record.Failure](err); ok {
			return evidence.Trial{Skipped: evidence.Failed, Reason: evidence.Reason(f)}, nil
		}
		return t, err
	})
}

// try measures one mixture, whose archives it keeps in dir.
func (x *Experiment) try(ctx context.Context, dir string, set []*part) (t evidence.Trial, err error) {
	r := mixture(x.Base.Recipe, x.Donor.Recipe, set)
	layer, err := x.layer(ctx, dir, set, r.Reboots())
	if err != nil {
		return t, err
	}
	// It goes under the other layers, so that their scripts start servers from the swapped files.
	if len(layer.Files) > 0 {
		name := "parts of " + x.Donor.Recipe.Unit.Release
		r.Layers = slices.Insert(r.Layers, 0, plan.NamedLayer{Name: name, Layer: layer})
	}
	// A mixture may hang. A cold first call can take several times as long as the rest.
	slowest := max(x.Base.Samples[0].Real, x.Donor.Samples[0].Real)
	r.Workload.Timeout = min(r.Workload.Timeout, time.Duration(10*(1+slowest))*time.Second)

	// What looks like the culprit must hold in a second, independent set-up. What
	// falls short only within its noise gets more, since the search would build on it.
	var all Measurement
	for setup, passed := 1, true; ; setup++ {
		more, err := x.Measure(ctx, r, setup)
		if err != nil {
			return t, err
		}
		alone := x.judge(more)
		if !alone.MayReproduce() {
			return alone, nil
		}
		all = Measurement{append(all.Samples, more.Samples...), append(all.Beside, more.Beside...)}
		if passed = passed && alone.Reproduces(); passed && setup == 2 || setup == mostSetups {
			return x.judge(all), nil
		}
	}
}

// judge places a mixture between the two sides.
func (x *Experiment) judge(m Measurement) evidence.Trial {
	samples := m.Samples
	if verdict.TimedOut(samples) {
		return evidence.Trial{Skipped: evidence.TimedOut}
	}
	if len(verdict.OtherWork(x.Base.Samples, samples)) > 0 && len(verdict.OtherWork(x.Donor.Samples, samples)) > 0 {
		return evidence.Trial{Skipped: evidence.OtherWork}
	}
	inTurns := len(m.Beside) > 0
	base, baseNoise := summarize(x.Metric.Values(x.Base.Samples), inTurns)
	donor, donorNoise := summarize(x.Metric.Values(x.Donor.Samples), inTurns)
	figures := x.Metric.Values(samples)
	if beside := x.Metric.Values(m.Beside); len(beside) == len(figures) && !slices.Contains(beside, 0) {
		for i := range figures { // what the load does to both drops out
			figures[i] *= base / beside[i]
		}
	}
	value, noise := summarize(figures, inTurns)
	if math.IsNaN(value + base + donor) {
		return evidence.Trial{Skipped: evidence.NoFigure}
	} else if donor == base {
		return evidence.Trial{Skipped: evidence.NoStep}
	}
	noise = math.Hypot(math.Hypot(baseNoise, donorNoise),
		math.Hypot(noise, x.Metric.Floor.Share*value+x.Metric.Floor.Fixed))
	return evidence.Trial{Value: value, Share: (value - base) / (donor - base), Margin: noise / math.Abs(donor-base)}
}

// summarize returns the median and its noise, or NaN. Counted samples come from several set-ups, so
// the noise is how much those differ: half the width of the middle half. Samples that were taken in
// turns scatter with the host's load, which averages out, so theirs is the median's standard error.
func summarize(figures []float64, inTurns bool) (median, noise float64) {
	s := stats.Sample{Xs: figures}
	if noise = s.IQR() / 2; inTurns {
		noise *= min(1, 2/math.Sqrt(float64(len(figures))))
	}
	return s.Quantile(0.5), noise
}
