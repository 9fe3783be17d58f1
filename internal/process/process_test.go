package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The grandchild holds a pipe open, so reading that to its end shows that it is dead.
func TestGrandchildrenDieWithTheChild(t *testing.T) {
	for name, script := range map[string]string{"ended": "sleep 1000 & echo", "killed": "sleep 1000 & echo; wait"} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("/bin/sh", "-c", script)
		cmd.Stdout = w
		p, err := Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		w.Close()
		_, _ = r.Read(make([]byte, 1))
		if name == "killed" {
			p.Kill()
		}
		if _, err := io.ReadAll(r); err != nil || (p.Wait() != nil) != (name == "killed") {
			t.Errorf("%s: read %v, wait %v", name, err, p.Wait())
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	if _, err := Output(t.Context(), "sh", "-c", "echo no luck >&2; exit 3"); err == nil ||
		!strings.Contains(err.Error(), "status 3\nno luck") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Output(ctx, "sleep", "1000"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
