//go:build guests

package e2e

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// spin is a command that turns a loop as many thousand times as /etc/turns says.
const spin = `awk -v n="$(cat /etc/turns)" 'BEGIN { for (i = 0; i < n * 1000; i++) s += i }'`

func step(t *testing.T, r verdict.Result, workload, from string) verdict.Step {
	t.Helper()
	i := slices.IndexFunc(r.Steps, func(s verdict.Step) bool { return s.Workload == workload && s.From == from && s.Variant == "" })
	if i < 0 {
		t.Fatalf("no step of %s from %s in %+v", workload, from, r.Steps)
	}
	return r.Steps[i]
}

// The first run measures guests that it has booted, the second their snapshots.
func TestDemo(t *testing.T) {
	demo, _ := filepath.Abs("../../examples/debian.yaml")
	first := command(t, t.TempDir(), "run", "-f", demo, "--json").expect(0).result()
	if s := step(t, first, "multi-uid-ls", "bullseye"); s.To != "bookworm" || s.Change != verdict.Slower || s.Scope != verdict.OnlySubject && s.Scope != verdict.MostlySubject {
		t.Errorf("got %+v, want the subject slower on bookworm, and the control not or much less", s)
	}
	for _, s := range first.Steps {
		if len(s.Warnings) > 0 || s.Change == verdict.Undecided {
			t.Errorf("got %+v, want a verdict and no warning", s)
		}
	}
	for _, c := range first.Cells {
		if c.Idle == nil || *c.Idle > 0.01**c.Median {
			t.Errorf("%s is busy all the time, and its idle time must be counted: %+v", c.Label(), c)
		}
	}
	warm := command(t, t.TempDir(), "run", "-f", demo, "--json").expect(0)
	if log := warm.stderr.String(); strings.Contains(log, "boot") {
		t.Errorf("a warm run booted:\n%s", log)
	}
	for _, release := range []string{"bullseye", "bookworm", "trixie"} {
		a, b := *subject(t, first, release, "multi-uid-ls").Median, *subject(t, warm.result(), release, "multi-uid-ls").Median
		if math.Abs(b/a-1) > 0.005 {
			t.Errorf("%s: %g s booted and %g s restored", release, a, b)
		}
	}
}

func TestTheMatrixFileMeansWhatItSays(t *testing.T) {
	t.Parallel()
	dir := project(t, `
samples: {min: 3, max: 5}
releases:
  - {name: a, image: debian/bookworm, setup: echo 50 > /etc/turns; echo release > /order}
  - {name: broken, image: debian/bookworm, setup: echo oops >&2; exit 7}
  - {name: c, image: debian/bookworm, setup: echo 500000 > /etc/turns}
variants:
  - name: patched
    only: [a]
    files: {/usr/bin/sleep: ./tool, /usr/sbin/sshd.new/it's here: ./tool}
    setup: echo variant >> /order; echo vm.swappiness=13 > /etc/sysctl.d/test.conf; /usr/sbin/sshd.new/it*
    reboot: true
workloads:
  - name: spin
    timeout: 300ms
    run: |
      `+spin+`
  - name: scripts
    only: [a]
    params: {text: "it's $HOME; \"x\"\n!"}
    setup: |
      echo workload >> /order
      test "$text" = "$(printf '%s\n!' "it's \$HOME; \"x\"")"
      test "$SLOWSINCE_OS $SLOWSINCE_RELEASE" = "linux a"
      if grep -q variant /order; then
        test "$(echo $(cat /order)) $(sleep) $(stat -c %a /usr/bin/sleep) $(cat /proc/sys/vm/swappiness)" = "release variant workload tool 750 13"
      fi
    prepare: rm -rf /tmp/once
    run: mkdir /tmp/once; echo made; exit 1
    ok_exit: [1]
    verify: test -d /tmp/once; grep -q made "$SLOWSINCE_OUTPUT"
    control: echo no such thing >&2; exit 9
`)
	write(t, dir, "tool", "#!/bin/sh\necho tool\n", 0o750)
	r := command(t, dir, "run", "--json").expect(3).result()

	if s := step(t, r, "spin", "a"); s.To != "c" || s.Change != verdict.Slower || !s.AtLeast || !slices.Equal(s.Skipped, []string{"broken"}) {
		t.Errorf("got %+v, want a time-out that closes a bracket across the broken release", s)
	}
	if c := subject(t, r, "broken", "spin"); c.Median != nil || c.Failure == nil || *c.Failure.Exit != 7 || c.Failure.Stderr != "oops" {
		t.Errorf("the broken release: %+v", c)
	}
	for _, c := range r.Cells {
		want := map[bool]verdict.Status{true: verdict.OK, false: verdict.Failed}[c.Case == "run"]
		if c.Workload == "scripts" && c.Status != want {
			t.Errorf("%s %s is %s, want %s: %+v", c.Label(), c.Case, c.Status, want, c.Failure)
		}
	}
}

func TestSleepOnBothClocks(t *testing.T) {
	t.Parallel()
	dir := project(t, `
releases: [{name: "0.03", image: debian/bookworm}, {name: "0.30", image: debian/bookworm}]
workloads:
  - {name: nap, run: sleep $SLOWSINCE_RELEASE}
  - {name: unverified, only: ["0.03"], run: "true", verify: "false"}
`)
	r := command(t, dir, "run", "--json").expect(3).result()
	if s := step(t, r, "nap", "0.03"); s.Change != verdict.Slower || len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "is sleep") {
		t.Errorf("under the instruction clock: %+v", s)
	}
	if c := subject(t, r, "0.03", "unverified"); c.Failure == nil || c.Failure.Stage != "verify" {
		t.Errorf("work that did not happen: %+v", c)
	}
	r = command(t, dir, "bisect", "--workload", "nap", "--clock", "wall", "--json").expect(0).result()
	if s := step(t, r, "nap", "0.03"); s.Change != verdict.Slower {
		t.Errorf("under the wall clock: %+v", s)
	}
}

func TestBisect(t *testing.T) {
	t.Parallel()
	matrix := "workloads:\n  - name: spin\n    run: |\n      " + spin + "\nreleases:\n"
	for i, turns := range []string{"50", "50", "50", "50", "x; false", "50", "80", "80", "80"} {
		matrix += "  - {name: v" + string(rune('0'+i)) + ", image: debian/bookworm, setup: 'echo > /etc/turns " + turns + "'}\n"
	}
	dir := project(t, matrix)
	r := command(t, dir, "bisect", "--json").expect(0).result()
	if b := r.Bracket; b.From != "v5" || b.To != "v6" || len(r.Cells) > 6 || r.Bisect.Outcome != record.Narrowed {
		t.Errorf("bracket %+v after %v", b, r.Bisect.Visited)
	}
	command(t, dir, "bisect", "--good", "v0", "--bad", "v1").expect(1)
	command(t, dir, "bisect", "--good", "v0", "--bad", "v4").expect(3)
}

func TestShell(t *testing.T) {
	t.Parallel()
	c := command(t, project(t, "releases: [debian/bookworm]\nworkloads: [{use: multi-uid-ls, params: {users: 7}}]"), "shell", "bookworm")
	c.Stdin = strings.NewReader("echo $users $(ls /var/tmp/many-owners | wc -l); grep -c . /proc/net/route")
	// The route table has its heading and the local network: there is no way out.
	if got := c.expect(0).stdout.String(); got != "7 7\n2\n" {
		t.Errorf("the shell printed %q", got)
	}
}
