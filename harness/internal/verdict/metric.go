package verdict

import (
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
)

const (
	// apartFloor stands for a host's load changing between two runs.
	apartFloor = 0.4
	// A kernel counts a process's pages in batches, and maps up to 16 around each fault.
	memoryFloor, memoryFloorKB = 0.01, 256
)

// A metric is a positive figure of a sample, and how noisy it is.
type metric struct {
	of         func(record.Sample) float64
	floor      func(size float64) float64 // the share by which two boots may differ
	repeatable bool                       // it does not depend on the host or its load
}

func (r Rule) metric() metric {
	if r.Metric == plan.Memory {
		return metric{func(s record.Sample) float64 { return max(kilobytes(s), 1) }, func(kb float64) float64 { return memoryFloor + memoryFloorKB/kb }, true}
	}
	return metric{seconds, r.Clock.NoiseFloor, r.Clock.Repeatable()}
}

func seconds(s record.Sample) float64 { return s.Real }

func kilobytes(s record.Sample) float64 { return float64(s.MaxRSS + s.ServerRSS) }

func (m metric) values(samples []record.Sample) []float64 { return figures(samples, m.of) }

func (m metric) median(samples []record.Sample) float64 { return medianOf(samples, m.of) }

// blindSpot returns why the clock cannot be trusted for these samples, or "".
func (r Rule) blindSpot(a, b []record.Sample) Doubt {
	switch {
	case r.Metric == plan.Memory:
	case !r.Clock.Repeatable():
		if a[0].Engine != b[0].Engine {
			return OtherMachine
		}
	case TimedOut(a) || TimedOut(b):
	case readDisk(a) || readDisk(b):
		return ReadDisk
	case waited(a) || waited(b):
		return Waited
	}
	return ""
}

// waited reports whether most of the time was spent waiting for something that
// follows the host's clock. Counted idle time does not, unless the disk was at work.
func waited(samples []record.Sample) bool {
	return medianOf(samples, func(s record.Sample) float64 {
		switch {
		case s.Idle == nil:
			return 1 - (s.User+s.Sys)/s.Real
		case s.DiskRequests+s.DiskFlushes > 0:
			return *s.Idle / s.Real
		}
		return 0
	}) > 0.5
}

func readDisk(samples []record.Sample) bool {
	return medianOf(samples, func(s record.Sample) float64 { return float64(s.BlocksIn) }) >= 1
}
