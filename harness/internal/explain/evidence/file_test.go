package evidence

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store"
)

func TestAnExplanationReplacesThatOfTheSameCells(t *testing.T) {
	dir := t.TempDir()
	first, other, again := scan(), scan(), scan()
	other.Cells[1].Release, again.Tool = "c", "v2"
	for _, e := range []Explanation{first, other, again} {
		f, err := Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		f.Put(e)
		if err := f.Save(dir); err != nil {
			t.Fatal(err)
		}
	}
	if f, err := Load(dir); err != nil || !reflect.DeepEqual(f.Explanations, []Explanation{again, other}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestLoadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 1, "explanations": [`:     "is damaged",
		`{}`:                                  "no format number",
		`{"format": 1, "explanations": [{}]}`: "an impossible time",
		`{"format": 2, "explanations": 7}`:    "use a newer release",
	} {
		dir := t.TempDir()
		if err := store.WriteFile(dir, store.ExplainFile, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

// FuzzPage demands a sound page of any file that Load lets through.
func FuzzPage(f *testing.F) {
	seed, err := json.Marshal(File{Format, []Explanation{scan()}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"format": 1, "explanations": [{"usage": [{"real": 1}, {"real": 2}], "comparison": {"at_least": true},
		"calls": {}, "cures": [{}], "growth": {"fits": [{"shape": "power", "exponent": -9}, {"shape": "?"}]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var file File
		if json.Unmarshal(data, &file) != nil || file.check() != nil {
			return
		}
		for _, e := range file.Explanations {
			if page := e.Page().Markdown(); strings.ContainsAny(page, "\x00\x1b\r") {
				t.Errorf("a control character in %q", page)
			}
		}
	})
}
