package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

// A Writer adds to a run folder, and keeps other writers out of it.
// It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	run     *record.Run
	records *os.File
	size    int64 // of the whole lines in records
}

// Create starts a run in dir, which must be new or empty.
func Create(dir string, m record.Manifest) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(dir); err != nil {
		return nil, err
	} else if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty, and a run is never overwritten: name another folder, "+
			"or finish a run there with --resume", dir)
	}
	records, err := lockRecords(dir, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	m.Format = record.Format
	w := &Writer{run: &record.Run{Dir: dir, Manifest: m}, records: records}
	if err := w.Update(func(*record.Manifest) {}); err != nil {
		return nil, errors.Join(err, records.Close(), os.Remove(records.Name()))
	}
	return w, nil
}

// Reopen opens the run in dir to add to it.
func Reopen(dir string) (*Writer, error) {
	if _, err := Open(dir); err != nil { // for its clearer errors
		return nil, err
	}
	records, err := lockRecords(dir, 0)
	if err != nil {
		return nil, err
	}
	w := &Writer{records: records}
	if err = w.dropTornLine(); err == nil {
		w.run, err = Open(dir)
	}
	if err != nil {
		records.Close()
		return nil, err
	}
	return w, nil
}

func lockRecords(dir string, flags int) (*os.File, error) {
	f, err := os.OpenFile(filepath.Join(dir, RecordsFile), os.O_RDWR|os.O_APPEND|flags, 0o666)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		f.Close()
		return nil, fmt.Errorf("another slowsince is writing to %s", dir)
	}
	return f, nil
}

func (w *Writer) dropTornLine() error {
	data, err := io.ReadAll(w.records)
	if err != nil {
		return err
	}
	w.size = int64(bytes.LastIndexByte(data, '\n') + 1)
	if _, err := parseRecord(data[w.size:]); err == nil { // only its newline is missing
		w.size = int64(len(data) + 1)
		_, err = w.records.WriteString("\n")
		return err
	}
	return w.records.Truncate(w.size)
}

// Append stores a record. On an error, the file is as it was.
func (w *Writer) Append(rec record.Record) error {
	rec, err := maskRecord(rec)
	if err != nil {
		return err
	}
	line, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.records.Write(append(line, '\n'))
	if err != nil {
		return errors.Join(fmt.Errorf("cannot save a sample: %w", err), w.records.Truncate(w.size))
	}
	w.size += int64(n)
	w.run.Add(rec)
	return nil
}

// Update changes the manifest and stores it.
func (w *Writer) Update(change func(*record.Manifest)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.run.Manifest)
	data, err := json.MarshalIndent(w.run.Manifest, "", " ")
	if err != nil {
		return err
	}
	return WriteFile(w.run.Dir, ManifestFile, append(data, '\n'))
}

// View calls f with the run as it stands. Nothing is added until f returns.
func (w *Writer) View(f func(*record.Run)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f(w.run)
}

// Dir returns the run's folder.
func (w *Writer) Dir() string { return w.run.Dir }

// Close flushes the records to the disk, and masks the secrets in the console logs.
func (w *Writer) Close() error {
	return errors.Join(maskConsoles(w.run.Dir), w.records.Sync(), w.records.Close())
}

// WriteFile replaces a file of a run folder in one step.
func WriteFile(dir, name string, data []byte) error {
	return renameio.WriteFile(filepath.Join(dir, name), data, 0o666, renameio.WithTempDir(dir))
}

// WriteWith is WriteFile for what write writes.
func WriteWith(dir, name string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return err
	}
	return WriteFile(dir, name, data.Bytes())
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// ConsoleLog returns the path, within a run folder, of a unit's console log.
func ConsoleLog(u plan.Unit) string {
	sum := sha256.Sum256([]byte(u.Key()))
	return fmt.Sprintf("%s/%.60s-%x.log", ConsoleDir, unsafeInName.ReplaceAllString(u.Label(), "-"), sum[:4])
}

// OpenConsole opens a unit's console log for appending.
func OpenConsole(dir string, u plan.Unit) (*os.File, error) {
	if err := os.MkdirAll(filepath.Join(dir, ConsoleDir), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, ConsoleLog(u)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
}

// AppendConsole adds text to a unit's console log.
func AppendConsole(dir string, u plan.Unit, text string) error {
	log, err := OpenConsole(dir, u)
	if err != nil {
		return err
	}
	_, err = log.WriteString(text)
	return errors.Join(err, log.Close())
}
