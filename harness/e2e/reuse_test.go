//go:build guests

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
)

func TestLongReuse(t *testing.T) {
	long(t)
	dir := project(t, `
releases:
  - {name: a, image: debian/bookworm, files: {/etc/amount: a}}
  - {name: b, image: debian/bookworm, files: {/etc/amount: b}}
workloads:
  - {name: count, run: 'seq "$(cat /etc/amount)" >/dev/null'}
`)
	write(t, dir, "a", "300000", 0o644)
	write(t, dir, "b", "300000", 0o644)
	command(t, dir, "run", "--out", "first").expect(0)

	same := command(t, dir, "run", "--out", "same", "--reuse", "first").expect(0)
	runtest.Says(t, same.stdout.String(), "The samples of count on a and count on b are reused", "a -> b is the same")
	if consoles, _ := os.ReadDir(filepath.Join(dir, "same", store.ConsoleDir)); len(consoles) > 0 {
		t.Errorf("with nothing changed, it started guests: %v", consoles)
	}
	command(t, dir, "check", "same", "--baseline", "first").expect(0)

	write(t, dir, "b", "900000", 0o644)
	changed := command(t, dir, "run", "--out", "changed", "--reuse", "same").expect(0)
	runtest.Says(t, changed.stdout.String(), "The samples of count on a are reused", "x slower")
	command(t, dir, "check", "changed", "--baseline", "same").expect(1)

	command(t, dir, "run", "--reuse", "first", "--clock", "wall").expect(2)
	command(t, dir, "run", "--reuse", "nowhere").expect(2)
}
