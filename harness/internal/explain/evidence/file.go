package evidence

import (
	"encoding/json"
	"errors"
	"slices"
)

// Format is the version of the file that this release writes.
const Format = 1

// A File is the content of store.ExplainFile.
type File struct {
	Format       int           `json:"format"`
	Explanations []Explanation `json:"explanations"`
}

// Check refuses what a page takes for granted.
func (f *File) Check() error {
	if f.Format < 1 {
		return errors.New("it has no format number")
	}
	for _, e := range f.Explanations {
		if e.Usage[0].Real <= 0 || e.Usage[1].Real <= 0 {
			return errors.New("an impossible time")
		}
		empty := func(t Trial) bool { return len(t.Leads()) == 0 }
		if e.Swap != nil && (e.Swap.Base&^1 != 0 || slices.ContainsFunc(e.Swap.Trials, empty)) {
			return errors.New("an impossible mixture")
		}
	}
	return nil
}

// Put adds an explanation, in place of any earlier one of the same cells and metric.
func (f *File) Put(e Explanation) {
	i := slices.IndexFunc(f.Explanations, func(old Explanation) bool {
		return old.Stepped() == e.Stepped() &&
			old.Cells[0].Key() == e.Cells[0].Key() && old.Cells[1].Key() == e.Cells[1].Key()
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
