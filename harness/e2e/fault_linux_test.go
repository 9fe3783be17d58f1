//go:build guests

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/internal/testkit"
)

func faultTest(t *testing.T) {
	if os.Getenv("SLOWSINCE_TEST_FAULTS") == "" {
		t.Skip("takes minutes; \"make test-faults\" runs it")
	}
}

// twoSpins has a step of 1.5, and enough samples to be disturbed in.
const twoSpins = `
samples: {min: 12, max: 12}
releases:
  - {name: a, image: debian/bookworm, files: {/etc/turns: a}}
  - {name: b, image: debian/bookworm, files: {/etc/turns: b}}
workloads:
  - name: spin
    run: |
      ` + spin + "\n"

func twoSpinsProject(t *testing.T) string {
	dir := project(t, twoSpins)
	write(t, dir, "a", "600", 0o644)
	write(t, dir, "b", "900", 0o644)
	return dir
}

func expectStep(t *testing.T, r verdict.Result) {
	t.Helper()
	if s := step(t, r, "spin", "a"); s.Change != verdict.Slower || *s.Ratio < 1.4 || *s.Ratio > 1.55 {
		t.Errorf("got %+v, want slower by about 1.5", s)
	}
}

// eventually polls until done, and leaves giving up to the test's own time-out.
func eventually(done func() bool) {
	for !done() {
		time.Sleep(20 * time.Millisecond)
	}
}

func records(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, "out", store.RecordsFile))
	return string(data[:strings.LastIndexByte(string(data), '\n')+1])
}

func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// startSampling starts a run into out, and returns it with its QEMUs once it
// has taken that many samples.
func startSampling(t *testing.T, dir string, samples int, args ...string) (*call, []int) {
	c := command(t, dir, append([]string{"run", "--out", "out", "--json"}, args...)...)
	tmp := t.TempDir()
	c.Env = append(c.Env, "SLOWSINCE_WATCHDOG=15s", "TMPDIR="+tmp)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(tmp); len(left) > 0 {
			t.Errorf("temporary files were left: %v", left)
		}
	})
	c.start()
	eventually(func() bool { return strings.Count(records(dir), "\n") >= samples || !running(c.Process.Pid) })
	var guests []int
	for _, file := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", c.Process.Pid))) {
		children, _ := os.ReadFile(file)
		for _, pid := range strings.Fields(string(children)) {
			if name, _ := os.ReadFile("/proc/" + pid + "/comm"); strings.HasPrefix(string(name), "qemu-system") {
				guests = append(guests, testkit.Must(strconv.Atoi(pid)))
			}
		}
	}
	if len(guests) == 0 {
		t.Fatalf("no guest is running:\n%s", c.stderr.String())
	}
	return c, guests
}

func TestFaultSignalThenResume(t *testing.T) {
	faultTest(t)
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := twoSpinsProject(t)
			c, guests := startSampling(t, dir, 14, "--jobs", "1") // a is finished, b is not
			_ = c.Process.Signal(signal)
			c.expect(code)
			eventually(func() bool { return !slices.ContainsFunc(guests, running) })
			if _, err := os.Stat(filepath.Join(dir, "out", store.ReportFile)); code == 130 && (err != nil || c.result().Complete) {
				t.Errorf("want a partial report: %v", err)
			}
			kept := records(dir)

			write(t, dir, "b", "901", 0o644)
			if log := command(t, dir, "run", "--out", "out", "--resume").expect(2).stderr.String(); !strings.Contains(log, "/etc/turns") {
				t.Errorf("a changed file: %s", log)
			}
			write(t, dir, "b", "900", 0o644)
			command(t, dir, "run", "--out", "out", "--resume", "--clock", "wall").expect(2)

			resumed := command(t, dir, "run", "--out", "out", "--resume", "--json").expect(0)
			expectStep(t, resumed.result())
			if all := records(dir); !strings.HasPrefix(all, kept) || strings.Count(all, `"case":"run"`) != 24 ||
				strings.Contains(resumed.stderr.String(), "] a: restore") {
				t.Errorf("samples were lost or taken again:\n%s\n%s", resumed.stderr.String(), all)
			}

			manifest := filepath.Join(dir, "out", store.ManifestFile)
			write(t, "", manifest, strings.ReplaceAll(string(testkit.Must(os.ReadFile(manifest))), `"digest": "`, `"digest": "0`), 0o644)
			if log := command(t, dir, "run", "--out", "out", "--resume").expect(2).stderr.String(); !strings.Contains(log, "image") {
				t.Errorf("a changed image: %s", log)
			}
		})
	}
}

