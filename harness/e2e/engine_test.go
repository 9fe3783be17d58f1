//go:build guests

package e2e

import (
	"strings"
	"testing"
)

func needContainers(t *testing.T) {
	t.Helper()
	doctor := command(t, t.TempDir(), "doctor").start()
	_ = doctor.Wait() // its status speaks of other things
	if said := doctor.stdout.String(); !strings.Contains(said, "containers start") {
		t.Skip("this host runs no containers:\n", said)
	}
}

func TestACostlySetupOfAContainerIsKept(t *testing.T) {
	needContainers(t)
	dir := project(t, `
clock: wall
engine: host
samples: {min: 1, max: 1}
releases: [{name: a, image: debian/bookworm}]
workloads:
  - name: w
    setup: sleep 1; touch /etc/made; chown nobody /etc/made # `+t.TempDir()+`
    run: echo "$SLOWSINCE_RELEASE"; stat -c %U /etc/made
    verify: test "$(echo $(cat "$SLOWSINCE_OUTPUT"))" = "a nobody"
`)
	for _, setsUp := range []bool{true, false} {
		run := command(t, dir, "run", "--json").expect(0)
		if engine := subject(t, run.result(), "a", "w").Engine; engine != "host" {
			t.Errorf("the engine is %q", engine)
		}
		if said := run.stderr.String(); strings.Contains(said, "set up workload") != setsUp {
			t.Errorf("the setup should have run: %t\n%s", setsUp, said)
		}
	}
}

func TestLongTheWallClockBootsWhatCannotWorkInAContainer(t *testing.T) {
	long(t)
	needContainers(t)
	dir := project(t, `
clock: wall
samples: {min: 1, max: 1}
releases: [debian/bookworm]
workloads: [{name: w, setup: "mkdir /ram; /usr/lib/slowsince/busybox mount -t tmpfs ram /ram", run: ls /ram}]
`)
	run := command(t, dir, "run", "--json").expect(0)
	engine, said := subject(t, run.result(), "bookworm", "w").Engine, run.stderr.String()
	if engine == "host" || engine == "tcg" && !strings.Contains(said, "times the emulator") {
		t.Errorf("the engine is %q after\n%s", engine, said)
	}
	command(t, dir, "run", "--engine", "host").expect(3)
}
