package evidence

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/store"
)

// Load reads the findings of a run folder. One that was never explained has none.
func Load(dir string) (*File, error) {
	path := filepath.Join(dir, store.ExplainFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Format: Format}, nil
	} else if err != nil {
		return nil, err
	}
	var f File
	err = json.Unmarshal(data, &f) // sets Format even if a later format's fields do not fit
	if f.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this slowsince reads up to %d: use a newer release", path, f.Format, Format)
	}
	if err == nil {
		err = f.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (remove it, and explain again): %w", path, err)
	}
	return &f, nil
}

// check refuses what a page takes for granted.
func (f *File) check() error {
	if f.Format < 1 {
		return errors.New("it has no format number")
	}
	for _, e := range f.Explanations {
		if e.Usage[0].Real <= 0 || e.Usage[1].Real <= 0 {
			return errors.New("an impossible time")
		}
	}
	return nil
}

// Put adds an explanation, in place of any earlier one of the same cells.
func (f *File) Put(e Explanation) {
	i := slices.IndexFunc(f.Explanations, func(old Explanation) bool {
		return old.Cells[0].Key() == e.Cells[0].Key() && old.Cells[1].Key() == e.Cells[1].Key()
	})
	if i < 0 {
		f.Explanations = append(f.Explanations, e)
	} else {
		f.Explanations[i] = e
	}
}

// JSON returns the file's content.
func (f *File) JSON() ([]byte, error) {
	data, err := json.MarshalIndent(File{Format, append([]Explanation{}, f.Explanations...)}, "", " ")
	return append(data, '\n'), err
}

// Save replaces the findings of a run folder.
func (f *File) Save(dir string) error {
	data, err := f.JSON()
	if err != nil {
		return err
	}
	return store.WriteFile(dir, store.ExplainFile, data)
}
