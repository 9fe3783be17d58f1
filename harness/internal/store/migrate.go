package store

import "github.com/slowsince/slowsince/harness/internal/record"

// migrate fits the manifest of an earlier release to today's rule, in memory only.
// Such a run cannot take more samples, so it is not asked for more confirmations
// than its release took, and so keeps its verdicts.
func migrate(m *record.Manifest) {
	m.PooledCalls = m.Rule < 3
	switch {
	case m.Rule == 0: // it confirmed nothing
		m.MaxConfirmations = 1
	case m.Rule == 2 && len(m.Plan.Releases) == 1 && len(m.Plan.Variants) == 0: // five, however many its cells were
		m.MaxConfirmations = 5
	}
}
