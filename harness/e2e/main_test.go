//go:build guests

// Package e2e drives the built command against real guests.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// binary is the command under test, and cacheDir the cache that tests share.
var binary, cacheDir string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "slowsince-e2e-")
	if err == nil {
		err = setUp(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// setUp builds the command. The cache starts empty, unless SLOWSINCE_TEST_CACHE names one.
func setUp(dir string) error {
	binary, cacheDir = filepath.Join(dir, "slowsince"), os.Getenv("SLOWSINCE_TEST_CACHE")
	if cacheDir == "" {
		cacheDir = filepath.Join(dir, "cache")
	}
	args := []string{"build", "-o", binary}
	if os.Getenv("SLOWSINCE_TEST_FAULTS") != "" {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/slowsince")...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return os.Chmod(dir, 0o755) // one test runs the command as another user
}

// A buffer can be read while a process writes to it.
type buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// A call is one run of the command.
type call struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr buffer
}

// command prepares a call in dir. Append to Env to change its environment.
func command(t *testing.T, dir string, args ...string) *call {
	c := &call{Cmd: exec.CommandContext(t.Context(), binary, args...), t: t}
	c.Dir, c.Stdout, c.Stderr = dir, &c.stdout, &c.stderr
	c.Env = append(os.Environ(), "SLOWSINCE_CACHE="+cacheDir)
	return c
}

func (c *call) start() *call {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// expect runs the call to its end and demands an exit code.
func (c *call) expect(code int) *call {
	c.t.Helper()
	if c.Process == nil {
		c.start()
	}
	if err := c.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.t.Fatal(err)
	}
	if got := c.ProcessState.ExitCode(); got != code || bytes.Contains([]byte(c.stderr.String()), []byte("DATA RACE")) {
		c.t.Fatalf("%v: exit %d, want %d\n%s\n%s", c.Args[1:], got, code, c.stderr.String(), c.stdout.String())
	}
	return c
}

// result parses the JSON that the call printed.
func (c *call) result() verdict.Result {
	c.t.Helper()
	var r verdict.Result
	if err := json.Unmarshal([]byte(c.stdout.String()), &r); err != nil {
		c.t.Fatalf("%v: %v\n%s", c.Args[1:], err, c.stdout.String())
	}
	return r
}

// project returns a new folder that holds a matrix.yaml.
func project(t *testing.T, matrix string) string {
	dir := t.TempDir()
	write(t, dir, "matrix.yaml", matrix, 0o644)
	return dir
}

func write(t *testing.T, dir, name, content string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

// subject returns the cell of a workload's run command on an unchanged release.
func subject(t *testing.T, r verdict.Result, release, workload string) verdict.Cell {
	t.Helper()
	for _, c := range r.Cells {
		if c.Release == release && c.Workload == workload && c.Variant == "" && c.Case == plan.Subject {
			return c
		}
	}
	t.Fatalf("no cell for %s on %s in %+v", workload, release, r.Cells)
	return verdict.Cell{}
}

// long skips a test that "make test" has no time for.
func long(t *testing.T) {
	t.Helper()
	if os.Getenv("SLOWSINCE_TEST_LONG") == "" {
		t.Skip(`this test takes minutes; "make test-long" runs it`)
	}
}
