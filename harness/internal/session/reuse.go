package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/slot"
)

// openReused opens the run that --reuse names. It returns nil without the flag.
func (s *Session) openReused() (*record.Run, error) {
	if s.Reuse == "" {
		return nil, nil
	}
	if !s.plan.Clock.Repeatable() {
		return nil, errors.New("--reuse needs the instruction clock, " +
			"because wall-clock samples can be compared only if they were taken side by side")
	}
	earlier, err := store.Open(s.Reuse)
	if err == nil && earlier.Plan.Clock != s.plan.Clock {
		return nil, fmt.Errorf("cannot reuse %s, because it was measured on the %s", s.Reuse, earlier.Plan.Clock.Name())
	}
	return earlier, err
}

// sample measures units. It first takes what it can from an earlier run, unless
// that is nil, and last notes the units' inputs for a later run to do the same.
func (s *Session) sample(ctx context.Context, sampler *measure.Sampler, units []plan.Unit, earlier *record.Run) error {
	var this int
	var qemu string
	s.out.View(func(run *record.Run) { this = len(run.Invocations) - 1; qemu = run.Invocations[this].Host.QEMU })
	if earlier != nil {
		if err := s.reuse(ctx, earlier, units, qemu); err != nil {
			return err
		}
	}
	if err := sampler.Run(ctx, units); err != nil || !s.plan.Clock.Repeatable() {
		return err
	}
	var digests []string
	for _, u := range s.having(units, func(c record.Cell) bool { return c.Failure == nil && len(c.Samples) > 0 }) {
		digest, err := s.inputs(ctx, u, qemu)
		if err != nil {
			return err
		}
		if digest != "" {
			digests = append(digests, digest)
		}
	}
	return s.out.Update(func(m *record.Manifest) { m.Invocations[this].Inputs = digests })
}

// having returns the units whose subject, as the run stands, is of a kind.
func (s *Session) having(units []plan.Unit, kind func(record.Cell) bool) (some []plan.Unit) {
	s.out.View(func(run *record.Run) {
		some = slices.DeleteFunc(slices.Clone(units), func(u plan.Unit) bool {
			return !kind(run.Cell(u.Cell(plan.Subject)))
		})
	})
	return some
}

func (s *Session) reuse(ctx context.Context, earlier *record.Run, units []plan.Unit, qemu string) error {
	jobs, _ := s.capacity()
	untouched := s.having(units, func(c record.Cell) bool { return c.Failure == nil && len(c.Samples) == 0 })
	err := slot.Each(ctx, jobs, untouched, func(ctx context.Context, u plan.Unit) error {
		digest, err := s.inputs(ctx, u, qemu)
		if err != nil {
			return err
		}
		records, from := earlier.Reusable(u, digest)
		if err := s.addInvocations(from); err != nil {
			return err
		}
		for _, rec := range records {
			if err := s.out.Append(rec); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		reused := s.having(untouched, func(c record.Cell) bool { return len(c.Samples) > 0 })
		s.board.Say(fmt.Sprintf("%d of %d cells are unchanged since %s, and are reused", len(reused), len(untouched),
			s.Reuse))
	}
	return err
}

// addInvocations names in the manifest the hosts that took reused samples.
func (s *Session) addInvocations(from []record.Invocation) error {
	lacks := func(m *record.Manifest) []record.Invocation {
		return slices.DeleteFunc(slices.Clone(from), func(i record.Invocation) bool {
			return m.Host(i.ID) != record.Host{}
		})
	}
	n := 0
	if s.out.View(func(run *record.Run) { n = len(lacks(&run.Manifest)) }); n == 0 {
		return nil
	}
	return s.out.Update(func(m *record.Manifest) { m.Invocations = append(m.Invocations, lacks(m)...) })
}

// inputs returns the digest of a unit's inputs, or "" if its image or its commit
// does not build. The sampler then meets that failure again, and records it.
func (s *Session) inputs(ctx context.Context, u plan.Unit, qemu string) (string, error) {
	recipe, err := s.guests().withImage(ctx, u)
	if errors.As(err, new(*record.Failure)) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	agent, _ := guest.Agent(recipe.Image.OS(), recipe.Image.Arch) // a unit without one has no samples to reuse
	in := record.Inputs{Recipe: recipe, QEMU: qemu, Tool: s.Tool, Rule: record.Rule, Agent: plan.Digest(agent)}
	s.out.View(func(run *record.Run) {
		image, _ := run.Image(u.Release, u.Workload)
		in.Image = image.Digest
	})
	return in.Digest(), nil
}
