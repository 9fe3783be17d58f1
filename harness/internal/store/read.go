// Package store reads and writes run folders: a manifest, an append-only file of
// records, and console logs.
package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// The files of a run folder.
const (
	ManifestFile = "manifest.json"
	RecordsFile  = "samples.jsonl"
	ExplainFile  = "explain.json"
	ReportFile   = "report.html"
	ConsoleDir   = "consoles"
)

const (
	maxRecord = 1 << 20 // bytes; a failure with its console is a few kilobytes
	maxUnits  = 1 << 20 // far above what a matrix file may ask for
)

// ReadManifest reads only the manifest of a run folder.
func ReadManifest(dir string) (m record.Manifest, err error) {
	data, err := os.ReadFile(filepath.Join(dir, ManifestFile))
	if err != nil {
		if info, statErr := os.Stat(dir); statErr != nil {
			return m, fmt.Errorf("cannot open the run: %w", statErr)
		} else if !info.IsDir() || errors.Is(err, fs.ErrNotExist) {
			return m, fmt.Errorf("%s is not a run folder: it has no %s", dir, ManifestFile)
		}
		return m, err
	}
	if m, err = parseManifest(data); err != nil {
		return m, fmt.Errorf("%s: %w", filepath.Join(dir, ManifestFile), err)
	}
	return m, nil
}

// Open reads a run folder.
func Open(dir string) (*record.Run, error) {
	m, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	run := &record.Run{Dir: dir, Manifest: m}
	records, err := os.Open(filepath.Join(dir, RecordsFile))
	if err != nil {
		return nil, fmt.Errorf("the run is damaged: %w", err)
	}
	defer records.Close()
	if err := readRecords(run, records); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", records.Name(), err)
	}
	return run, nil
}

func parseManifest(data []byte) (record.Manifest, error) {
	var m record.Manifest
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return m, fmt.Errorf("damaged: %w", err)
	}
	if head.Format > record.Format {
		return m, fmt.Errorf("the run has format %d, and this slowsince reads up to %d: use a newer release",
			head.Format, record.Format)
	}
	if head.Format < 1 {
		return m, errors.New("not the manifest of a slowsince run")
	}
	err := json.Unmarshal(data, &m)
	if err == nil {
		err = checkManifest(&m)
	}
	if err != nil {
		return m, fmt.Errorf("damaged: %w", err)
	}
	migrate(&m)
	return m, nil
}

// checkManifest refuses what the rest of the program takes for granted.
func checkManifest(m *record.Manifest) error {
	p := &m.Plan
	switch {
	case len(p.Releases) == 0 || len(p.Workloads) == 0:
		return errors.New("the plan has no releases or no workloads")
	case !p.Clock.Valid():
		return fmt.Errorf("unknown clock %q", p.Clock)
	case p.Samples.Min < 1 || p.Samples.Max < p.Samples.Min || p.Samples.Max > 1<<30:
		return errors.New("the sample budget makes no sense")
	case m.Shard != nil && (m.Shard.Index < 1 || m.Shard.Index > m.Shard.Count):
		return errors.New("the shard's number makes no sense")
	case m.Bisection != nil && p.Workload(m.Bisection.Series.Workload) == nil:
		return errors.New("the bisection's workload is not in the plan")
	}
	for _, w := range p.Workloads {
		units := len(p.Releases) * len(p.Workloads) * (1 + len(p.Variants))
		for _, param := range w.Params {
			units = min(units, maxUnits) * len(param.Values)
		}
		if units == 0 || units >= maxUnits || w.Threshold < 0 {
			return fmt.Errorf("workload %q makes no sense", w.Name)
		}
	}
	return nil
}

// readRecords skips a last line that lacks its newline, which is what a crash
// leaves. A bad line anywhere else is an error: leaving it out could turn a
// failed cell into a timing.
func readRecords(r *record.Run, from io.Reader) error {
	lines := bufio.NewReaderSize(from, maxRecord)
	for n := 1; ; n++ {
		line, err := lines.ReadSlice('\n')
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return fmt.Errorf("line %d: %w", n, err)
		}
		if len(line) == 0 {
			return nil
		}
		rec, err := parseRecord(line)
		switch {
		case err == nil:
			r.Add(rec)
		case last:
			r.Damage = append(r.Damage, fmt.Sprintf("the last line of %s is torn, so one sample is lost", RecordsFile))
		default:
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
}

func parseRecord(line []byte) (record.Record, error) {
	var rec record.Record
	if err := json.Unmarshal(line, &rec); err != nil {
		return rec, err
	}
	if rec.Release == "" || rec.Sample == nil && rec.Failure == nil && rec.Retry == nil {
		return rec, errors.New("not a record")
	}
	// Real times are divided by each other; these bounds keep every ratio finite.
	if s := rec.Sample; s != nil && (s.Real < 1e-9 || s.Real > 1e9 || min(s.User, s.Sys) < 0 ||
		max(s.User, s.Sys) > 1e12) {
		return rec, errors.New("an impossible time")
	}
	return rec, nil
}
