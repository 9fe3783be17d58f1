// Package host describes the machine that runs the guests, and says how many
// of them it can hold.
package host

import (
	"context"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	qemuOverhead = 256 << 20 // translated code and device state, beside the guest's memory
	maxAlive     = 32
)

// Describe returns what a run's manifest says of this host.
func Describe() (record.Host, error) {
	name, _ := os.Hostname() // "" will do
	version, err := qemu.Version()
	cpu := find("/proc/cpuinfo", `(?m)^model name\s*: (.*)$`)
	if runtime.GOOS == "darwin" {
		cpu = sysctl("machdep.cpu.brand_string")
	}
	return record.Host{Name: name, OS: runtime.GOOS + "/" + runtime.GOARCH, CPU: cpu, Cores: runtime.NumCPU(),
		QEMU: version}, err
}

// Capacity returns how many guests of that much memory should run at once, and
// how many may be alive, paused ones included.
func Capacity(guestMemory int64) (jobs, alive int) {
	alive = int(min(max(freeMemory()/(guestMemory+qemuOverhead), 1), maxAlive))
	// One more than the cores, since a guest also waits: for its download, its
	// timers, its state. GOMAXPROCS knows a container's limit.
	return min(runtime.GOMAXPROCS(0)+1, alive), alive
}

func freeMemory() int64 {
	if runtime.GOOS == "darwin" {
		total, _ := strconv.ParseInt(sysctl("hw.memsize"), 10, 64)
		return total / 2
	}
	kilobytes, _ := strconv.ParseInt(find("/proc/meminfo", `MemAvailable:\s*(\d+)`), 10, 64)
	free := kilobytes << 10
	if limit, err := strconv.ParseInt(find("/sys/fs/cgroup/memory.max", `(\d+)`), 10, 64); err == nil {
		free = min(free, limit)
	}
	return free * 3 / 4
}

// find returns the first group of a pattern in a file, or "".
func find(file, pattern string) string {
	data, _ := os.ReadFile(file)
	if m := regexp.MustCompile(pattern).FindSubmatch(data); m != nil {
		return string(m[1])
	}
	return ""
}

func sysctl(name string) string {
	out, _ := process.Output(context.Background(), "sysctl", "-n", name)
	return strings.TrimSpace(out)
}
