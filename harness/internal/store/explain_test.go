package store

import (
	"reflect"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

func TestAnExplanationReplacesThatOfTheSameCells(t *testing.T) {
	dir := t.TempDir()
	first := evidence.Explanation{Tool: "v1", Usage: [2]evidence.Usage{{Real: 1}, {Real: 2}}}
	other, again := first, first
	other.Cells[1].Release, again.Tool = "c", "v2"
	for _, e := range []evidence.Explanation{first, other, again} {
		f, err := ReadExplanations(dir)
		if err != nil {
			t.Fatal(err)
		}
		f.Put(e)
		if err := WriteExplanations(dir, f); err != nil {
			t.Fatal(err)
		}
	}
	if f, err := ReadExplanations(dir); err != nil || !reflect.DeepEqual(f.Explanations, []evidence.Explanation{again, other}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestReadExplanationsRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 1, "explanations": [`:     "is damaged",
		`{}`:                                  "no format number",
		`{"format": 1, "explanations": [{}]}`: "an impossible time",
		`{"format": 2, "explanations": 7}`:    "use a newer release",
	} {
		dir := t.TempDir()
		if err := WriteFile(dir, ExplainFile, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadExplanations(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
