package container

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision/agent"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

// ErrRunning is why a container has no snapshot: only its disk can be kept.
var ErrRunning = errors.New("the setup has left processes or shared memory behind")

// A Config describes a Machine.
type Config struct {
	Recipe plan.Recipe // for its memory and cores
	Image  *bootable.Image
	// Profiling lets the container's processes use the kernel's sampling profiler on themselves.
	Profiling bool
}

// A Machine is a provision.Machine that can be paused and saved. Its process 1 is the shell that takes
// our commands. Bulk data passes through a spool: a file without a name, on the shell's descriptor 4.
type Machine struct {
	Config
	host   *Host
	limits limits

	tree    string
	scratch *scratch
	spool   *os.File
	*boot   // nil unless it runs
}

// A boot is the life of a container's processes.
type boot struct {
	namespace *namespace
	conn      *remote.Conn
	census    census
	// alive ends with the container, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
}

// New returns a machine that has not been started.
func (h *Host) New(c Config) *Machine {
	return &Machine{Config: c, host: h, limits: limits{headroom * c.Recipe.Memory, mostTasks, h.cache.Dir()}}
}

func (m *Machine) agent() ([]byte, error) {
	return guest.Agent(m.Recipe.Image.OS(), m.Recipe.Image.Arch)
}

func (m *Machine) shell() string { return cmp.Or(m.Image.Shell, "/bin/sh") }

// Inputs is that of provision.Machine, as are the methods that follow. A setup may build for the
// processor that it finds.
func (m *Machine) Inputs() string {
	program, _ := m.agent() // without one no snapshot gets made
	return plan.Digest([]string{"container", treeVersion, m.Image.ID, qemu.HostCPU(),
		fmt.Sprintf("%v %d %d %x", m.host.ids, m.Recipe.Memory, m.Recipe.Cores, sha256.Sum256(program))})
}

func (m *Machine) unpack(ctx context.Context) (err error) {
	if m.tree, err = m.host.tree(ctx, m.Recipe.Image.Name(), m.Image); err != nil {
		return m.blame(ctx, fmt.Errorf("cannot unpack the image: %w", err))
	}
	return nil
}

func (m *Machine) Start(ctx context.Context) error {
	program, err := m.agent()
	if err = cmp.Or(err, m.unpack(ctx)); err != nil {
		return err
	}
	if err := m.Restore(ctx, m.tree); err != nil {
		return err
	}
	install := fmt.Sprintf("%s\nmkdir -p %s; cat >%s; exec chmod 755 %[3]s", m.Image.Tree.Setup, agent.Dir, agent.Path)
	return m.Feed(ctx, "-ec "+process.Quote(install), fileio.From(bytes.NewReader(program)))
}

// Restore copies the saved changes rather than stack them, so that a file costs the same whether or
// not its setup was run again.
func (m *Machine) Restore(ctx context.Context, dir string) (err error) {
	if err := m.unpack(ctx); err != nil {
		return err
	}
	if m.scratch, err = m.host.newScratch(); err != nil {
		return err
	}
	if m.spool, err = qemu.Scratch(m.scratch.dir); err != nil {
		return err
	}
	changes, err := os.Open(filepath.Join(dir, changesFile))
	if err != nil {
		return err
	}
	defer changes.Close()
	err = errors.Join(m.spool.Chown(m.host.ids.users.root, m.host.ids.groups.root), // for /dev/stdout
		m.host.ids.run(ctx, task{script: unpack, dir: filepath.Join(m.scratch.dir, "upper"), stdin: changes}))
	if err != nil {
		return m.blame(ctx, err)
	}
	return m.powerOn(ctx)
}

// Save ends the container's shell meanwhile, so that nothing can change the files while the host reads them.
func (m *Machine) Save(ctx context.Context, dir string) error {
	shared, err := m.Run(ctx, "ls -A /dev/shm | grep -v '^slowsince' || :")
	if err != nil {
		return err
	} else if shared != "" || len(m.census.pids()) > 1 {
		return ErrRunning
	}
	m.powerOff()
	err = fileio.Write(filepath.Join(dir, changesFile), os.O_TRUNC, 0o666, func(changes io.Writer) error {
		return m.host.ids.run(ctx, task{script: "exec tar -c --sparse " + tarOptions + " -f - .",
			dir: filepath.Join(m.scratch.dir, "upper"), stdout: changes})
	})
	return cmp.Or(m.powerOn(ctx), err)
}

