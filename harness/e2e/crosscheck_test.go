//go:build guests

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func TestTheProcessorShowsWhatTheCountCannot(t *testing.T) {
	t.Parallel()
	dir := project(t, `
releases:
  - {name: "0000001", image: debian/bookworm}
  - {name: "0000003", image: debian/bookworm}
  - {name: "0777777", image: debian/bookworm}
workloads:
  - name: chase # a search must look at both rows, since the last does not step
    params: {fixed: ["", "1"]}
    files: {/usr/local/bin/chase: ./chase}
    run: chase ${fixed:-$SLOWSINCE_RELEASE}
`)
	cc := exec.Command("gcc", "-O1", "-static", "-Wall", "-Wextra", "-Werror", "-o", filepath.Join(dir, "chase"), "testdata/chase.c")
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r := command(t, dir, "bisect", "--json").expect(0).result()
	s := step(t, r, "chase", "0000003")
	if r.Bracket.To != "0777777" || s.Change != verdict.Slower || s.DecidedBy != verdict.Processor || s.Counted.Change != verdict.Same {
		t.Errorf("got %+v for %+v", s, r.Bracket)
	}
	command(t, dir, "bisect", "--no-cross-check").expect(1)
}
