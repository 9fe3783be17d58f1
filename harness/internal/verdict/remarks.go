package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// tickError is how far user time may be off, in seconds: a kernel samples it at each tick.
const tickError = 0.012

// firstCall returns a side's first call if it did work that the samples do not
// repeat, or nil. Cold caches make any first call slow, but not in user time.
func (r Rule) firstCall(samples []record.Sample) *record.FirstCall {
	first, later := samples[0].First, excerpts(samples, false)
	switch {
	case first == nil || len(later) == 0:
		return nil
	case r.Clock.Repeatable() && first.User > 2*slices.Max(figures(samples, seconds))+2*tickError:
		return first
	case len(samples) > 1 && !varies(later, (*record.Excerpt).Digest) && first.Output != later[0].Digest():
		return first
	}
	return nil
}

// firstCallsDiffer returns a clause if the work that only the first call does differs between the sides.
func (r Rule) firstCallsDiffer(a, b []record.Sample) string {
	x, y := a[0].First, b[0].First
	if x == nil || y == nil || r.firstCall(a) == nil && r.firstCall(b) == nil {
		return ""
	}
	if math.Abs(y.User-x.User) <= tickError+min(x.User, y.User)/4 {
		return ""
	}
	return fmt.Sprintf("the samples agree, but the first calls took %.0f ms and %.0f ms of user time", 1000*x.User, 1000*y.User)
}

// cautions returns what a reader should know of the time on two sides, as warnings and as notes.
func (r Rule) cautions(c Comparison, a, b []record.Sample) (warnings, notes []string) {
	warnings = OtherWork(a, b)
	if r.firstCall(a) != nil || r.firstCall(b) != nil {
		warnings = append(warnings, `the first call did work that the samples do not repeat; to time that work, undo it in "prepare"`)
	}
	flushes := func(s record.Sample) float64 { return float64(s.DiskFlushes) }
	if x, y := medianOf(a, flushes), medianOf(b, flushes); r.Clock.Repeatable() && x != y {
		warnings = append(warnings, fmt.Sprintf("the calls that wait for the disk, such as fsync, went from %.0f to %.0f, and counted instructions do not show their cost; use --clock wall", x, y))
	} else if r.Clock.Repeatable() && c.Doubt != Waited && c.Doubt != ReadDisk && max(diskWait(a), diskWait(b)) > r.Threshold {
		warnings = append(warnings, "the command waits for the disk, and counted instructions do not show what that costs; use --clock wall")
	}
	if !c.Change.Moved() {
		return warnings, nil
	}
	share := func(part func(record.Sample) float64) float64 {
		return (medianOf(b, part) - medianOf(a, part)) / (medianOf(b, seconds) - medianOf(a, seconds))
	}
	switch {
	case share(own) >= 0.5:
	case !countsIdle(a) || !countsIdle(b):
		warnings = append(warnings, "most of the difference is time in which the command was not running: it waited, or something else in the guest took the CPU")
	case share(idle) < share(others):
		notes = append(notes, fmt.Sprintf("%.0f%% of the difference is the work of other processes in the guest, such as a server", 100*min(share(others), 1)))
	case diskWait(a)+diskWait(b) == 0:
		notes = append(notes, fmt.Sprintf("%.0f%% of the difference is sleep, in which nothing in the guest ran", 100*min(share(idle), 1)))
	}
	return warnings, notes
}

// diskWait returns the share of the time that was idle while the disk had requests.
func diskWait(samples []record.Sample) float64 {
	return medianOf(samples, func(s record.Sample) float64 {
		if s.DiskRequests+s.DiskFlushes == 0 {
			return 0
		}
		return idle(s) / s.Real
	})
}

func countsIdle(samples []record.Sample) bool { return samples[0].Idle != nil }

// own, idle and others are the three parts of a sample's time.
func own(s record.Sample) float64 { return s.User + s.Sys }

func idle(s record.Sample) float64 {
	if s.Idle == nil {
		return 0
	}
	return *s.Idle
}

func others(s record.Sample) float64 { return max(s.Real-own(s)-idle(s), 0) }
