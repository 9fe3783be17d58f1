package outline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/matrix"
)

func TestText(t *testing.T) {
	file := filepath.Join(t.TempDir(), "m.yaml")
	if err := os.WriteFile(file, []byte(`machine: {memory: 128M, cpus: 2, disk: 4G}
clock: wall
releases: [{name: 5.10, image: freebsd/5.1}, {name: café, image: debian/bookworm}, {name: old, image: debian/trixie}]
workloads: [{name: lookup, only: café, params: {n: [1, 2.50]}, setup: "one\ntwo\n", run: r, control: c}]
known: [{workload: lookup, variant: "", params: {n: 2.50}, from: 5.10, to: old, max_ratio: 1.5}]
`), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := matrix.Load(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"release 5.10: freebsd/5.1, i386, 128M, 2 cpus, 4G disk\n", "  setup     one\n            two\n",
		"  param     n = 1, 2.50\n", "known lookup n=2.50: 5.10 -> old, without a variant, up to 1.5x\n", "4 cells on 3 releases",
	} {
		if text := Text(p); !strings.Contains(text, want) {
			t.Errorf("the outline lacks %q:\n%s", want, text)
		}
	}
}
