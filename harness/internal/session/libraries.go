package session

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
)

// hostLibraries returns the host's shared libraries that the programs among a build's files are linked with.
func hostLibraries(built []plan.File) (files []plan.File, err error) {
	libraries := needs.Libraries{Files: map[string]string{}}
	for _, f := range built {
		err := filepath.Walk(f.Host, func(name string, info fs.FileInfo, err error) error {
			if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
				return err
			}
			return libraries.Add(name, path.Join(f.Guest, strings.TrimPrefix(name, f.Host)))
		})
		if err != nil {
			return nil, err
		}
	}
	for _, guest := range slices.Sorted(maps.Keys(libraries.Files)) {
		if slices.ContainsFunc(built, func(f plan.File) bool { return needs.Within(guest, f.Guest) }) {
			continue
		}
		f, err := hostfile.Describe(libraries.Files[guest])
		if err != nil {
			return nil, err
		}
		f.Guest = guest
		files = append(files, f)
	}
	return files, nil
}
