// Package session is the life of a run: opening or resuming its folder,
// measuring, explaining, and saving the report.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/report/progress"
	"github.com/slowsince/slowsince/harness/internal/session/host"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

const defaultWatchdog = time.Minute

// A WorkError is a failure of the work. Any other error from this package is a wrong call.
type WorkError struct{ error }

func (e WorkError) Unwrap() error { return e.error }

// Failed marks err, unless it is nil, as a failure of the work.
func Failed(err error) error {
	if err == nil {
		return nil
	}
	return WorkError{err}
}

// Options are what the command line says of a session.
type Options struct {
	Tool    string // slowsince's version
	Out     string // the run's folder; "" for a new one in results/
	Jobs    int    // 0 for as many as the host can hold
	Reuse   string // an earlier run to take unchanged cells from
	Resume  bool
	Refresh bool // build the images again
	Cold    bool // neither use nor keep snapshots
	// Stderr takes the progress lines. Width is its columns, or 0 if it is no terminal.
	Stderr io.Writer
	Width  int
}

// A Session works on one plan.
type Session struct {
	Options
	plan     *plan.Plan
	provider *provision.Provider
	builder  *source.Builder
	witness  string // in a shard, that of its builds
	board    *progress.Board
	out      *store.Writer // nil until a run is begun
}

// OpenCache opens the user's cache.
func OpenCache() (*cache.Cache, error) {
	dir, err := cache.DefaultDir()
	if err != nil {
		return nil, err
	}
	c, err := cache.Open(dir)
	return c, Failed(err)
}

// Open returns a session, which must be closed before results are printed.
func Open(p *plan.Plan, o Options) (s *Session, err error) {
	for _, r := range p.Releases {
		if err := qemu.CheckEmulator(r.CPU); err != nil && p.Clock.Repeatable() { // before any image is built
			return nil, Failed(err)
		}
	}
	guests := provision.Options{Clock: p.Clock, Wanted: p.Engine, CrossCheck: p.CrossCheck,
		Refresh: o.Refresh, Cold: o.Cold, Watchdog: defaultWatchdog}
	if text := os.Getenv("SLOWSINCE_WATCHDOG"); text != "" {
		if guests.Watchdog, err = time.ParseDuration(text); err != nil || guests.Watchdog < time.Second {
			return nil, fmt.Errorf("SLOWSINCE_WATCHDOG is a time of at least 1s, such as 90s, not %q", text)
		}
	}
	if guests.Cache, err = OpenCache(); err != nil {
		return nil, err
	}
	guests.Cache.Sweep()
	noContainer, err := whyNoContainer(p)
	if err != nil {
		return nil, err
	}
	board := progress.New(o.Stderr, o.Width)
	guests.Progress, guests.Warn = board.Set, board.Say
	return &Session{Options: o, plan: p, provider: provision.New(guests).WithoutContainers(noContainer), board: board,
		builder: &source.Builder{Cache: guests.Cache, Refresh: o.Refresh, Listed: p.Releases,
			Progress: board.Set, Warn: board.Say}}, nil
}

// Close takes the progress lines away and gives the run's folder up. It may be called twice.
func (s *Session) Close() (err error) {
	s.builder.Close()
	s.board.Close()
	s.provider.Close()
	s.provider.Cache.Trim()
	if s.out != nil {
		err, s.out = s.out.Close(), nil
	}
	return Failed(err)
}

// Run measures the whole plan, or a shard of it.
func (s *Session) Run(ctx context.Context, shard *plan.Shard) (*record.Run, error) {
	if n := s.plan.Length(); n > len(s.plan.Releases) {
		return nil, fmt.Errorf("the matrix has %d releases, and a run measures at most %d; use \"slowsince bisect\", "+
			"or a shorter range", n, plan.MaxReleases)
	}
	earlier, err := s.openReused()
	if err != nil {
		return nil, err
	}
	units := slices.DeleteFunc(s.plan.Units(), func(u plan.Unit) bool {
		return shard != nil && !shard.Holds(s.plan, u.Release)
	})
	return s.measure(ctx, record.Manifest{Plan: *s.plan, Shard: shard},
		func(ctx context.Context, sampler *measure.Sampler) error {
			return s.sample(ctx, sampler, units, earlier)
		})
}

// measure runs work in the folder that m describes, and saves the report however
// that ends. The run is nil only if the folder could not be opened.
func (s *Session) measure(ctx context.Context, m record.Manifest,
	work func(context.Context, *measure.Sampler) error) (run *record.Run, err error) {
	here, err := host.Describe()
	if err != nil {
		return nil, Failed(err)
	}
	this := record.Invocation{ID: rand.Text()[:12], Started: time.Now().UTC().Truncate(time.Second), Host: here}
	m.Rule = record.Rule
	m.Tool, m.Started, m.Invocations, m.Images = s.Tool, this.Started, []record.Invocation{this}, []record.ImageUse{}
	if s.out, err = s.openFolder(ctx, m); err != nil {
		return nil, err
	}

	jobs, alive := s.capacity()
	sampler := measure.New(measure.Options{Plan: s.plan, Guests: s.guests(), Processor: processorGuests{s.guests()},
		Log: s.out, Invocation: this.ID,
		Jobs: jobs, Alive: alive, Progress: s.board.Set, Count: s.board.Count, Warn: s.board.Say})
	if err = s.settleBuilds(ctx, m); err == nil {
		err = work(ctx, sampler)
	}
	sampler.Close()
	if err == nil {
		err = s.out.Update(func(m *record.Manifest) { m.Complete = true })
	}
	s.out.View(func(r *record.Run) { run = r })
	return run, Failed(errors.Join(err, report.Save(run)))
}

func (s *Session) capacity() (jobs, alive int) {
	var largest int64
	for _, r := range s.plan.Releases {
		largest = max(largest, r.Memory)
	}
	if jobs, alive = host.Capacity(largest); s.Jobs > 0 {
		jobs = s.Jobs
	}
	return jobs, alive
}

// Shell returns a guest with a unit's workload set up, for the user to look around in.
func (s *Session) Shell(ctx context.Context, u plan.Unit) (*provision.Guest, error) {
	recipe, err := s.recipe(ctx, u)
	if err != nil {
		return nil, Failed(err)
	}
	g, err := s.provider.OpenForShell(ctx, recipe)
	s.board.Close()
	return g, Failed(err)
}