func TestFaultQEMUKilledOrFrozen(t *testing.T) {
	faultTest(t)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			c, guests := startSampling(t, twoSpinsProject(t), 2, "--jobs", "1")
			_ = syscall.Kill(guests[0], signal)
			r := c.expect(0).result()
			expectStep(t, r)
			if a := subject(t, r, "a", "spin"); len(a.Retries) != 1 || a.Samples != 12 || running(guests[0]) {
				t.Errorf("want one fresh try and no QEMU left, got %+v", a)
			}
		})
	}
}

func TestFaultGuestDies(t *testing.T) {
	faultTest(t)
	// Each survives its two warm-ups and one sample.
	const fourth = "echo >> /n; [ $(wc -l < /n) -lt 4 ] || "
	c := command(t, project(t, `
releases: [debian/bookworm]
workloads:
  - {name: panicked, run: '`+fourth+`echo c > /proc/sysrq-trigger'}
  - {name: rebooted, run: '`+fourth+`echo b > /proc/sysrq-trigger'}
  - {name: broke, run: '`+fourth+`kill -9 -1'}
  - {name: not answered, run: '`+fourth+`{ kill -STOP $(pidof sshd agent); sleep 100; }'}
`), "run", "--json")
	c.Env = append(c.Env, "SLOWSINCE_WATCHDOG=15s")
	r := c.expect(3).result()
	for _, cell := range r.Cells {
		if cell.Status != verdict.Failed || cell.Median != nil || len(cell.Retries) != 1 || !strings.Contains(cell.Failure.Message, cell.Workload) {
			t.Errorf("%s: want one fresh try and then that failure, got %+v, %+v", cell.Workload, cell, cell.Failure)
		}
	}
	if len(r.Cells) != 4 {
		t.Errorf("got %d cells", len(r.Cells))
	}
}

func TestFaultUnrulyWorkloads(t *testing.T) {
	faultTest(t)
	dir := project(t, `
machine: {memory: 256M}
samples: {min: 1, max: 1}
releases: [debian/bookworm]
workloads:
  - {name: endless, timeout: 300ms, run: 'trap "" TERM; while :; do :; done'}
  - {name: forks, timeout: 300ms, run: 'f() { f & f & wait; }; f'}
  - {name: daemon, prepare: '! pidof sleep || exit 1', run: 'setsid sleep 1000 &'}
  - {name: server, setup: '(while :; do echo alive; : > /beat; sleep 0.01; done) &', prepare: 'rm -f /beat; sleep 0.1; test -f /beat', run: 'true'}
  - {name: stdin, run: cat}
  - {name: disk, run: 'fallocate -l 3G /full || exec cat /dev/zero > /fuller'}
  - {name: memory, run: tail /dev/zero}
  - {name: gigabytes, run: 'dd if=/dev/zero bs=64k count=32k; head -c 10M /dev/zero >&2'}
`)
	r := command(t, dir, "run", "--json", "--out", "out").expect(3).result()
	if !strings.Contains(records(dir), `"output_bytes":2147483648`) {
		t.Error("the gigabytes were not counted")
	}
	for workload, want := range map[string]verdict.Status{
		"endless": verdict.Timeout, "forks": verdict.Timeout, "daemon": verdict.OK, "server": verdict.OK,
		"stdin": verdict.OK, "disk": verdict.Failed, "memory": verdict.Failed, "gigabytes": verdict.OK,
	} {
		if c := subject(t, r, "bookworm", workload); c.Status != want || len(c.Retries) > 0 {
			t.Errorf("%s is %s, want %s: %+v %+v", workload, c.Status, want, c.Failure, c.Retries)
		}
	}
}

func TestFaultDamagedSnapshots(t *testing.T) {
	faultTest(t)
	dir := twoSpinsProject(t)
	command(t, dir, "run").expect(0)
	for release, name := range map[string]string{"a": "state.s2", "b": "overlay.s2"} {
		for _, file := range testkit.Must(filepath.Glob(filepath.Join(cacheDir, "snapshots", release+"-spin-*", name))) {
			data := testkit.Must(os.ReadFile(file))
			// One bit is too little: it may only move a back-reference to a place
			// that holds the same bytes, and the snapshot is then as good as before.
			for i := range 64 {
				data[len(data)/2+i] ^= 0xff
			}
			write(t, "", file, string(data), 0o600)
		}
	}
	c := command(t, dir, "run", "--json").expect(0)
	expectStep(t, c.result())
	if log := c.stderr.String(); strings.Count(log, "is made again") != 2 {
		t.Errorf("want both snapshots made again:\n%s", log)
	}
}

