package record

import (
	"fmt"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// A Record is one line of the records file: one event in the life of a cell.
// Exactly one of Sample, Failure and Retry is set.
type Record struct {
	plan.CellID
	Sample  *Sample  `json:"sample,omitempty"`
	Failure *Failure `json:"failure,omitempty"` // the cell was given up
	Retry   *Failure `json:"retry,omitempty"`   // the cell got a fresh try after this
	Void    bool     `json:"void,omitempty"`    // with Retry: the samples so far are of another build, and do not count
}

// A Sample is one timed run of a command. Times are seconds on the guest's clock.
type Sample struct {
	Real       float64 `json:"real"` // the time limit, if TimedOut
	User       float64 `json:"user"`
	Sys        float64 `json:"sys"`
	MaxRSS     int64   `json:"max_rss_kb"`
	MinorFault int64   `json:"minor_faults"`
	MajorFault int64   `json:"major_faults"`
	BlocksIn   int64   `json:"blocks_in"`
	Voluntary  int64   `json:"voluntary_switches"`
	Forced     int64   `json:"forced_switches"`
	Exit       int     `json:"exit"`
	Output     int64   `json:"output_bytes"`
	TimedOut   bool    `json:"timed_out,omitempty"`

	// Idle is the time in which nothing in the guest ran, or nil if that was not counted.
	Idle *float64 `json:"idle,omitempty"`
	// These are of the whole guest. ServerRSS sums the peaks of what a setup left running.
	ServerRSS    int64 `json:"server_rss_kb,omitempty"`
	DiskRequests int64 `json:"disk_requests,omitempty"`
	DiskFlushes  int64 `json:"disk_flushes,omitempty"`
	// ServerCPU is the CPU time, during the command, of those servers and of what the command did not wait for.
	ServerCPU float64 `json:"server_cpu,omitempty"`
	// LargestRSS is the peak of the command's largest process, if MaxRSS is that of several together.
	LargestRSS int64 `json:"largest_rss_kb,omitempty"`

	Readings map[plan.Metric]Reading `json:"metrics,omitempty"`

	Digest string `json:"output_digest,omitempty"`
	// Stdout and the end of Stderr are on a guest's first sample, and on its next few that print something new.
	Stdout *Excerpt `json:"stdout,omitempty"`
	Stderr string   `json:"stderr,omitempty"`
	// LongStderr is beside them if Stderr is not all of it.
	LongStderr *Excerpt `json:"long_stderr,omitempty"`
	Work       *Work    `json:"work,omitempty"`

	// Setup numbers the run of the setup scripts that the guest came from, and
	// Guest the QEMU process within the invocation.
	Setup int `json:"setup,omitempty"`
	Guest int `json:"guest,omitempty"`
	// Steady is set if other set-ups would tell nothing: there is no setup script,
	// or several set-ups of this very recipe have been seen to agree.
	Steady bool `json:"steady,omitempty"`
	// Agreed is set if, in an earlier run, several independent samples of this very recipe agreed.
	Agreed bool `json:"agreed,omitempty"`

	// First is on the first sample from each guest.
	First *FirstCall `json:"first_call,omitempty"`
	// Mix is on the first sample from each guest that could be profiled.
	Mix *Mix `json:"mix,omitempty"`
	// Reused marks a sample that was taken from an earlier run.
	Reused bool `json:"reused,omitempty"`

	Engine     string `json:"engine"` // icount, tcg, kvm or hvf
	Invocation string `json:"sitting"`
	// Round, under the wall clock, is shared by the samples of a sitting that
	// were taken back to back, one from each guest. It counts from 1.
	Round int `json:"round,omitempty"`
}

// HostEngine is the Engine of a sample from a container on the host's kernel.
const HostEngine = "host"

// A FirstCall is the command's first call after its setup, which is no sample.
type FirstCall struct {
	Real   float64 `json:"real"`
	User   float64 `json:"user"`
	Output string  `json:"output"` // the digest of its Excerpt

	// Withheld is the time, beside Real, in which the agent kept the CPU from it. CPU and Digest are as a Sample's.
	Withheld float64 `json:"withheld,omitempty"`
	CPU      float64 `json:"cpu,omitempty"`
	Digest   string  `json:"output_digest,omitempty"`
}

// A Fault is whose fault a failure is.
type Fault string

// The faults.
const (
	ImageFault   Fault = "image"   // it could not be fetched or built
	GuestFault   Fault = "guest"   // it did not come up, or stopped answering
	CommandFault Fault = "command" // one of the user's scripts failed
)

// A Failure says why a cell has no timing. Its texts may come from a guest and
// hold anything.
type Failure struct {
	Fault   Fault  `json:"fault"`
	Stage   string `json:"stage"`
	Message string `json:"message"`
	Exit    *int   `json:"exit"` // of the command; 128 plus the signal if one ended it
	Stderr  string `json:"stderr,omitempty"`
	Console string `json:"console,omitempty"` // the last lines
	Log     string `json:"log,omitempty"`     // the whole console: a path within the run folder
	Cause   error  `json:"-"`                 // may be nil
}

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) Error() string {
	text := f.Stage + ": " + f.Message
	for _, more := range []string{f.Stderr, f.Console} {
		if more != "" {
			text += "\n" + more
		}
	}
	return text
}

