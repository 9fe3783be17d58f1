package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
)

// ReadExplanations reads the evidence of a run folder. One that was never explained has none.
func ReadExplanations(dir string) (*evidence.File, error) {
	path := filepath.Join(dir, ExplainFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &evidence.File{Format: evidence.Format}, nil
	} else if err != nil {
		return nil, err
	}
	var f evidence.File
	err = json.Unmarshal(data, &f) // sets Format even if a later format's fields do not fit
	if f.Format > evidence.Format {
		return nil, fmt.Errorf("%s has format %d, and this slowsince reads up to %d: use a newer release", path,
			f.Format, evidence.Format)
	}
	if err == nil {
		err = f.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (remove it, and explain again): %w", path, err)
	}
	return &f, nil
}

// WriteExplanations replaces the evidence of a run folder.
func WriteExplanations(dir string, f *evidence.File) error {
	f, err := maskEvidence(f)
	if err != nil {
		return err
	}
	data, err := f.JSON()
	if err != nil {
		return err
	}
	return WriteFile(dir, ExplainFile, data)
}

// WriteProfile stores the profile of one side of a pair, and returns its path within the run folder.
func WriteProfile(dir string, cells [2]plan.CellID, side int, write func(io.Writer) error) (string, error) {
	if err := os.MkdirAll(filepath.Join(dir, "profiles"), 0o777); err != nil {
		return "", err
	}
	name := fmt.Sprintf("profiles/%.8s-%s.pb.gz", plan.Digest(cells), [2]string{"before", "after"}[side])
	return name, WriteWith(dir, name, write)
}
