package ci

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/slowsince/slowsince/internal/seq"
)

// kept is two months of nights, which fit on one page and in a few megabytes.
const kept = 60

// A History is a folder that holds the run of each earlier job. Anything else in it is left alone.
type History string

var runName = regexp.MustCompile(`^job-(\d+)(-[0-9a-f]+)?$`)

type entry struct {
	job int64
	dir string
}

// entries returns the runs, oldest first.
func (h History) entries() (all []entry, err error) {
	found, err := os.ReadDir(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, f := range found {
		if m := runName.FindStringSubmatch(f.Name()); m != nil {
			id, _ := strconv.ParseInt(m[1], 10, 64) // only Add writes these names
			all = append(all, entry{id, filepath.Join(string(h), f.Name())})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.job, b.job) })
	return all, err
}

// Baseline returns the last run from before a job, or "". A job that is run again thus gets the baseline
// that it had the first time, and neither its own first attempt nor a later night.
func (h History) Baseline(j Job) (dir string, err error) {
	all, err := h.entries()
	for _, e := range all {
		if e.job < j.ID {
			dir = e.dir
		}
	}
	return dir, err
}

// Add copies a job's run in, in the place of any earlier attempt, and returns all the runs that are kept.
func (h History) Add(j Job, run string) (dirs []string, err error) {
	all, err := h.entries()
	for i, e := range all {
		if e.job == j.ID || i <= len(all)-kept {
			err = errors.Join(err, os.RemoveAll(e.dir))
		}
	}
	name := fmt.Sprint("job-", j.ID)
	if withCommit := fmt.Sprintf("%s-%.12s", name, j.Commit); runName.MatchString(withCommit) {
		name = withCommit
	}
	if err = cmp.Or(err, os.CopyFS(filepath.Join(string(h), name), os.DirFS(run))); err != nil {
		return nil, err
	}
	all, err = h.entries()
	return seq.Map(all, func(e entry) string { return e.dir }), err
}
