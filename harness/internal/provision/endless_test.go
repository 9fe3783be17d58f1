package provision

import (
	"bufio"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestOnlyCPUTimeUsesUpALimit(t *testing.T) {
	for name, c := range map[string]struct {
		needs, share float64 // seconds of CPU time, and the part of a core that the command gets
		endless      bool
		calls        int
	}{
		"a loop":                        {math.Inf(1), 0.99, true, 1},
		"a loop on a loaded host":       {math.Inf(1), 0.2, true, 2},
		"a long call on a loaded host":  {9, 0.2, false, 2},
		"a call that ends":              {9, 1, false, 1},
		"a call that waits without end": {math.Inf(1), 0.001, false, 1},
	} {
		calls := 0
		endless := usesUp(10, func(wallLimit float64) (agent.Result, error) {
			calls++
			cpu := min(c.needs, c.share*wallLimit)
			return agent.Result{Sample: record.Sample{Real: cpu / c.share, User: cpu, TimedOut: cpu < c.needs}}, nil
		})
		if endless != c.endless || calls != c.calls {
			t.Errorf("%s: endless is %t after %d calls, want %t after %d", name, endless, calls, c.endless, c.calls)
		}
	}
}

func TestAnInterruptKillsTheCommandAndSparesTheAgent(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the agent runs on Linux on x86")
	}
	dir := t.TempDir()
	program, started := filepath.Join(dir, "agent"), filepath.Join(dir, "started")
	if err := os.WriteFile(program, testkit.Must(guest.Agent("linux", "amd64")), 0o755); err != nil {
		t.Fatal(err)
	} else if err := syscall.Mkfifo(started, 0o600); err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	timing := exec.CommandContext(t.Context(), program, "time", "60000", "-", "-", "-", "--",
		"/bin/sh", "-c", `echo >"$0"; exec /bin/sleep 60`, started)
	timing.Stdout = &report
	fifo := testkit.Must(os.OpenFile(started, os.O_RDWR, 0))
	defer fifo.Close()
	if err := timing.Start(); err != nil {
		t.Fatal(err)
	}
	testkit.Must(bufio.NewReader(fifo).ReadString('\n'))
	testkit.Must(exec.Command("/bin/sh", "-c", interruptScript, "sh", program).Output())
	err := timing.Wait()
	if o, parseErr := agent.ParseResult(report.String()); err != nil || parseErr != nil || o.Exit != killed || o.TimedOut {
		t.Errorf("the agent ended with %v, and reported %q", err, report.String())
	}
}
