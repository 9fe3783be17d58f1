package evidence

import (
	"math"
	"slices"
)

// A Sampling is how a guest was profiled.
type Sampling string

// The ways of sampling.
const (
	// Inside is the Linux kernel's perf events, driven by the guest's clock.
	Inside Sampling = "inside"
	// UserCode is the host's perf events, which in a container see nothing of the kernel.
	UserCode Sampling = "user-code"
	// Outside is QEMU, which stops the guest.
	Outside Sampling = "outside"
)

// KernelFile is the File of the kernel's code, and of its modules'.
const KernelFile = "kernel"

// A Profile is the difference between two profiles of a whole guest. Its pairs
// are in the order of the explanation's cells, and its times are seconds of one
// call of the command.
type Profile struct {
	Sampling [2]Sampling `json:"sampling"`
	// Ticked says that the stops from outside came at ticks of the guest's clock. Others
	// come at random times of the host, and mostly where QEMU takes its global lock.
	Ticked  bool   `json:"ticked,omitempty"`
	Samples [2]int `json:"samples"`
	// Seconds are the measured times, to which the samples are scaled.
	Seconds [2]float64 `json:"seconds"`
	// Operations, if set, is how many operations of one benchmark the times are for, in place of a call.
	Operations int64 `json:"operations,omitempty"`
	// Margin is the most noise that sampling leaves in the Extra of any row.
	Margin float64 `json:"margin"`

	Processes Breakdown `json:"processes"`
	Files     Breakdown `json:"files"`
	Functions Breakdown `json:"functions"` // by the time in their own code
	// Waiting is the time in which neither the command nor anything else ran, or that UserCode does not see.
	// With any one breakdown it adds up to Seconds.
	Waiting Share `json:"waiting"`

	// Callers are the functions under which most of the extra time lies,
	// outermost first. Their times include those of what they call.
	Callers []Share `json:"callers,omitempty"`
	// Flame is the tree of calls. The root's children are processes.
	Flame *Frame `json:"flame,omitempty"`
	// Stored are the two profiles in pprof's format, as paths within the run folder.
	Stored [2]string `json:"stored,omitzero"`
}

// A Breakdown divides the busy time of both sides.
type Breakdown struct {
	// Rows differ by more than their noise. The largest Extra is first, and
	// those that shrank are last.
	Rows []Share `json:"rows"`
	// Rest is the sum of all else.
	Rest Share `json:"rest"`
}

// A Share is the time of one process, file or function.
type Share struct {
	// Name is empty for all the code in File that has no name.
	Name string `json:"name,omitempty"`
	// File is a path in the guest, or KernelFile, and Package is what installed
	// it, if that is known. Both are the slower side's, if that has the code.
	File    string `json:"file,omitempty"`
	Package string `json:"package,omitempty"`
	// Offset, for code without a name, is its hottest place in File.
	Offset  uint64     `json:"offset,omitempty"`
	Seconds [2]float64 `json:"seconds"`
	// Extra is the slower side's time less the faster side's.
	Extra float64 `json:"extra"`
}

// A Frame is a function at one place in the tree of calls.
type Frame struct {
	Name    string     `json:"name"`
	Seconds [2]float64 `json:"seconds"` // with all that it calls
	// Changed is whether the two times differ by more than their noise.
	Changed bool     `json:"changed,omitempty"`
	Calls   []*Frame `json:"calls,omitempty"`
}

// Slower returns the index of the side that takes longer.
func (p *Profile) Slower() int {
	if p.Seconds[0] > p.Seconds[1] {
		return 0
	}
	return 1
}

// Step returns how much longer the slower side takes.
func (p *Profile) Step() float64 { return p.Seconds[p.Slower()] - p.Seconds[1-p.Slower()] }

// Grown returns the rows that take longer on the slower side, largest first.
func (b Breakdown) Grown() []Share {
	n := 0
	for n < len(b.Rows) && b.Rows[n].Extra > 0 {
		n++
	}
	return b.Rows[:n]
}

// MovedUnnamed reports whether what one file gained is mostly what another lost, with no
// names to pair it by. That happens when only one side links a stripped program statically.
func (p *Profile) MovedUnnamed() bool {
	var gained, lost, unnamed float64
	for _, row := range p.Files.Rows {
		if row.File != KernelFile {
			gained, lost = gained+max(row.Extra, 0), lost+max(-row.Extra, 0)
		}
	}
	for _, row := range p.Functions.Rows {
		if row.Name == "" && row.File != KernelFile {
			unnamed += math.Abs(row.Extra)
		}
	}
	return min(gained, lost, unnamed) > max(gained, lost)/2
}

// Paired returns the rows whose difference is not just that of code which has moved.
func (p *Profile) Paired(rows []Share) []Share {
	moved := p.MovedUnnamed()
	return slices.DeleteFunc(slices.Clone(rows), func(row Share) bool { return moved && row.File != KernelFile })
}

// NamesUserCode reports whether a named function outside the kernel leads the difference, or calls what does.
func (p *Profile) NamesUserCode() bool {
	grown := p.Functions.Grown()
	return slices.ContainsFunc(p.Paired(slices.Concat(p.Callers, grown[:min(len(grown), 1)])), func(row Share) bool {
		return row.Name != "" && row.File != KernelFile
	})
}
