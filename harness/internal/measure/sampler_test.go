package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// A fakeHost is the run and the guests of releases a and b, of which b takes twice as long.
type fakeHost struct {
	sync.Mutex
	run                  record.Run
	faults               []error // for b's next samples
	events               []string
	alive, running, peak int
	steady               map[string]bool
}

type fakeGuest struct {
	*fakeHost
	release string
	setup   int
	paused  bool
}

func newHost(clock plan.Clock) *fakeHost {
	h := &fakeHost{steady: map[string]bool{}}
	h.run.Manifest = runtest.New("a", "b").Manifest
	h.run.Rule, h.run.Plan.Clock = record.Rule, clock
	h.run.Plan.Workloads[0].Setup = "script"
	return h
}

func (h *fakeHost) locked(f func()) error { h.Lock(); defer h.Unlock(); f(); return nil }

func (h *fakeHost) Append(r record.Record) error { return h.locked(func() { h.run.Add(r) }) }
func (h *fakeHost) Update(f func(*record.Manifest)) error {
	return h.locked(func() { f(&h.run.Manifest) })
}
func (h *fakeHost) View(f func(*record.Run))                   { _ = h.locked(func() { f(&h.run) }) }
func (h *fakeHost) Prepare(context.Context, []plan.Unit) error { return nil }

func (h *fakeHost) MarkSteady(_ context.Context, u plan.Unit) error {
	return h.locked(func() { h.steady[u.Release] = true })
}

func (h *fakeHost) Open(_ context.Context, u plan.Unit, setup int) (Guest, error) {
	return &fakeGuest{fakeHost: h, release: u.Release, setup: setup}, h.locked(func() {
		h.alive, h.running, h.events = h.alive+1, h.running+1, append(h.events, "open "+u.Release)
		h.peak = max(h.peak, h.alive)
	})
}

func (g *fakeGuest) Sample(context.Context, plan.Case) (s record.Sample, err error) {
	g.Lock()
	defer g.Unlock()
	if g.release == "b" && len(g.faults) > 0 {
		if err, g.faults = g.faults[0], g.faults[1:]; err != nil {
			return s, err
		}
	}
	g.events = append(g.events, fmt.Sprint("sample ", g.release, " of ", g.running))
	seconds := map[string]float64{"a": 1, "b": 2}[g.release]
	return record.Sample{Real: seconds, User: seconds, Setup: g.setup, Steady: g.steady[g.release], Agreed: g.steady[g.release]}, nil
}

func (g *fakeGuest) Pause(context.Context) error {
	return g.locked(func() { g.running--; g.paused = true })
}
func (g *fakeGuest) Resume(context.Context) error {
	return g.locked(func() { g.running++; g.paused = false })
}

func (g *fakeGuest) Close() {
	if !g.paused {
		_ = g.Pause(context.Background())
	}
	_ = g.locked(func() { g.alive-- })
}

func (h *fakeHost) measure(t *testing.T, jobs, alive int) (verdict.Result, error) {
	h.events = nil
	s := New(Options{Plan: &h.run.Plan, Guests: h, Log: h, Jobs: jobs, Alive: alive,
		Progress: func(string, string) {}, Count: func(int, int) {}, Warn: func(string) {}})
	err := s.Run(t.Context(), h.run.Plan.Units())
	if s.Close(); h.alive != 0 || h.peak > alive {
		t.Errorf("%d guests were left, and %d alive at once", h.alive, h.peak)
	}
	return verdict.Judge(&h.run), err
}

func (h *fakeHost) count(prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(h.events), func(e string) bool { return !strings.HasPrefix(e, prefix) }))
}

func TestOnlyAGuestsFaultGetsAFreshTry(t *testing.T) {
	guest, command := &record.Failure{Fault: record.GuestFault}, &record.Failure{Fault: record.CommandFault}
	for name, c := range map[string]struct {
		faults         []error
		first, resumed verdict.Status
	}{
		"a guest dies once":  {[]error{nil, guest}, verdict.OK, verdict.OK},
		"a guest dies twice": {[]error{guest, guest}, verdict.Failed, verdict.OK},
		"a command fails":    {[]error{command}, verdict.Failed, verdict.Failed},
	} {
		h := newHost(plan.Instructions)
		h.faults = c.faults
		for _, want := range []verdict.Status{c.first, c.resumed} {
			if r, err := h.measure(t, 2, 3); err != nil || r.Cells[1].Status != want {
				t.Errorf("%s: got %+v, %v, want %s", name, r.Cells[1], err, want)
			}
		}
	}
}

func TestAResumedRunTakesOnlyWhatIsMissing(t *testing.T) {
	h, full := newHost(plan.Instructions), errors.New("the disk is full")
	h.faults = []error{nil, full}
	if _, err := h.measure(t, 1, 1); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	before := h.count("sample")
	r, err := h.measure(t, 1, 1)
	if all := r.Cells[0].Samples + r.Cells[1].Samples; err != nil || r.Steps[0].Change != verdict.Slower || before+h.count("sample") != all || all != 14 {
		t.Errorf("%d samples, then %v: %+v, %v", before, h.events, r, err)
	}
	if _, err := h.measure(t, 1, 1); err != nil || len(h.events) > 0 {
		t.Errorf("a finished run did %v, %v", h.events, err)
	}
}

func TestSetupsThatAgreeAreNotMadeAgain(t *testing.T) {
	first, second := newHost(plan.Instructions), newHost(plan.Instructions)
	second.steady = first.steady
	for i, h := range []*fakeHost{first, second} {
		if r, err := h.measure(t, 2, 8); err != nil || r.Steps[0].Change != verdict.Slower || h.count("open b") != []int{5, 1}[i] ||
			h.count("sample b") != []int{7, 3}[i] {
			t.Errorf("run %d: %v, %+v, %v", i, h.events, r.Steps, err)
		}
	}
}

// With as many jobs as guests fit in memory, the wall clock must still keep paused guests.
func TestWallClockSamplesAreTakenAlone(t *testing.T) {
	h := newHost(plan.Wall)
	r, err := h.measure(t, 4, 4)
	if samples := h.count("sample"); err != nil || r.Steps[0].Change != verdict.Slower || h.count("open") >= samples*2/3 ||
		h.count("sample a of 1")+h.count("sample b of 1") != samples {
		t.Errorf("%v: %+v, %v", h.events, r.Steps, err)
	}
}
