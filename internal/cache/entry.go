package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/slowsince/slowsince/internal/fileio"
)

const recordFile = "entry.json"

// An Entry is a folder in the cache, safe from pruning until it is closed.
type Entry struct {
	Dir string
	ID  string // new with every build, so that what derives from an entry can key on it
	use *flock.Flock
}

// Path returns the path of a file in the entry.
func (e *Entry) Path(name string) string { return filepath.Join(e.Dir, name) }

// Close gives the entry up.
func (e *Entry) Close() error { return e.use.Unlock() }

// Invalidate marks the entry as damaged, so that the next Get builds it again.
func (e *Entry) Invalidate() { _ = os.Remove(e.Path(recordFile)) }

type record struct {
	Label string           `json:"label"`
	ID    string           `json:"id"`
	Sizes map[string]int64 `json:"sizes"`
}

// readRecord also reports whether the entry is whole. If thorough, every file must
// be there at its recorded size.
func readRecord(dir string, thorough bool) (rec record, whole bool) {
	if fileio.ReadJSON(filepath.Join(dir, recordFile), &rec) != nil {
		return rec, false
	}
	if !thorough {
		return rec, rec.ID != ""
	}
	for name, size := range rec.Sizes {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || info.Size() != size {
			return rec, false
		}
	}
	return rec, rec.ID != ""
}

// fileSizes leaves out the names that JSON would change. An unpacked image can have any.
func fileSizes(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	dir = filepath.Clean(dir)
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if err != nil || d.IsDir() || !utf8.ValidString(name) {
			return err
		}
		info, err := d.Info()
		if err == nil {
			sizes[name] = info.Size()
		}
		return err
	})
	return sizes, err
}
