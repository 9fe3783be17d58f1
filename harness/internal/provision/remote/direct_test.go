package remote

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/slowsince/slowsince/internal/testkit"
)

// attach connects to a stand-in for the agent, which gives a shell to every connection.
func attach(t *testing.T) *Conn {
	listener := testkit.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			testkit.Must(conn.Read(make([]byte, 64)))
			testkit.Must(conn.Write([]byte("+")))
			socket, shell := testkit.Must(conn.File()), exec.Command("/bin/sh")
			shell.Stdin, shell.Stdout, shell.Stderr = socket, socket, socket
			conn.Close()
			go func() { _ = shell.Run(); socket.Close() }()
		}
	}()
	target := Target{Shell: "/bin/sh", Watchdog: time.Minute}
	target.Login.User = "root"
	c := testkit.Must(Attach(t.Context(), listener.Addr().String(), "token", target))
	t.Cleanup(c.Close)
	return c
}

func TestFeedingWithoutSSH(t *testing.T) {
	c, dir := attach(t), t.TempDir()
	script, copied, marker := filepath.Join(dir, "script"), filepath.Join(dir, "copied"), filepath.Join(dir, "marker")
	data := bytes.Repeat([]byte("touch "+marker+"\n\x00\xff\n"), 100_000)
	feed := func(text string, writeErr error) error {
		if err := os.WriteFile(script, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return c.Feed(t.Context(), script, func(w io.Writer) error {
			_, err := w.Write(data)
			return errors.Join(err, writeErr)
		})
	}

	if err := feed("cat >"+copied, nil); err != nil || !bytes.Equal(testkit.Must(os.ReadFile(copied)), data) {
		t.Errorf("the data did not arrive whole: %v", err)
	}
	if err := feed("echo no room >&2; exit 3", nil); err == nil || err.Error() != "status 3: no room" {
		t.Errorf("a script that reads nothing gives %v", err)
	}
	changed := errors.New("the file has changed")
	if err := feed("cat >/dev/null", changed); !errors.Is(err, changed) {
		t.Errorf("a writer's error gives %v", err)
	}
	if _, err := c.Ask(t.Context(), "test ! -e "+marker); err != nil {
		t.Errorf("data was run as a command, or the first shell is gone: %v", err)
	}
}