func TestFaultPruneDuringRun(t *testing.T) {
	faultTest(t)
	dir := twoSpinsProject(t)
	c, _ := startSampling(t, dir, 1, "--jobs", "1")
	if said := command(t, dir, "images", "prune", "--all").expect(0).stdout.String(); !strings.Contains(said, "In use") {
		t.Errorf("prune said %q", said)
	}
	expectStep(t, c.expect(0).result())
}

func TestFaultTwoRunsWithoutRootShareAColdCache(t *testing.T) {
	faultTest(t)
	dir := twoSpinsProject(t)
	cache := filepath.Join(dir, "a cache, with=odd 'words'", strings.Repeat("long ", 40)+"path")
	var calls []*call
	for _, out := range []string{"one", "two"} {
		c := command(t, dir, "run", "--json", "--out", out)
		c.Env = append(c.Env, "SLOWSINCE_CACHE="+cache, "HOME="+dir)
		if os.Getuid() == 0 {
			const nobody = 65534
			_, _ = os.Chmod(filepath.Dir(dir), 0o755), os.Chown(dir, nobody, nobody)
			c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		calls = append(calls, c.start())
	}
	builds := 0
	for _, c := range calls {
		expectStep(t, c.expect(0).result())
		builds += strings.Count(c.stderr.String(), "build: first boot")
	}
	if builds != 1 {
		t.Errorf("the image was built %d times", builds)
	}

	keys := testkit.Must(filepath.Glob(filepath.Join(cache, "images", "*", "user.key")))
	if len(keys) != 1 || testkit.Must(os.Stat(keys[0])).Mode().Perm() != 0o600 || testkit.Must(os.Stat(filepath.Dir(keys[0]))).Mode().Perm() != 0o700 {
		t.Fatalf("want one key that only its owner can read, got %v", keys)
	}
	secret := strings.Split(string(testkit.Must(os.ReadFile(keys[0]))), "\n")[3]
	_ = fs.WalkDir(os.DirFS(filepath.Join(dir, "one")), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(filepath.Join(dir, "one", name)); strings.Contains(string(data), secret) || strings.Contains(string(data), "PRIVATE KEY") {
			t.Errorf("%s holds a key", name)
		}
		return nil
	})
}

func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	if err := syscall.Mount("none", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, 0) })
	return dir
}

func TestFaultFullDisk(t *testing.T) {
	faultTest(t)
	t.Run("building", func(t *testing.T) {
		cache := smallDisk(t, "150m")
		c := command(t, twoSpinsProject(t), "run", "--json")
		c.Env = append(c.Env, "SLOWSINCE_CACHE="+cache)
		if said := c.expect(3).stderr.String(); !strings.Contains(strings.ToLower(said), "no space left") || len(c.result().Cells) > 0 {
			t.Errorf("the cause is not named, or is blamed on the image:\n%s", said)
		}
		if left := testkit.Must(filepath.Glob(filepath.Join(cache, "images", "*"))); len(left) > 0 {
			t.Errorf("left in the cache: %v", left)
		}
	})
	t.Run("measuring", func(t *testing.T) {
		dir, disk := twoSpinsProject(t), smallDisk(t, "1m")
		if err := os.Symlink(disk, filepath.Join(dir, "out")); err != nil {
			t.Fatal(err)
		}
		c, _ := startSampling(t, dir, 1, "--jobs", "1")
		_ = os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 1<<20), 0o644) // fails when it has done its job
		if log := c.expect(3).stderr.String(); !strings.Contains(log, "no space left") {
			t.Errorf("the cause is not named:\n%s", log)
		}
		kept := records(dir)
		_ = os.Remove(filepath.Join(disk, "filler"))
		expectStep(t, command(t, dir, "run", "--out", "out", "--resume", "--json").expect(0).result())
		if !strings.HasPrefix(records(dir), kept) {
			t.Error("samples were lost")
		}
	})
}
