package cli

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestWrongCallsBootNothing(t *testing.T) {
	t.Setenv("SLOWSINCE_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	if err := os.WriteFile("matrix.yaml", []byte("releases: [debian/bookworm, debian/trixie]\nworkloads: [{name: w, run: 'true'}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"run", "--shard", "3/2"}, {"run", "--clock", "sundial"}, {"run", "--resume"}, {"run", "--jobs", "0"},
		{"run", "-f", "none.yaml"}, {"bisect", "--good", "etch"}, {"bisect", "--good", "trixie"},
		{"bisect", "--workload", "x"}, {"shell", "etch"}, {"images"}, {"images", "build", "etch"},
	} {
		var log strings.Builder
		if code := Main(args, io.Discard, &log); code != exitUsage || !strings.HasPrefix(log.String(), "slowsince: ") {
			t.Errorf("%v: exit %d, and %q", args, code, log.String())
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("wrong calls left %v", entries)
	}
}
