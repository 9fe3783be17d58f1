package report

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/merge"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

var scalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[-+.\deE]*\d|true|false|null`)

// edit replaces a few values or keys of one of the three files with others. The
// fuzzer's own changes to bytes seldom leave JSON whole.
func edit(data []byte, seed uint64, file int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	if seed == 0 || random.IntN(3) != file {
		return data
	}
	tokens := scalar.FindAll(data, -1)
	return scalar.ReplaceAllFunc(data, func(token []byte) []byte {
		switch {
		case random.IntN(len(tokens)) > 1:
			return token
		case bytes.HasSuffix(token, []byte(":")):
			return []byte(`"unknown":`)
		case token[0] == '"':
			return bytes.TrimSuffix(tokens[random.IntN(len(tokens))], []byte(":"))
		}
		edges := strings.Fields("null 0 -1 1 1e-9 1e9 1e308 5e-324 9223372036854775807")
		return []byte(edges[random.IntN(len(edges))])
	})
}

// FuzzRunFolder takes whatever store.Open accepts through everything that reads a run.
func FuzzRunFolder(f *testing.F) {
	names := [3]string{store.ManifestFile, store.RecordsFile, store.ExplainFile}
	seeds := []string{filepath.Join("testdata", "format-1")}
	for _, b := range []*runtest.Builder{runtest.Hostile(), runtest.Sweep(), runtest.Line(1, 2).Wall("h").Part(1, 1),
		runtest.Line(1, fails, timeOut).Control(1, 1, 1).Known("a", "b", 2),
		runtest.New("a", "b", "a", "b").Subject(1, 2),
		bisected(record.Narrowed, &record.Bracket{From: "a", To: "b"}, 1, 2, absent, absent, 2)} {
		b.Records = slices.DeleteFunc(b.Records, func(r record.Record) bool { return r.Sample != nil && r.Sample.Round > 3 })
		seeds = append(seeds, b.Write(f))
	}
	for _, dir := range seeds {
		var files [3][]byte
		for i, name := range names {
			files[i], _ = os.ReadFile(filepath.Join(dir, name)) // few have been explained
		}
		f.Add(files[0], files[1], files[2], uint64(0))
	}
	f.Fuzz(func(t *testing.T, manifest, records, explained []byte, edits uint64) {
		dir := t.TempDir()
		for i, data := range [][]byte{manifest, records, explained} {
			if err := os.WriteFile(filepath.Join(dir, names[i]), edit(data, edits, i), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		run, err := store.Open(dir)
		if err != nil {
			return
		}
		checkFormats(t, run)
		// These may refuse the run, but not crash on it.
		_, _ = check(io.Discard, run, run)
		_, _ = merge.Join(filepath.Join(dir, "merged"), []*record.Run{run})
		if h, err := history.Read([]string{dir, dir}); err == nil {
			if err := errors.Join(h.Text(io.Discard, doc.Terminal{}), h.HTML(io.Discard)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
