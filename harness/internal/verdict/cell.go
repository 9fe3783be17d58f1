package verdict

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Status says whether a cell has a timing.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Timeout Status = "timeout"
	Failed  Status = "failed"
)

// A Cell sums up one command on one release. Figures are medians, times are
// seconds on the guest's clock, and all are nil unless the status is OK.
type Cell struct {
	plan.CellID
	Status  Status   `json:"status"`
	Median  *float64 `json:"median"`
	Samples int      `json:"samples"`
	// Interval is the median's 95% interval, or the samples' range if they are too few for one.
	Interval *[2]float64 `json:"interval"`
	User     *float64    `json:"user"`
	Sys      *float64    `json:"sys"`
	// MaxRSS is the peak memory of all the command's processes together, plus that of the
	// servers that a setup started, which is also given by itself.
	MaxRSS    *int64 `json:"max_rss_kb"`
	ServerRSS int64  `json:"server_rss_kb,omitempty"`
	// Others is the time that other processes took of the median, and Idle the time in
	// which nothing ran. They are nil where the guest does not tell them apart.
	Others *float64 `json:"others,omitempty"`
	Idle   *float64 `json:"idle,omitempty"`
	Limit  *float64 `json:"limit,omitempty"` // of a Timeout cell: it takes at least this long

	// Readings are the medians of the numbers that the command reports.
	Readings map[plan.Metric]record.Reading `json:"metrics,omitempty"`

	Reused  bool             `json:"reused,omitempty"` // its samples come from an earlier run
	Engine  string           `json:"engine,omitempty"`
	Failure *record.Failure  `json:"failure,omitempty"`
	Retries []record.Failure `json:"retries,omitempty"`
}

// Summarize sums a cell up. It returns false for one that was never reached.
func Summarize(c record.Cell) (Cell, bool) {
	sum := Cell{CellID: c.CellID, Samples: len(c.Samples), Failure: c.Failure, Retries: c.Retries}
	if sum.Params == nil {
		sum.Params = plan.Params{}
	}
	if c.Failure != nil {
		sum.Status = Failed
		return sum, true
	}
	if len(c.Samples) == 0 {
		return sum, false
	}
	sum.Engine, sum.Reused = c.Samples[0].Engine, c.Samples[0].Reused
	xs := seq.Map(c.Samples, seconds)
	if TimedOut(c.Samples) {
		sum.Status, sum.Limit = Timeout, new(median(xs))
		return sum, true
	}
	sum.Status, sum.Median = OK, new(median(xs))
	sum.User = new(medianOf(c.Samples, func(s record.Sample) float64 { return s.User }))
	sum.Sys = new(medianOf(c.Samples, func(s record.Sample) float64 { return s.Sys }))
	if kb := int64(medianOf(c.Samples, kilobytes)); kb > 0 { // FreeBSD looks only at each tick
		sum.MaxRSS = &kb
		sum.ServerRSS = int64(medianOf(c.Samples, func(s record.Sample) float64 { return float64(s.ServerRSS) }))
	}
	sum.Readings = maps.Clone(readings(c))
	for name, r := range sum.Readings {
		r.Value = reported(c, name, sum.Readings).Median(c.Samples)
		sum.Readings[name] = r
	}
	if countsIdle(c.Samples) {
		sum.Others, sum.Idle = new(medianOf(c.Samples, others)), new(medianOf(c.Samples, idle))
	}
	sum.Interval = &[2]float64{slices.Min(xs), slices.Max(xs)}
	ci := benchmath.AssumeNothing.Summary(benchmath.NewSample(xs, &benchmath.DefaultThresholds), 0.95)
	if !math.IsInf(ci.Hi-ci.Lo, 0) {
		sum.Interval = &[2]float64{ci.Lo, ci.Hi}
	}
	return sum, true
}

// Measured reports whether a cell has a timing or a time-out to compare.
func Measured(c record.Cell) bool { return c.Failure == nil && len(c.Samples) > 0 }
