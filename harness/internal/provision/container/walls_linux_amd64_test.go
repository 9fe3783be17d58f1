//go:build guests

package container

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestTheHostsFilesAndEnvironmentAreOutOfReach(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLOWSINCE_TEST_SECRET", "mine")
	s := started(t)
	for _, root := range []string{"", "/../..", "/proc/1/root", "/proc/1/cwd/.."} {
		s.expect(fmt.Sprintf("cat %s%s 2>/dev/null || echo absent", root, secret), "absent")
	}
	s.output(fmt.Sprintf("mkdir -p %s; echo theirs >%s; echo theirs >/bin/new", filepath.Dir(secret), secret))
	if _, err := os.Stat(filepath.Join(s.tree, treeFolder, "bin/new")); err == nil {
		t.Error("a write has reached the cached tree")
	}
	if got := string(testkit.Must(os.ReadFile(secret))); got != "mine" {
		t.Errorf("the host's file now holds %q", got)
	}
	s.expect(`for fd in /proc/1/fd/*; do [ ! -d "$fd" ] || echo "$fd is a folder"; done`, "")
	s.expect("grep -c SECRET /proc/1/environ || :", "0")
	s.expect("cat /proc/keys 2>/dev/null; find /dev -type b; echo /proc/[0-9]*", "/proc/1")
}

// This looks at mounts and rights, since a write that got through would change the host.
func TestTheKernelsSettingsAreReadOnly(t *testing.T) {
	s := started(t)
	readOnly := map[string]bool{}
	for line := range strings.Lines(s.output("cat /proc/mounts")) {
		fields := strings.Fields(line)
		readOnly[fields[1]] = strings.HasPrefix(fields[3], "ro")
	}
	for path, is := range readOnly {
		if !is && (strings.HasPrefix(path, "/sys") || strings.HasPrefix(path, "/proc/")) {
			t.Errorf("%s is mounted for writing", path)
		}
	}
	if !readOnly["/proc/sys"] || !readOnly["/sys"] || !readOnly["/dev"] {
		t.Errorf("the read-only mounts are %v", readOnly)
	}
	for line := range strings.Lines(s.output("cat /proc/1/uid_map /proc/1/gid_map")) {
		if strings.Fields(line)[1] == "0" {
			t.Errorf("the host's root is mapped: %s", line)
		}
	}
	var allowed uint64
	for _, c := range []int{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETUID,
		unix.CAP_SETGID, unix.CAP_SETPCAP, unix.CAP_KILL, unix.CAP_SYS_PTRACE, unix.CAP_NET_BIND_SERVICE} {
		allowed |= 1 << c
	}
	s.expect("grep -E '^(CapPrm|NoNewPrivs)' /proc/self/status",
		fmt.Sprintf("CapPrm:\t%016x\nNoNewPrivs:\t1", allowed))
}

func TestTheNetworkIsTheContainersOwnLoopback(t *testing.T) {
	s := started(t)
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": "@slowsince-test-" + rand.Text()} {
		server := testkit.Must(net.Listen(network, address))
		defer server.Close()
		outside := testkit.Must(exec.Command(filepath.Join(workDir, "probe"), "dial", network,
			server.Addr().String()).Output())
		if string(outside) != "true\n" {
			t.Fatalf("the probe cannot reach the %s server even from the host", network)
		}
		s.expect(fmt.Sprint("probe dial ", network, " ", server.Addr()), "false")
	}
	s.expect("probe echo", "true")
	s.expect("tail -n +2 /proc/net/route", "")
}