func (m *Machine) powerOn(ctx context.Context) error {
	ours, theirs, err := socketPair()
	if err != nil {
		return m.blame(ctx, err)
	}
	defer ours.Close()
	n, err := m.host.start(ctx, launch{scratch: m.scratch, tree: filepath.Join(m.tree, treeFolder),
		memory: m.Recipe.Memory / 2, cores: m.Recipe.Cores, profiling: m.Profiling, // as a guest's /dev/shm
		command: []string{m.shell()}, socket: theirs, spool: m.spool})
	theirs.Close()
	if err != nil {
		return m.blame(ctx, err)
	}
	socket, socketErr := net.FileConn(ours)
	proc, err := os.OpenRoot(fmt.Sprintf("/proc/%d/root/proc", n.pid))
	if err = errors.Join(err, socketErr); err != nil {
		n.Kill()
		return m.blame(ctx, n.explain(err))
	}
	m.boot = &boot{namespace: n, conn: remote.Over(socket), census: census{proc}}
	m.alive, m.end = context.WithCancelCause(context.Background())
	go m.watch(m.limits)
	path := cmp.Or(m.Image.Tools, "/usr/sbin:/usr/bin:/sbin:/bin")
	_, err = m.Run(ctx, "umask 022; export PATH="+path)
	return err
}

// watch ends the container once it exceeds a limit, or is no longer wanted.
func (b *boot) watch(l limits) {
	go func() { b.end(b.namespace.explain(cmp.Or(b.namespace.Wait(), errors.New("the container has ended")))) }()
	for {
		select {
		case <-time.After(lookEvery):
			if err := l.check(b.census); err != nil {
				b.end(err)
			}
		case <-b.alive.Done():
			// Unlike a signal to the whole group, this makes Wait return only when all processes are gone.
			first, err := b.census.proc.Open("1")
			if err != nil || kill(first) != nil {
				b.namespace.Kill()
			}
			first.Close()
			return
		}
	}
}

func (m *Machine) powerOff() {
	if m.boot == nil {
		return
	}
	m.end(errors.New("the container has been stopped"))
	_ = m.namespace.Wait() // it was killed
	m.conn.Close()
	m.census.proc.Close()
	m.boot = nil
}

func (m *Machine) Stop() {
	old := *m
	m.boot, m.scratch, m.spool = nil, nil, nil
	m.host.clearUp(func() {
		old.powerOff()
		if old.spool.Close(); old.scratch != nil {
			old.host.discard(old.scratch)
		}
	})
}

// blame makes a *record.Failure of an error.
func (m *Machine) blame(ctx context.Context, err error) error {
	if f, ok := errors.AsType[*record.Failure](err); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if ok {
		return new(*f) // each caller names its own stage
	}
	err = m.host.cache.Explain(err)
	return &record.Failure{Fault: record.GuestFault, Message: err.Error(), Cause: err}
}

// try runs a step. If the container ends meanwhile, the error says why.
func (m *Machine) try(ctx context.Context, step func() error) error {
	err := step()
	if err != nil && !errors.As(err, new(*remote.StatusError)) {
		select {
		case <-m.alive.Done():
		case <-time.After(lookEvery): // the broken connection can be noticed first
		}
	}
	if err = cmp.Or(context.Cause(m.alive), err); err != nil {
		return m.blame(ctx, err)
	}
	return nil
}

func (m *Machine) Run(ctx context.Context, command string) (output string, err error) {
	err = m.try(ctx, func() (err error) {
		output, err = m.conn.Ask(ctx, command)
		return err
	})
	return output, err
}

func (m *Machine) Read(ctx context.Context, command string, read func(io.Reader) error) error {
	return m.try(ctx, func() error { return m.conn.Consume(ctx, command, read) })
}

func (m *Machine) Stream(ctx context.Context, command string, w io.Writer) (string, error) {
	defer m.emptySpool()
	stderr, err := m.Run(ctx, fmt.Sprintf("{ %s\n} 2>&1 >&4", command))
	if _, copyErr := io.Copy(w, io.NewSectionReader(m.spool, 0, math.MaxInt64)); err == nil && copyErr != nil {
		err = m.blame(ctx, copyErr)
	}
	return strings.TrimSpace(stderr), err
}

func (m *Machine) Feed(ctx context.Context, arguments string, write func(io.Writer) error) error {
	defer m.emptySpool()
	if err := write(io.NewOffsetWriter(m.spool, 0)); err != nil {
		return m.blame(ctx, err)
	}
	_, err := m.Run(ctx, fmt.Sprintf("%s %s <&4", m.shell(), arguments))
	return err
}

// emptySpool also rewinds the container's descriptor, which shares its position with ours.
func (m *Machine) emptySpool() {
	_ = m.spool.Truncate(0) // neither can fail on an open regular file
	_, _ = m.spool.Seek(0, io.SeekStart)
}

// Pause stops all processes but the shell, which takes nothing while it waits.
func (m *Machine) Pause(ctx context.Context) error { return m.signalAll(ctx, "STOP") }

// Resume undoes Pause.
func (m *Machine) Resume(ctx context.Context) error { return m.signalAll(ctx, "CONT") }

func (m *Machine) signalAll(ctx context.Context, signal string) error {
	_, err := m.Run(ctx, "kill -"+signal+" -1 || :") // it fails if there is none
	return err
}
