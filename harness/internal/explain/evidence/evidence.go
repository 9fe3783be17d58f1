// Package evidence is what "slowsince explain" found: the types of its file in
// a run folder, as plain data. Every later release must open what this one
// writes, so fields may be added but not changed.
//
// The file holds evidence only. What may be concluded from it is decided in
// report/explanation, without a guest, each time a page is made.
package evidence

import (
	"cmp"

	"github.com/slowsince/slowsince/harness/internal/explain/growth"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// An Explanation is the evidence on one pair of cells. Every array of two in it
// holds the earlier cell's figure, then the later one's.
type Explanation struct {
	Tool       string             `json:"tool"` // slowsince's version
	Clock      plan.Clock         `json:"clock"`
	Engine     plan.Engine        `json:"engine,omitempty"` // that the evidence was gathered on
	Metric     plan.Metric        `json:"metric,omitempty"` // see Stepped
	Medians    [2]float64         `json:"medians,omitzero"` // on the run's clock; see Figures
	Unit       string             `json:"unit,omitempty"`
	Cells      [2]plan.CellID     `json:"cells"`
	Subject    string             `json:"subject,omitempty"` // of the later release's commit, if it is one
	Commands   [2]string          `json:"commands"`
	Comparison verdict.Comparison `json:"comparison"` // the run's verdict
	// ControlRatio is the ratio of the two controls, if the pair is a step that has one.
	ControlRatio *float64    `json:"control_ratio,omitempty"`
	Warnings     []string    `json:"warnings,omitempty"`
	OtherWork    bool        `json:"other_work,omitempty"` // the outputs or exit statuses differ
	Usage        [2]Usage    `json:"usage"`
	Growth       *Growth     `json:"growth,omitempty"`
	Calls        *Calls      `json:"calls,omitempty"`
	Software     [2]Software `json:"software"`
	Cures        []Cure      `json:"cures,omitempty"`
	Profile      *Profile    `json:"profile,omitempty"`
	Saving       *Saving     `json:"saving,omitempty"`
	Processes    []Process   `json:"processes,omitempty"` // those whose memory differs most
	Swap         *Swap       `json:"swap,omitempty"`
	Gaps         []Gap       `json:"gaps,omitempty"`

	// Basis is a digest of the run's state and the tool's version. While they stay, so does the explanation,
	// unless GuestFailed says that a guest did not come up for it.
	Basis       string `json:"basis,omitempty"`
	GuestFailed bool   `json:"guest_failed,omitempty"`
}

// Usage is what one run of a command takes. Times are seconds on the guest's clock. For a step
// in the processor's CPU time, Real is that.
type Usage struct {
	Samples  int     `json:"samples"`
	TimedOut bool    `json:"timed_out,omitempty"` // Real is the limit, and the rest may be far too low
	Real     float64 `json:"real"`
	User     float64 `json:"user"`
	Sys      float64 `json:"sys"`
	// SplitError is the standard error of User and of Sys, which a kernel tells
	// apart only by sampling at each tick.
	SplitError float64 `json:"split_error"`
	MaxRSS     int64   `json:"max_rss_kb"`
	LargestRSS int64   `json:"largest_rss_kb,omitempty"` // as a sample has it
	MinorFault int64   `json:"minor_faults"`
	MajorFault int64   `json:"major_faults"`
	Voluntary  int64   `json:"voluntary_switches"`
	Forced     int64   `json:"forced_switches"`
	// Idle is the time in which nothing in the guest ran, or nil if that was not counted.
	Idle         *float64 `json:"idle,omitempty"`
	ServerRSS    int64    `json:"server_rss_kb,omitempty"`
	DiskRequests int64    `json:"disk_requests,omitempty"` // with flushes
}

// Memory is the peak, in KiB, that steps in memory are judged by.
func (u Usage) Memory() int64 { return u.MaxRSS + u.ServerRSS }

// Others is the time that the guest's other processes took. It needs Idle.
func (u Usage) Others() float64 { return max(u.Real-u.User-u.Sys-*u.Idle, 0) }

// A Process stands for all of one name.
type Process struct {
	Name   string   `json:"name"`
	Server bool     `json:"server,omitempty"` // it ran before the command started
	Peaks  [2]int64 `json:"peak_kb"`          // 0 where it was not seen
}

// Growth is a sweep of one parameter on both sides.
type Growth struct {
	Param  string            `json:"param"`
	Points [2][]growth.Point `json:"points"` // by size
	Fits   [2]growth.Fit     `json:"fits"`
}

// Calls compares one traced run on each side.
type Calls struct {
	Traces [2]Trace `json:"traces"`
	Rows   []Call   `json:"rows"` // the largest differences, largest first
}

// A Trace sums up one traced run.
type Trace struct {
	Tracer    string      `json:"tracer"`
	Params    plan.Params `json:"params"`              // may hold a smaller size than the cell's
	Seconds   float64     `json:"seconds"`             // the time at that size, untraced
	Total     int64       `json:"total"`               // calls
	Processes int64       `json:"processes,omitempty"` // that were seen to exit
	Cut       Cause       `json:"cut,omitempty"`       // why it ended early
	Drops     int64       `json:"drops,omitempty"`     // places where the tracer said that it lost records
	Skipped   int64       `json:"skipped,omitempty"`   // lines that were no record
}

// A Call is a system call, or a family of calls that do one job.
type Call struct {
	Name    string   `json:"name"`
	Members []string `json:"members,omitempty"` // of a family
	Counts  [2]int64 `json:"counts"`
	Files   []Target `json:"files,omitempty"` // those that most of the difference is on
}

// Distance returns how far two counts lie apart.
func Distance(counts [2]int64) int64 { return max(counts[1]-counts[0], counts[0]-counts[1]) }

// A Target is a file, or DIR/* for many in one folder, and the calls on it.
type Target struct {
	Path   string   `json:"path"`
	Counts [2]int64 `json:"counts"`
}

// Stepped returns the metric that is explained. Early releases gave time no name.
func (e *Explanation) Stepped() plan.Metric { return cmp.Or(e.Metric, plan.Time) }

// OnProcessor reports whether only the real processor shows the step. The evidence is then from there.
func (e *Explanation) OnProcessor() bool {
	c := e.Comparison
	return c.Change.Moved() && c.Counted != nil && c.Processor != nil
}

// Figures returns the two medians between which the step lies. Early releases had them only in Usage.
func (e *Explanation) Figures() [2]float64 {
	switch {
	case e.OnProcessor():
		return [2]float64{e.Comparison.Processor.Before, e.Comparison.Processor.After}
	case e.Medians != [2]float64{}:
		return e.Medians
	case e.Metric == plan.Memory:
		return [2]float64{float64(e.Usage[0].Memory()), float64(e.Usage[1].Memory())}
	}
	return [2]float64{e.Usage[0].Real, e.Usage[1].Real}
}

// Sides returns the index of the better side and of the worse: in time, the faster and the slower.
func (e *Explanation) Sides() (fast, slow int) {
	if f := e.Figures(); f[1] != f[0] && f[1] < f[0] != e.Comparison.Higher {
		return 1, 0
	}
	return 0, 1
}

// Complete reports whether the trace holds every call.
func (t Trace) Complete() bool { return t.Cut == "" && t.Drops == 0 }
