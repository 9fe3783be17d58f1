package trace

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// traced sums up records, each as often as its count says. A "%" numbers the repeats.
func traced(t *testing.T, records map[string]int) *Summary {
	var text strings.Builder
	for record, n := range records {
		for i := range n {
			text.WriteString("1 " + strings.ReplaceAll(record, "%", fmt.Sprint(i)) + " = 0\n")
		}
	}
	s, err := Strace(strings.NewReader(text.String()), "/root", million)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCompare(t *testing.T) {
	fast := traced(t, map[string]int{`lstat("/d/%")`: 100, `read(3</db>)`: 10, `brk(0)`: 900, `access("/x")`: 50})
	slow := traced(t, map[string]int{`statx(AT_FDCWD, "/d/%")`: 130, `read(3</db>)`: 500, `read(4</rare>)`: 5,
		`faccessat(AT_FDCWD, "/x")`: 50})
	want := []evidence.Call{
		{Name: "read", Counts: [2]int64{10, 505}, Files: []evidence.Target{{Path: "/db", Counts: [2]int64{10, 500}}}},
		{Name: "stat", Members: []string{"lstat", "statx"}, Counts: [2]int64{100, 130},
			Files: []evidence.Target{{Path: "/d/*", Counts: [2]int64{100, 130}}}},
		{Name: "brk", Counts: [2]int64{900, 0}},
	}
	if got := Compare([2]*Summary{fast, slow}, 1); !reflect.DeepEqual(got, want) {
		t.Errorf(" got %+v\nwant %+v", got, want)
	}
	if got := Compare([2]*Summary{slow, fast}, 0); got[0].Name != "read" || got[0].Counts != [2]int64{505, 10} {
		t.Errorf("with the slower side first: %+v", got)
	}
}

func TestACallInPlaceOfAnotherIsNoExtraCall(t *testing.T) {
	fast := traced(t, map[string]int{`write(3<socket:[1]>)`: 1000, `read(3</db>)`: 10, `pread64(3</lib>)`: 4})
	slow := traced(t, map[string]int{`sendto(3<socket:[2]>)`: 1000, `read(3</db>)`: 900, `pread64(3</lib>)`: 2})
	rows := Compare([2]*Summary{fast, slow}, 1)
	if len(rows) != 2 || rows[0].Name != "read" || rows[0].Members != nil || rows[1].Name != "pread64" {
		t.Errorf("got %+v", rows)
	}
}

func TestFilesPastTheBoundCountForTheirFolder(t *testing.T) {
	const n = 2 * maxTargets
	rows := Compare([2]*Summary{{}, traced(t, map[string]int{`unlink("/d/%")`: n})}, 1)
	if want := []evidence.Target{{Path: "/d/*", Counts: [2]int64{0, n}}}; !reflect.DeepEqual(rows[0].Files, want) {
		t.Errorf("got %+v", rows)
	}
}
