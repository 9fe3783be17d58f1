package container

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// An ordinary user has no cgroup to spare, so the harness looks at each container from outside.
const (
	// lookEvery lets a core fill about 200 MB beyond the limit, and costs 0.1% of one.
	lookEvery = 100 * time.Millisecond
	// mostTasks is about what the kernel of a small guest allows. The host's kernel holds each of the
	// container's users to it, and the looks hold their sum.
	mostTasks = 4096
	// headroom is how many times a guest's memory a container may use. Runtimes size their heaps by
	// the host's memory, and so collect garbage later than they would in the guest.
	headroom = 2
	// hostsReserve is the memory and the disk that a container must leave the host.
	hostsReserve = 256 << 20
)

// A census reads the processes of a container in a /proc of its own, which it cannot reach.
type census struct{ proc *os.Root }

// pids leaves out bubblewrap, which is the first.
func (c census) pids() (pids []string) {
	entries, _ := fs.ReadDir(c.proc.FS(), ".") // none once the container has ended
	for _, e := range entries {
		if n, err := strconv.Atoi(e.Name()); err == nil && n > 1 {
			pids = append(pids, e.Name())
		}
	}
	return pids
}

// field returns a number from a file like /proc/meminfo, or 0.
func field(file []byte, name string) int64 {
	_, rest, _ := strings.Cut(string(file), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(line, "kB")), 10, 64)
	return n
}

var isZombie = regexp.MustCompile(`\nState:\s+Z`)

// usage returns the threads, and the bytes that cannot be read back from a file. Unless exact, a page
// counts for each process that shares it, which is much quicker to find out.
func (c census) usage(exact bool) (tasks, memory int64) {
	for _, pid := range c.pids() {
		status, _ := c.proc.ReadFile(pid + "/status") // a process that has ended takes nothing
		tasks += field(status, "Threads")
		if isZombie.Match(status) { // its other threads may live on, and only they show the memory
			if threads, _ := fs.ReadDir(c.proc.FS(), pid+"/task"); len(threads) > 1 {
				pid += "/task/" + threads[len(threads)-1].Name()
				status, _ = c.proc.ReadFile(pid + "/status")
			}
		}
		kilobytes := field(status, "RssAnon") + field(status, "RssShmem")
		if exact {
			if shares, err := c.proc.ReadFile(pid + "/smaps_rollup"); err == nil {
				kilobytes = field(shares, "Pss_Anon") + field(shares, "Pss_Shmem")
			}
		}
		memory += (kilobytes + field(status, "VmSwap") + field(status, "VmPTE")) << 10
	}
	return tasks, memory
}

// limits are what one container may take.
type limits struct {
	memory, tasks int64
	disk          string // a folder on the disk that it writes to
}

// check returns why a container must end, or nil.
func (l limits) check(c census) error {
	tasks, memory := c.usage(false)
	if memory > l.memory {
		_, memory = c.usage(true)
	}
	var disk syscall.Statfs_t
	host, _ := c.proc.ReadFile("meminfo")
	switch available := field(host, "MemAvailable") << 10; {
	case memory > l.memory:
		return &record.Failure{Fault: record.CommandFault, Message: fmt.Sprintf(
			`its container used more than %s of memory; "machine.memory" raises that limit`,
			humanize.IBytes(uint64(l.memory)))}
	case tasks > l.tasks:
		return &record.Failure{Fault: record.CommandFault,
			Message: fmt.Sprintf("its container had more than %d processes and threads", l.tasks)}
	case available > 0 && available < hostsReserve:
		return fmt.Errorf("the host is short of memory: %w", syscall.ENOMEM)
	case syscall.Statfs(l.disk, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < hostsReserve:
		return fmt.Errorf("a container must leave %d MiB free: %w", hostsReserve>>20, syscall.ENOSPC)
	}
	return nil
}
