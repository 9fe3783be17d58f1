// Package merge joins the shards of a plan into one run. It writes nothing
// until all of them are known to fit, and never changes a shard.
package merge

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/fileio"
)

// Join writes the shards as one run to dir, which must be new or empty.
// It returns what the user should be warned of.
func Join(dir string, shards []*record.Run) (warnings []string, err error) {
	if shards, err = fit(shards); err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty, and a run is never overwritten: name another folder", dir)
	}
	w, err := store.Create(dir, manifest(shards))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	for _, shard := range shards {
		if err := errors.Join(copyRecords(w, shard), copyConsoles(dir, shard.Dir)); err != nil {
			return nil, err
		}
	}
	// Only now, so that a merge that is cut short reads as an interrupted run.
	complete := !slices.ContainsFunc(shards, func(s *record.Run) bool { return !s.Complete })
	return cautions(shards), w.Update(func(m *record.Manifest) { m.Complete = complete })
}

func manifest(shards []*record.Run) record.Manifest {
	m := shards[0].Manifest
	m.Shard, m.Complete, m.Invocations, m.Images = nil, false, nil, nil
	m.Builds = map[string]record.Build{}
	for _, shard := range shards {
		maps.Copy(m.Builds, shard.Builds)
		if shard.Started.Before(m.Started) {
			m.Started = shard.Started
		}
		m.Invocations = append(m.Invocations, shard.Invocations...)
		m.Images = append(m.Images, shard.Images...)
	}
	return m
}

func copyRecords(w *store.Writer, shard *record.Run) error {
	for _, rec := range records(shard) {
		if err := w.Append(rec); err != nil {
			return err
		}
	}
	return nil
}

// records returns what a run holds, cell by cell.
func records(run *record.Run) (all []record.Record) {
	for _, id := range run.Plan.Cells() {
		all = append(all, run.Cell(id).Records()...)
	}
	return all
}

// copyConsoles follows no link: a shard may have come from another machine, and
// the merged run is passed on.
func copyConsoles(dir, shard string) error {
	from, to := filepath.Join(shard, store.ConsoleDir), filepath.Join(dir, store.ConsoleDir)
	if info, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil
	}
	logs, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, log := range logs {
		if log.Type().IsRegular() {
			if err := appendFile(filepath.Join(to, log.Name()), filepath.Join(from, log.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendFile(to, from string) error {
	return fileio.Read(from, func(r io.Reader) error { return fileio.Append(to, r) })
}
