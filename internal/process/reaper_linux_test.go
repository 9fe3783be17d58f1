package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/slowsince/slowsince/internal/testkit"
)

// strays leave the script's group, its session and its family. Each prints a line once it has.
const strays = `timeout 600 sh -c 'echo; exec sleep 600' &
(setsid env -i sh -c 'echo; exec sleep 600' &)
wait`

// awaitDeath reads the pipe that the strays hold to its end, which comes only when they are dead.
func awaitDeath(t *testing.T, r io.Reader, end func()) {
	t.Helper()
	lines := bufio.NewReader(r)
	for range 2 {
		testkit.Must(lines.ReadString('\n'))
	}
	end()
	testkit.Must(io.ReadAll(lines))
}

func TestNothingOutlivesAnInterruptedScript(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- Script{Text: strays, Stdout: w}.Run(ctx); w.Close() }()
	awaitDeath(t, r, cancel)
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	if os.Getenv("BE_THE_CALLER") != "" {
		t.Fatal(Script{Text: strays, Stdout: os.Stdout}.Run(t.Context()))
	}
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), "BE_THE_CALLER=1")
	out := testkit.Must(caller.StdoutPipe())
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, out, func() { _ = caller.Process.Kill() })
	if err := caller.Wait(); !Killed(err) {
		t.Error(err)
	}
}

func TestAScriptKeepsItsStatus(t *testing.T) {
	for text, want := range map[string]int{"(exit 3); true": 3, "kill -s TERM 0": 143, "cat; setsid sleep 600 &": 0} {
		got, err := 0, Script{Text: text}.Run(t.Context())
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			got, err = exit.ExitCode(), nil
		}
		if got != want || err != nil {
			t.Errorf("%s: status %d, %v", text, got, err)
		}
	}
}