// Outside a container each of these calls would work, or fail with another error.
func TestSystemCallsAreFiltered(t *testing.T) {
	call := func(number int, args ...int) string {
		return fmt.Sprint("probe call ", number, " ", strings.Trim(fmt.Sprint(args), "[]"))
	}
	s := started(t)
	for command, want := range map[string]string{
		call(unix.SYS_GETPID):                                      "",
		call(unix.SYS_UNSHARE, unix.CLONE_FILES):                   "",
		call(unix.SYS_UNSHARE, unix.CLONE_NEWUSER):                 "EPERM",
		call(unix.SYS_CLONE, unix.CLONE_NEWUSER|unix.CLONE_FS):     "EPERM",
		call(unix.SYS_CLONE3):                                      "ENOSYS",
		call(unix.SYS_KEYCTL, -1):                                  "EPERM",
		call(unix.SYS_IO_URING_SETUP):                              "ENOSYS",
		call(unix.SYS_MEMFD_CREATE):                                "ENOSYS",
		call(unix.SYS_PERF_EVENT_OPEN):                             "EPERM",
		call(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM):      "",
		call(unix.SYS_SOCKET, unix.AF_VSOCK, -1):                   "EAFNOSUPPORT",
		call(unix.SYS_SHMGET, unix.IPC_PRIVATE, 56, 0o600):         "",
		call(unix.SYS_SHMGET, unix.IPC_PRIVATE, 1<<20, 0o600):      "EINVAL",
		call(unix.SYS_SHMGET, unix.IPC_PRIVATE, 1<<32|4096, 0o600): "EINVAL",
	} {
		s.expect(command, want)
	}
	profiled := started(t, func(m *Machine) { m.Profiling = true })
	profiled.expect(call(unix.SYS_PERF_EVENT_OPEN)+" | grep -c EPERM || :", "0")
}

func TestMemoryAndProcessesAreLimited(t *testing.T) {
	fewTasks := func(m *Machine) { m.limits.tasks = 40 }
	for command, want := range map[string]string{
		"probe fill 48 60":                             "more than 32 MiB of memory",
		"probe fill 20 60 & probe fill 20 60 & wait":   "more than 32 MiB of memory",
		"for i in $(seq 50); do sleep 60 & done; wait": "more than 40 processes",
	} {
		_, err := started(t, fewTasks).Run(t.Context(), command)
		if f, ok := errors.AsType[*record.Failure](err); !ok || f.Fault != record.CommandFault ||
			!strings.Contains(f.Message, want) {
			t.Errorf("%s ends with %v, want %q", command, err, want)
		}
	}
	s := started(t, fewTasks)
	s.expect("probe fill 16 1; echo within", "within")
	s.expect("awk '/^Max processes/ { print $3, $4 }' /proc/self/limits", fmt.Sprint(mostTasks, mostTasks))
	s.expect("dd if=/dev/zero of=/dev/shm/f bs=1M count=9 2>/dev/null || echo full", "full")
}

// runs reports whether any process of the host has a word on its command line.
func runs(word string) bool {
	for _, name := range testkit.Must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), word) {
			return true
		}
	}
	return false
}

// startDaemon leaves a process in a session of its own, and returns a word on its command line.
func (s subject) startDaemon() string {
	word := rand.Text()
	s.output("setsid probe fill 0 300 " + word + " >/dev/null 2>&1 &")
	eventually(s.t, "the daemon runs", func() bool { return runs(word) })
	return word
}

func TestNothingOutlivesItsContainer(t *testing.T) {
	s := started(t)
	word := s.startDaemon()
	s.Stop()
	eventually(t, "the daemon has ended", func() bool { return !runs(word) })
}

func TestNothingOutlivesAKilledRun(t *testing.T) {
	if os.Getenv(workDirVariable) != "" { // the run that will be killed
		s := started(t)
		fmt.Println(s.startDaemon(), s.scratch.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	unstarted(t) // which skips the test where there are no containers
	run := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), workDirVariable+"="+workDir)
	defer testkit.Must(run.StdinPipe()).Close()
	said := bufio.NewReader(testkit.Must(run.StdoutPipe()))
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	word, dir, _ := strings.Cut(strings.TrimSpace(testkit.Must(said.ReadString('\n'))), " ")
	unstarted(t).host.Settle()
	if _, err := os.Stat(dir); err != nil || !runs(word) {
		t.Errorf("another run has swept a container in use: %v", err)
	}
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = run.Wait()
	eventually(t, "the daemon has ended", func() bool { return !runs(word) })
	unstarted(t).host.Settle()
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the next run has left the killed one's files: %v", err)
	}
}
