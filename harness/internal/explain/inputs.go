package explain

import (
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// CheckInputs returns an error if a host file that the pairs' guests are made
// from is no longer what the run measured.
func CheckInputs(run *record.Run, pairs []Pair) error {
	p, checked := &run.Plan, map[plan.File]bool{}
	for _, pair := range pairs {
		for _, cell := range pair.Uses(run) {
			files, spec := pushed(p.Recipe(cell.Unit)), p.Release(cell.Release).Image
			for _, other := range otherVariants(p, cell) {
				if c := run.Cell(other); c.Failure == nil && len(c.Samples) == 0 { // explain will time it
					files = append(files, p.Variant(other.Variant).Files...)
				}
			}
			for _, in := range spec.Inputs() {
				files = append(files, plan.File{Host: in.Path, SHA256: in.SHA256})
			}
			for _, f := range files {
				if checked[f] {
					continue
				}
				checked[f] = true
				if now, err := hostfile.Describe(f.Host); err != nil {
					return fmt.Errorf("the run needs a file for release %q: %w; "+
						"if it has moved, name the matrix file with -f", cell.Release, err)
				} else if now.SHA256 != f.SHA256 {
					return fmt.Errorf("%s has changed since the run (sha256 %.12s, now %.12s); "+
						"restore it or start a new run", f.Host, f.SHA256, now.SHA256)
				}
			}
		}
	}
	return nil
}
