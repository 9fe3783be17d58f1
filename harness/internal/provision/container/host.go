// Package container is the machine that runs an image's files on the host's own kernel and processor,
// with bubblewrap. It needs no root, and gives the container none.
package container

import (
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/slowsince/slowsince/guest"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

//go:embed start.sh
var startScript string

// Needs returns the programs that containers need, or none if this host can have no containers.
func Needs() []bootable.Need {
	if !supported {
		return nil
	}
	needs := []bootable.Need{{Name: "bwrap", Package: "bubblewrap"}, {Name: "unshare", Package: "util-linux"}}
	if os.Getuid() != 0 {
		needs = append(needs, bootable.Need{Name: "newuidmap", Package: "uidmap"})
	}
	return needs
}

// Unavailable says why the real processor cannot be asked, and what would help. Both are clauses,
// and Cure may be empty.
type Unavailable struct{ Reason, Cure string }

func (u *Unavailable) Error() string { return strings.TrimSuffix(u.Reason+"; "+u.Cure, "; ") }

// A Host is what all containers of one process share. It is safe for concurrent use.
type Host struct {
	cache *cache.Cache
	ids   ids
	cores []int
	// clearing is shared by all that is clearing up in the background.
	clearing sync.RWMutex

	mu    sync.Mutex
	trees map[string]*cache.Entry // by image
}

// Open returns a Host, which must be closed, once a trial has shown that a container starts with all
// its walls. Otherwise the error is an *Unavailable.
func Open(ctx context.Context, c *cache.Cache) (*Host, error) {
	if !supported {
		return nil, &Unavailable{Reason: "containers need a Linux host with an x86-64 processor"}
	} else if _, err := exec.LookPath("bwrap"); err != nil {
		return nil, &Unavailable{"bubblewrap is not installed", "install the package bubblewrap"}
	}
	cores, err := allowedCores()
	if err != nil {
		return nil, err
	}
	h := &Host{cache: c, ids: findIDs(), cores: cores, trees: map[string]*cache.Entry{}}
	h.clearUp(h.sweep)
	if err := h.try(ctx); err != nil {
		h.Close()
		reason := strings.Join(strings.Fields(err.Error()), " ")
		return nil, &Unavailable{"no container starts on this host: " + reason, cure(reason)}
	}
	return h, nil
}

func cure(reason string) string {
	switch {
	case strings.Contains(reason, "bwrap: Unknown option"):
		return "install bubblewrap 0.7 or later"
	case strings.Contains(reason, "mount: /tmp: wrong fs type"):
		return "use Linux 5.11 or later, and set SLOWSINCE_CACHE to a folder on ext4, XFS or Btrfs"
	case strings.Contains(reason, "execvp"):
		return "set SLOWSINCE_CACHE to a folder from which programs may be run"
	}
	return "allow user namespaces, which Docker and Ubuntu's AppArmor forbid by default"
}

// try has the agent write a file in a container that holds nothing else.
func (h *Host) try(ctx context.Context) error {
	s, err := h.newScratch()
	if err != nil {
		return err
	}
	defer h.discard(s)
	program, err := guest.Agent(image.OSLinux, "amd64")
	tree := filepath.Join(s.dir, "tree")
	agent := filepath.Join(tree, "agent")
	if err = errors.Join(err, h.ids.mkdir(tree), writeProgram(agent, program)); err != nil {
		return err
	}
	// With "volatile", unmounting does not wait for the host's disk.
	n, err := h.start(ctx, launch{scratch: s, tree: tree, options: ",volatile", memory: 1 << 20,
		command: []string{"/agent", "put", "/works", "00"}})
	if err != nil {
		return err
	}
	return n.explain(n.Wait())
}

// writeProgram keeps children from inheriting the open file, which would make it "busy".
func writeProgram(name string, program []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(name, program, 0o600), os.Chmod(name, 0o755))
}

// A launch says how to start a container.
type launch struct {
	scratch   *scratch
	tree      string
	options   string // for the overlay, each after a comma
	memory    int64
	cores     int // 0 for all
	profiling bool
	command   []string
	// socket is the command's stdin and stdout, and spool its descriptor 4. Both may be nil.
	socket, spool *os.File
}

func (h *Host) start(ctx context.Context, l launch) (*namespace, error) {
	rules, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer rules.Close()
	_, err = w.Write(filter(l.profiling)) // it fits into the pipe
	if err = errors.Join(err, w.Close()); err != nil {
		return nil, fmt.Errorf("cannot pass the system call filter on: %w", err)
	}
	t := task{script: startScript, dir: l.scratch.dir, tree: l.tree, files: []*os.File{l.spool, rules},
		args: append([]string{l.options, fmt.Sprint(l.memory), fmt.Sprint(mostTasks), h.pick(l.cores)}, l.command...)}
	if l.socket != nil {
		t.stdin, t.stdout = l.socket, l.socket
	}
	return h.ids.start(ctx, t)
}

// pick lists that many cores. All containers of a run get the same ones, since cores can differ in
// speed, and another run on this host is likely to get others.
func (h *Host) pick(count int) string {
	if count == 0 || count > len(h.cores) {
		count = len(h.cores)
	}
	var list []string
	for i := range count {
		list = append(list, strconv.Itoa(h.cores[(os.Getpid()+i)%len(h.cores)]))
	}
	return strings.Join(list, ",")
}

// OnlyRoot returns advice if containers can have no user but root, and else "".
func (h *Host) OnlyRoot() string {
	if h.ids.users.rest.count > 0 {
		return ""
	}
	return "a container can have users other than root only with the package uidmap, " +
		"and a range for you in /etc/subuid and /etc/subgid"
}

// clearUp works in the background. Unmounting an overlay waits for the host's disk.
func (h *Host) clearUp(work func()) {
	h.clearing.RLock()
	go func() {
		defer h.clearing.RUnlock()
		work()
	}()
}

// Settle waits until the containers that have been stopped are gone, with their files.
func (h *Host) Settle() {
	h.clearing.Lock()
	defer h.clearing.Unlock()
}

// Close waits until the containers' files are gone, and lets the cache prune the trees again.
func (h *Host) Close() {
	h.Settle()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, entry := range h.trees {
		_ = entry.Close() // only a lock, which ends with the process anyway
	}
}
