package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/gate"
	"github.com/slowsince/slowsince/harness/internal/history"
	"github.com/slowsince/slowsince/harness/internal/merge"
	"github.com/slowsince/slowsince/harness/internal/report/runtest"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// FuzzRunFolder takes whatever store.Open accepts through everything that reads a run.
func FuzzRunFolder(f *testing.F) {
	names := [3]string{store.ManifestFile, store.RecordsFile, store.ExplainFile}
	seeds := []string{filepath.Join("testdata", "format-1")}
	for _, b := range []*runtest.Builder{runtest.Hostile(), runtest.Sweep(), runtest.Line(1, 2).Wall("h").Part(1, 1),
		runtest.Line(1, fails, timeOut).Control(1, 1, 1).Known("a", "b", 2),
		bisected(store.Narrowed, &store.Bracket{From: "a", To: "b"}, 1, 2, absent, absent, 2)} {
		b.Records = slices.DeleteFunc(b.Records, func(r store.Record) bool { return r.Sample != nil && r.Sample.Round > 3 })
		seeds = append(seeds, b.Write(f))
	}
	for _, dir := range seeds {
		var files [3][]byte
		for i, name := range names {
			files[i], _ = os.ReadFile(filepath.Join(dir, name)) // few have been explained
		}
		f.Add(files[0], files[1], files[2])
	}
	f.Fuzz(func(t *testing.T, manifest, records, explained []byte) {
		dir := t.TempDir()
		for i, data := range [][]byte{manifest, records, explained} {
			if err := os.WriteFile(filepath.Join(dir, names[i]), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		run, err := store.Open(dir)
		if err != nil {
			return
		}
		checkFormats(t, run)
		// These may refuse the run, but not crash on it.
		_, _ = gate.Check(run, run.Plan.Known, run)
		_, _ = merge.Join(filepath.Join(dir, "merged"), []*store.Run{run})
		if h, err := history.New([]*store.Run{run, run}); err == nil {
			if err := errors.Join(h.Text(io.Discard, TextOptions{}), h.HTML(io.Discard)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
