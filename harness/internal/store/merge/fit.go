package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// fit returns the shards in order, or the reason why they are not one run.
func fit(shards []*record.Run) ([]*record.Run, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shards")
	}
	first, byIndex := shards[0], map[int]*record.Run{}
	for _, s := range shards {
		if s.Shard == nil {
			return nil, fmt.Errorf("%s is not a shard: it was run without --shard, or is merged already", s.Dir)
		}
		if s.Shard.Count != first.Shard.Count {
			return nil, fmt.Errorf("the shards do not match: %s is one of %d, but %s is one of %d", first.Dir,
				first.Shard.Count, s.Dir, s.Shard.Count)
		}
		if difference := plan.Difference(&first.Plan, &s.Plan); difference != "" {
			return nil, fmt.Errorf("the shards do not match: %s and %s ran different plans: %s", first.Dir, s.Dir,
				difference)
		}
		if twin := byIndex[s.Shard.Index]; twin != nil {
			return nil, fmt.Errorf("shard %d/%d is given twice: as %s and as %s", s.Shard.Index, s.Shard.Count,
				twin.Dir, s.Dir)
		}
		for _, rec := range records(s) {
			if !s.Shard.Holds(&s.Plan, rec.Release) {
				return nil, fmt.Errorf("%s has records of %s, which is not a release of shard %d/%d", s.Dir,
					rec.Release, s.Shard.Index, s.Shard.Count)
			}
		}
		byIndex[s.Shard.Index] = s
	}
	if count := first.Shard.Count; len(shards) < count {
		var missing []string
		for i := 1; i <= count && len(missing) < 4; i++ {
			if byIndex[i] == nil {
				missing = append(missing, fmt.Sprintf("%d/%d", i, count))
			}
		}
		return nil, fmt.Errorf("missing: shard %s (%d of %d were given)", strings.Join(missing, " and "), len(shards),
			count)
	}
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *record.Run) int {
		return a.Shard.Index - b.Shard.Index
	})
	return shards, sameImages(shards)
}

// sameImages refuses releases that name one image and got two. The difference
// would be blamed on their files or setup.
func sameImages(shards []*record.Run) error {
	type build struct {
		shard *record.Run
		record.ImageUse
	}
	builds := map[[2]string]build{}
	for _, s := range shards {
		for _, use := range s.Images {
			i := s.Plan.ReleaseIndex(use.Release)
			if i < 0 {
				continue
			}
			// The first shard's paths, since those of local media differ between hosts.
			spec := shards[0].Plan.Releases[i].Image
			spec.Packages = s.Plan.Releases[i].Packages
			key := [2]string{plan.Digest(spec), use.Workload}
			if other, ok := builds[key]; ok && other.shard != s && other.Digest != use.Digest {
				return fmt.Errorf("the shards do not match: %s in %s and %s in %s ran on different builds of the "+
					"image %s; refresh it on each host and run them again",
					other.Release, other.shard.Dir, use.Release, s.Dir, spec.Name())
			}
			builds[key] = build{s, use}
		}
	}
	return nil
}

// cautions returns what does not stop a merge, but bears on its result.
func cautions(shards []*record.Run) []string {
	var warnings []string
	first := shards[0]
	for _, s := range shards {
		if a, b := first.QEMUs(), s.QEMUs(); !slices.Equal(a, b) {
			warnings = append(warnings,
				fmt.Sprintf("%s and %s ran on different versions of QEMU (%s -> %s), which can move times by itself",
					first.Dir, s.Dir, strings.Join(a, ", "), strings.Join(b, ", ")))
		}
		if s.Tool != first.Tool {
			warnings = append(warnings, fmt.Sprintf("%s and %s were run by different versions of slowsince (%s, %s)",
				first.Dir, s.Dir, first.Tool, s.Tool))
		}
		if !s.Complete {
			warnings = append(warnings, s.Dir+" was interrupted, so the merged run is incomplete")
		}
		for _, damage := range s.Damage {
			warnings = append(warnings, s.Dir+": "+damage)
		}
	}
	if !first.Plan.Clock.Repeatable() && len(shards) > 1 {
		warnings = append(warnings, "wall-clock shards were not measured side by side, "+
			"so a pair that spans two is undecided, unless they ran on one host and differ greatly")
	}
	return warnings
}
