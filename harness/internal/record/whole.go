package record

import (
	"fmt"
	"slices"
)

// QEMUs returns the versions of QEMU that the run used.
func (m *Manifest) QEMUs() []string {
	var versions []string
	for _, s := range m.Invocations {
		versions = append(versions, s.Host.QEMU)
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// Whole refuses an unmerged shard.
func (r *Run) Whole() error {
	if s := r.Shard; s != nil {
		return fmt.Errorf("%s is shard %d of %d, not a whole run: join the shards with \"slowsince merge\" first", r.Dir, s.Index, s.Count)
	}
	return nil
}
