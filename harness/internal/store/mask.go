package store

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/secret"
)

// All text that a run folder takes from a build or a guest passes through this file, since a build can print the
// host's secrets or compile them in. The names of cells are kept, because the plan refers to them.

func maskRecord(rec record.Record) (record.Record, error) {
	masked, err := secret.MaskAll(rec)
	masked.CellID = rec.CellID
	return masked, err
}

func maskEvidence(f *evidence.File) (*evidence.File, error) {
	masked, err := secret.MaskAll(f)
	if err != nil || masked == f {
		return masked, err
	}
	for i, e := range f.Explanations {
		masked.Explanations[i].Cells = e.Cells
	}
	return masked, nil
}

// maskConsoles waits for the end of a run, since a console arrives in pieces that may split a secret.
func maskConsoles(dir string) error {
	logs, err := fs.ReadDir(os.DirFS(dir), ConsoleDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, log := range logs {
		if !log.Type().IsRegular() {
			continue
		}
		name := path.Join(ConsoleDir, log.Name())
		text, readErr := fs.ReadFile(os.DirFS(dir), name)
		if masked := secret.Mask(string(text)); masked != string(text) {
			err = errors.Join(err, WriteFile(dir, name, []byte(masked)))
		}
		err = errors.Join(err, readErr)
	}
	return err
}
