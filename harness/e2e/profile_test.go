//go:build guests

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile"
	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/internal/cache"
)

// projectWithPlanted returns a project that also holds testdata/planted, built and stripped.
func projectWithPlanted(t *testing.T, matrix string) string {
	dir := project(t, matrix)
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir,
		"./testdata/planted")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return dir
}

// profiles measures and profiles each unit of a project, in the plan's order.
func profiles(t *testing.T, dir string) (all []*profile.Profile) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := matrix.Load(t.Context(), filepath.Join(dir, "matrix.yaml"))
	check(err)
	c, err := cache.Open(cacheDir)
	check(err)
	provider := provision.New(provision.Options{Clock: p.Clock, Wanted: p.Engine, Cache: c, Watchdog: 2 * time.Minute,
		Progress: func(string, string) {}, Warn: func(message string) { t.Log(message) }}).For(provision.Use{Profile: true})
	defer provider.Close()
	for _, unit := range p.Units() {
		func() {
			g, err := provider.Open(t.Context(), p.Recipe(unit), 0)
			check(err)
			defer g.Close()
			sample, err := g.Sample(t.Context(), plan.Subject)
			check(err)
			one, err := profile.Take(t.Context(), g, profile.Request{Case: plan.Subject, Seconds: sample.Real,
				Engine: provider.Engine(), OS: p.Recipe(unit).Image.OS(), Cache: c})
			check(err)
			all = append(all, one)
		}()
	}
	return all
}

func hasCaller(p *evidence.Profile, name string) bool {
	return slices.ContainsFunc(p.Callers, func(row evidence.Share) bool { return row.Name == name })
}

const serverMatrix = `
releases:
  - {name: old, image: debian/bookworm}
  - {name: twin, image: debian/bookworm}
  - {name: new, image: debian/bookworm}
workloads:
  - name: request
    files: {/usr/local/bin/planted: ./planted}
    setup: |
      rounds=200000
      [ "$SLOWSINCE_RELEASE" != new ] || rounds=1400000
      cp /usr/local/bin/planted /usr/local/bin/server
      server serve /tmp/socket "$rounds" &
      until [ -S /tmp/socket ]; do sleep 0.01; done
    run: planted ask /tmp/socket
`

func TestAProfileNamesTheSlowerFunctionOfAServer(t *testing.T) {
	all := profiles(t, projectWithPlanted(t, serverMatrix))
	step := profile.Diff(all[0], all[2])
	grown := step.Functions.Grown()
	if len(grown) != 1 || grown[0].Name != "main.checkQuota" || grown[0].File != "/usr/local/bin/server" ||
		grown[0].Extra < 0.8*step.Step() {
		t.Errorf("of a step of %.4f s, main.checkQuota should have all, but the functions are %+v", step.Step(),
			step.Functions)
	}
	if processes := step.Processes.Grown(); len(processes) != 1 || processes[0].Name != "server" ||
		!hasCaller(step, "main.main") {
		t.Errorf("the processes are %+v, and the callers %+v", processes, step.Callers)
	}
	if equal := profile.Diff(all[0], all[1]); len(equal.Functions.Rows)+len(equal.Files.Rows)+len(equal.Callers) > 0 {
		t.Errorf("equal releases differ by %+v, %+v and %+v", equal.Functions.Rows, equal.Files.Rows, equal.Callers)
	}
}

// The server's threads are there before the profiler starts, and so inherit nothing from it.
func TestAProfileInAContainerSeesAServer(t *testing.T) {
	needContainers(t)
	paranoid, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if level, err := strconv.Atoi(strings.TrimSpace(string(paranoid))); err != nil || level > 2 {
		t.Skip("this host's kernel lets no container profile itself")
	}
	matrix := strings.NewReplacer("1400000", "20000000", "- {name: twin", "#").Replace(serverMatrix)
	all := profiles(t, projectWithPlanted(t, "clock: wall\nengine: host"+matrix))
	step := profile.Diff(all[0], all[1])
	rows := step.Functions.Rows
	if step.Sampling[0] != evidence.UserCode ||
		!slices.ContainsFunc(rows, func(row evidence.Share) bool { return row.Name == "main.checkQuota" }) {
		t.Errorf("sampled as %q, the functions are %+v", step.Sampling[0], rows)
	}
}

func TestFreeBSDProfileFindsTheCaller(t *testing.T) {
	media := os.Getenv("SLOWSINCE_TEST_MEDIA")
	if found, _ := filepath.Glob(filepath.Join(media, "5.2.1-RELEASE*")); media == "" || len(found) == 0 {
		t.Skip(`FreeBSD 5.2.1 is not at hand; "make test-freebsd MEDIA=folder" names its media`)
	}
	all := profiles(t, project(t,
		fmt.Sprintf("releases: [{image: freebsd/5.2.1, media: %q}]%s", media, freebsdListing)))
	cure := profile.Diff(all[0], all[1])
	if !hasCaller(cure, "getpwuid") {
		t.Errorf("the callers are %+v", cure.Callers)
	}
	// This stub has some 15 of the 2,400 instructions of a call. A third of the monitor's stops land on it.
	for _, row := range cure.Functions.Rows {
		if row.Name == "Xint0x80_syscall" && row.Extra > 0.05*cure.Step() {
			t.Errorf("the samples are biased: %+v", row)
		}
	}
}
