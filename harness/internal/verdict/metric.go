package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// defaultMemoryThreshold is the smallest step in memory that is reported, unless the workload says.
const defaultMemoryThreshold = 0.1

// memoryFloor is in kilobytes. A kernel counts a process's pages in batches, and maps up to 16 around each fault.
var memoryFloor = plan.Floor{Share: 0.01, Fixed: 256}

// A Metric is a figure of a sample that gets verdicts. Everything else loops over
// a cell's Metrics, so a new one needs only a value here or a Reading in the samples.
type Metric struct {
	Name      plan.Metric
	Unit      string
	Higher    bool    // more is better
	Threshold float64 // the smallest change that is a step: 0.05 for 5%
	Floor     plan.Floor
	// Clocked is set if the figure is measured with the guest's clock. It then shares
	// that clock's blind spots, and on the wall clock depends on the host's load.
	Clocked bool
	// Advisory is set if a step is only reported. It does not trip the gate, and an open pair gets no more samples.
	Advisory bool
	// Of returns a sample's figure, or false if it has none.
	Of func(record.Sample) (float64, bool)

	zeroIsUnknown bool
	family        int // how many metrics share one rate of false alarms with it; 0 for itself alone
}

// Time returns the metric that every measured cell has.
func Time(c record.Cell) Metric {
	return Metric{Name: plan.Time, Unit: "s", Threshold: c.Definition().Threshold, Floor: c.Manifest.Plan.Clock.Floor(),
		Clocked: true, Of: func(s record.Sample) (float64, bool) { return s.Real, true }}
}

func memory(c record.Cell) Metric {
	asked := c.Definition().MemoryThreshold
	return Metric{Name: plan.Memory, Unit: "KiB", Threshold: cmp.Or(asked, defaultMemoryThreshold), Floor: memoryFloor,
		Advisory: asked == 0, Of: func(s record.Sample) (float64, bool) { return kilobytes(s), true },
		zeroIsUnknown: true} // FreeBSD looks only at each timer tick, which a brief command can miss
}

func reported(c record.Cell, name plan.Metric, all map[plan.Metric]record.Reading) Metric {
	r := all[name]
	m := Metric{Name: name, Unit: r.Unit, Higher: r.Higher, Threshold: cmp.Or(r.Threshold, c.Definition().Threshold),
		Clocked: !r.Exact, family: len(all)}
	if m.Clocked {
		m.Floor.Share = c.Manifest.Plan.Clock.Floor().Share
	}
	m.Of = func(s record.Sample) (float64, bool) { r, ok := s.Readings[name]; return r.Value, ok }
	return m
}

// readings returns the numbers that a cell's command reports.
func readings(c record.Cell) map[plan.Metric]record.Reading {
	return seq.Find(c.Samples, func(s record.Sample) bool { return !s.TimedOut }).Readings
}

// Metrics returns what a row of cells is judged by: time, memory, and then by
// name the numbers that any of them reports. A control has only its time.
func Metrics(cells ...record.Cell) []Metric {
	all := []Metric{Time(cells[0])}
	if cells[0].Case == plan.Control {
		return all
	}
	all = append(all, memory(cells[0]))
	found := map[plan.Metric]record.Reading{}
	for _, c := range cells {
		maps.Copy(found, readings(c))
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		all = append(all, reported(cells[0], name, found))
	}
	return all
}

// MetricOf returns the one of Metrics that has a name, or time if none has.
func MetricOf(name plan.Metric, cells ...record.Cell) Metric {
	if name == plan.Memory {
		return memory(cells[0])
	}
	for _, c := range cells {
		if _, has := readings(c)[name]; has {
			return reported(c, name, readings(c))
		}
	}
	return Time(cells[0])
}

// In reports whether a cell has a figure to compare.
func (m Metric) In(c record.Cell) bool {
	xs := m.Values(c.Samples)
	return c.Failure == nil && len(xs) > 0 && (!m.zeroIsUnknown || median(xs) > 0)
}

// Median returns the middle figure of samples, one of which must have it.
func (m Metric) Median(samples []record.Sample) float64 { return median(m.Values(samples)) }

// Values returns the figures of the samples that have one.
func (m Metric) Values(samples []record.Sample) []float64 {
	xs := make([]float64, 0, len(samples))
	for _, s := range samples {
		if x, ok := m.Of(s); ok {
			xs = append(xs, x)
		}
	}
	return xs
}

// having returns the samples that have the figure.
func (m Metric) having(samples []record.Sample) []record.Sample {
	lacks := func(s record.Sample) bool { _, ok := m.Of(s); return !ok }
	if !slices.ContainsFunc(samples, lacks) {
		return samples
	}
	return slices.DeleteFunc(slices.Clone(samples), lacks)
}
