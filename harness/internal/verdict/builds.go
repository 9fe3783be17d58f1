package verdict

import "github.com/slowsince/slowsince/harness/internal/record"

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
