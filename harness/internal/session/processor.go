package session

import (
	"context"
	"errors"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// processorGuests gives a measure.Sampler the guests of its cross-check.
type processorGuests struct{ counting guests }

func (p processorGuests) Prepare(ctx context.Context, units []plan.Unit) error {
	_, err := p.counting.recipes(ctx, units)
	return err
}

func (p processorGuests) MarkSteady(context.Context, plan.Unit) error { return nil }

func (p processorGuests) Open(ctx context.Context, u plan.Unit, setup int) (measure.Guest, error) {
	real, err := p.counting.Processor(ctx, u)
	if why, ok := errors.AsType[*provision.Unavailable](err); ok {
		return nil, &record.Failure{Fault: record.ImageFault, Stage: record.EngineStage, Message: why.Error()}
	} else if err != nil {
		return nil, err
	}
	g, err := real.Open(ctx, u, setup)
	return quietGuest{g, p.counting.provider}, err
}

// A quietGuest samples while nothing else of ours takes the host's processor.
type quietGuest struct {
	measure.Guest
	others *provision.Provider
}

func (g quietGuest) Sample(ctx context.Context, c plan.Case) (sample record.Sample, err error) {
	err = g.others.Quiet(ctx, func() (err error) {
		sample, err = g.Guest.Sample(ctx, c)
		return err
	})
	return sample, err
}
