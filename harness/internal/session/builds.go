package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/explain"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// The builder sees to it that one process's builds come from the same surroundings. A run can outlast a process,
// by a resume, by shards and by explain, so its manifest says which builds were measured.

// settleBuilds readies a run for this process's builds. Samples of a build that comes out differently now are void.
func (s *Session) settleBuilds(ctx context.Context, m record.Manifest) (err error) {
	if m.Shard != nil {
		if s.witness, err = s.buildWitnesses(ctx, m.Invocations[0].ID); err != nil {
			return err
		}
	}
	measured := map[string][]plan.CellID{}
	var recorded map[string]record.Build
	s.out.View(func(run *record.Run) {
		recorded = run.Builds
		for _, id := range s.plan.Cells() {
			if len(run.Cell(id).Samples) > 0 {
				measured[id.Release] = append(measured[id.Release], id)
			}
		}
	})
	for _, r := range s.plan.Releases {
		if !r.Generated() || measured[r.Name] == nil {
			continue
		}
		build, err := s.builder.Get(ctx, r)
		if err != nil {
			return err
		}
		if build.Digest == "" || build.Digest != recorded[r.Name].Digest {
			if err := s.voidSamples(measured[r.Name]); err != nil {
				return err
			}
		}
		if err := s.noteBuild(r.Name, build.Digest); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) voidSamples(cells []plan.CellID) error {
	const why = "it no longer builds to the bytes that were measured"
	s.board.Say(fmt.Sprintf("%s is measured again, since %s", cells[0].Release, why))
	for _, id := range cells {
		retry := &record.Failure{Fault: record.ImageFault, Stage: "build", Message: why}
		if err := s.out.Append(record.Record{CellID: id, Retry: retry, Void: true}); err != nil {
			return err
		}
	}
	return nil
}

// buildWitnesses builds the last release of each source, as every shard does, and returns a digest of the results.
// If one fails, nothing vouches for this shard's builds, and the invocation's unique ID stands in.
func (s *Session) buildWitnesses(ctx context.Context, invocation string) (string, error) {
	var digests []string
	for entry := range s.plan.Entries() {
		if last := entry[len(entry)-1]; last.Generated() {
			build, err := s.builder.Get(ctx, last)
			if err != nil || build.Failure != nil {
				return invocation, err
			}
			digests = append(digests, build.Digest)
		}
	}
	return plan.Digest(digests), nil
}

func (s *Session) noteBuild(release, digest string) error {
	build, known := record.Build{Digest: digest, Witness: s.witness}, false
	if s.out.View(func(run *record.Run) { known = run.Builds[release] == build }); known || digest == "" {
		return nil
	}
	return s.out.Update(func(m *record.Manifest) {
		if m.Builds == nil {
			m.Builds = map[string]record.Build{}
		}
		m.Builds[release] = build
	})
}

// recallBuilds lets explain work on the very builds that a run measured, as long as the cache has them.
func (s *Session) recallBuilds(ctx context.Context, run *record.Run, pairs []explain.Pair) error {
	digests := map[string]string{}
	for _, pair := range pairs {
		for _, cell := range pair.Cells {
			digests[cell.Release] = run.Builds[cell.Release].Digest
		}
	}
	return s.builder.Recall(ctx, slices.DeleteFunc(slices.Clone(s.plan.Releases), func(r plan.Release) bool {
		_, wanted := digests[r.Name]
		return !wanted || !r.Generated()
	}), digests)
}