// A Cell is all that the records say of one cell.
type Cell struct {
	plan.CellID
	Manifest *Manifest // of its run
	Samples  []Sample
	Failure  *Failure // if set, the samples are no timing
	Retries  []Failure

	checked *Cell // a subject's cross-check, if it has one
}

// A Run is the content of a run folder.
type Run struct {
	Dir string
	Manifest
	Damage []string // what could not be read, in words
	cells  map[string]*Cell
}

// Cell returns what is known of a cell, which may be nothing.
func (r *Run) Cell(id plan.CellID) Cell {
	cell := Cell{CellID: id}
	if c := r.cells[id.Key()]; c != nil {
		cell = *c
	}
	cell.Manifest = &r.Manifest
	return cell
}

// Definition returns the cell's workload.
func (c Cell) Definition() *plan.Workload { return c.Manifest.Plan.Workload(c.Workload) }

func (r *Run) entry(id plan.CellID) *Cell {
	if r.cells == nil {
		r.cells = map[string]*Cell{}
	}
	key := id.Key()
	if r.cells[key] == nil {
		r.cells[key] = &Cell{CellID: id}
	}
	return r.cells[key]
}

// Add applies a record to the run in memory.
func (r *Run) Add(rec Record) {
	c := r.entry(rec.CellID)
	if rec.Case == plan.Checked {
		r.entry(rec.Cell(plan.Subject)).checked = c
	}
	switch {
	case rec.Sample != nil:
		c.Samples = append(c.Samples, *rec.Sample)
	case rec.Failure != nil:
		c.Failure = rec.Failure
	case rec.Retry != nil:
		if c.Failure = nil; rec.Void {
			c.Samples = nil
		}
		c.Retries = append(c.Retries, *rec.Retry)
	}
}

// Whole refuses an unmerged shard.
func (r *Run) Whole() error {
	if s := r.Shard; s != nil {
		return fmt.Errorf("%s is shard %d of %d, not a whole run: join the shards with \"slowsince merge\" first",
			r.Dir, s.Index, s.Count)
	}
	return nil
}

// A Reading is a number that a command reported of itself, such as a benchmark's ns/op.
type Reading struct {
	Value  float64 `json:"value"` // zero or more
	Unit   string  `json:"unit,omitempty"`
	Higher bool    `json:"higher_is_better,omitempty"`
	// Exact marks a count, such as allocs/op, which depends on no clock and needs no noise floor.
	Exact     bool    `json:"exact,omitempty"`
	Threshold float64 `json:"threshold,omitempty"` // 0 for the workload's
	// Suite is the known format that it was read from, such as "go", or "" if a pattern found it.
	Suite string `json:"suite,omitempty"`
}

// EngineStage is the stage of a failure that says why the real processor cannot be asked.
const EngineStage = "engine"

// OnProcessor returns a subject's samples on the real processor, as a cell.
func (c Cell) OnProcessor() Cell {
	checked := Cell{CellID: c.Cell(plan.Checked)}
	if c.checked != nil {
		checked = *c.checked
	}
	checked.Manifest = c.Manifest
	return checked
}

// Records returns the events that make a cell up, those of its cross-check included.
func (c Cell) Records() (all []Record) {
	for _, retry := range c.Retries { // first, since a retry clears a failure
		all = append(all, Record{CellID: c.CellID, Retry: &retry})
	}
	for _, sample := range c.Samples {
		all = append(all, Record{CellID: c.CellID, Sample: &sample})
	}
	if c.Failure != nil {
		all = append(all, Record{CellID: c.CellID, Failure: c.Failure})
	}
	if c.checked != nil {
		all = append(all, c.checked.Records()...)
	}
	return all
}
