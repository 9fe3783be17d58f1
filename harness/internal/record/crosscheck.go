package record

import "github.com/slowsince/slowsince/harness/internal/plan"

// EngineStage is the stage of a failure that says why the real processor cannot be asked.
const EngineStage = "engine"

// OnProcessor returns a subject's samples on the real processor, as a cell.
func (c Cell) OnProcessor() Cell {
	checked := Cell{CellID: c.Cell(plan.Checked)}
	if c.checked != nil {
		checked = *c.checked
	}
	checked.Manifest = c.Manifest
	return checked
}

// Records returns the events that make a cell up, those of its cross-check included.
func (c Cell) Records() (all []Record) {
	for _, retry := range c.Retries { // first, since a retry clears a failure
		all = append(all, Record{CellID: c.CellID, Retry: &retry})
	}
	for _, sample := range c.Samples {
		all = append(all, Record{CellID: c.CellID, Sample: &sample})
	}
	if c.Failure != nil {
		all = append(all, Record{CellID: c.CellID, Failure: c.Failure})
	}
	if c.checked != nil {
		all = append(all, c.checked.Records()...)
	}
	return all
}
