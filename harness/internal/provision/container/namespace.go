package container

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/slowsince/slowsince/internal/process"
)

// A task is a script for the host's shell, which runs as root of a new user namespace and as process 1
// of a new process namespace. It stays in its guard's process group, so that it ends with slowsince,
// and the kernel then kills all below it, whatever they have done to get away.
type task struct {
	script string
	args   []string
	// dir is where it starts, and tree is a folder that it has on descriptor 9. It may be unable to
	// reach them by their paths.
	dir, tree string
	stdin     io.Reader
	stdout    io.Writer
	files     []*os.File // its descriptors from 4 on
}

// preamble waits on descriptor 3 for the ids. Until then the shell is the user, and can open the folders.
const preamble = `set -e; cd "$1"; exec 9<"$2"; shift 2; echo >&3; read -r _ <&3; exec "$@" 3>&-`

// A namespace is a task that has started.
type namespace struct {
	*process.Process
	pid    int
	stderr *process.Tail
}

func (i ids) start(ctx context.Context, t task) (*namespace, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	args := []string{"--user", "--keep-caps", "--mount", "--pid", "--fork", "--mount-proc",
		"/bin/sh", "-c", preamble, "sh", t.dir, cmp.Or(t.tree, ".")}
	if os.Getuid() == 0 { // the host's root is not mapped, and must be left behind
		args = append(args, "setpriv", "--reuid=0", "--regid=0", "--clear-groups")
	}
	cmd := exec.Command("unshare", append(append(args, "/bin/sh", "-ec", t.script, "sh"), t.args...)...)
	n := &namespace{stderr: process.NewTail(1024)}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "LC_ALL=C"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.stdin, t.stdout, n.stderr
	cmd.ExtraFiles = append([]*os.File{theirs}, t.files...)
	n.Process, err = process.Start(cmd)
	theirs.Close()
	if err != nil {
		return nil, err
	}
	n.pid = cmd.Process.Pid
	if _, err := ours.Read(make([]byte, 1)); err != nil {
		return nil, n.explain(cmp.Or(n.Wait(), err))
	}
	if err = i.apply(ctx, n.pid); err == nil {
		_, err = ours.WriteString("\n")
	}
	if err != nil {
		n.Kill()
		return nil, err
	}
	return n, nil
}

// explain adds to an error what the task has said.
func (n *namespace) explain(err error) error {
	said := strings.TrimSpace(n.stderr.String())
	if err == nil || said == "" {
		return err
	} else if strings.Contains(said, "No space left on device") && !strings.Contains(said, "unshare") {
		err = syscall.ENOSPC
	}
	return fmt.Errorf("%s (%w)", said, err)
}

// run runs a task to its end.
func (i ids) run(ctx context.Context, t task) error {
	n, err := i.start(ctx, t)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, n.Kill)()
	err = n.explain(n.Wait())
	return cmp.Or(context.Cause(ctx), err)
}

// socketPair returns two ends that no other child inherits.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
