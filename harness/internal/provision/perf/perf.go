// Package perf is the host's side of "agent profile": it reads the perf events
// that the agent records in a Linux guest, and asks it for parts of files. A guest can send
// anything, so nothing is trusted.
package perf

import (
	"strconv"
	"time"
)

// MaxRecording is above the most bytes that the agent records.
const MaxRecording = 64 << 20

// Options say how to sample.
type Options struct {
	Period time.Duration // between samples, at first
	Budget int           // the period doubles after each so many samples
	// Threads samples only the user code of the threads in sight, which is all that a container may. Budget is ignored.
	Threads bool
}

// Wrapper returns the words that, put between the agent and a command, record
// that command into a file.
func (o Options) Wrapper(file string) []string {
	const shortest, longest = 20 * time.Microsecond, 400 * time.Millisecond // of the agent's and the kernel's range
	scope := "cpus"
	if o.Threads {
		scope = "threads"
	}
	period := min(max(o.Period, shortest), longest).Microseconds()
	return []string{"profile", "record", file, strconv.FormatInt(period, 10), strconv.Itoa(o.Budget), scope, "--"}
}

// A Recording is what every CPU did from the start of a command to its end.
type Recording struct {
	Seconds float64
	CPUs    int
	Samples []Sample
}

// A Sample is one look at a CPU.
type Sample struct {
	Seconds float64 // the time that it stands for
	Process string
	// Stack starts at the sampled instruction, and goes on with return addresses.
	// It is empty if the CPU was idle or ran the agent.
	Stack []Address
}

// An Address is a place in a file. For the Kernel it is a virtual address.
type Address struct {
	File   File
	Offset uint64
}

// A File holds code. A Path that does not start with a slash names no file.
type File struct {
	Path  string
	Inode uint64
}

// The places of code that is in no file.
var (
	Kernel    = File{Path: "kernel"}
	Anonymous = File{Path: "[generated code]"}
	Unmapped  = File{Path: "[unknown]"}
)

// OnDisk reports whether the file can be asked for.
func (f File) OnDisk() bool { return f.Path != "" && f.Path[0] == '/' }

// Unavailable is why a guest that is otherwise sound gives no profile.
type Unavailable struct{ Err error }

func (e *Unavailable) Error() string { return e.Err.Error() }
func (e *Unavailable) Unwrap() error { return e.Err }
