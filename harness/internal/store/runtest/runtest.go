// Package runtest makes up runs, for the tests of what reads run folders.
package runtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
)

// Times that stand for something else.
const (
	Absent  = 0.0
	Fails   = -1.0
	TimeOut = -2.0 // at Limit
)

// Limit is the workloads' time limit, in seconds.
const Limit = 60

// Samples is how many samples a cell gets: enough for either clock.
const Samples = 16

// A Builder is a run in the making. Change its manifest freely.
type Builder struct {
	record.Manifest
	Records []record.Record
}

var sittings atomic.Int64

// New starts a complete run of one workload, "w", on the instruction clock.
func New(releases ...string) *Builder {
	b := &Builder{Manifest: record.Manifest{Format: record.Format, Tool: "v1.0.0", Complete: true,
		Started: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC),
		Plan: plan.Plan{Clock: plan.Instructions, Samples: plan.Samples{Min: 3, Max: 30},
			Workloads: []plan.Workload{Workload("w")}},
		Invocations: []record.Invocation{{ID: fmt.Sprint("s", sittings.Add(1)),
			Host: record.Host{Name: "host", OS: "linux/amd64", CPU: "a CPU", Cores: 2, QEMU: "7.2.0"}}}}}
	for _, name := range releases {
		b.Plan.Releases = append(b.Plan.Releases, plan.Release{Name: name, Memory: 512 << 20, CPUs: 1,
			Image: image.Spec{Kind: image.Debian, Version: "bookworm", Arch: "amd64"}})
	}
	return b
}

// Line returns a run of releases a, b, c and so on that take these times.
func Line(seconds ...float64) *Builder {
	return New(strings.Split("abcdefghijklmnopqrstuvwxyz"[:len(seconds)], "")...).Subject(seconds...)
}

// Workload returns a workload with the defaults.
func Workload(name string) plan.Workload {
	return plan.Workload{Name: name, Run: "work", OKExit: []int{0}, Timeout: Limit * time.Second, Threshold: 0.05}
}

// Subject adds the first series' times, one for each release.
func (b *Builder) Subject(seconds ...float64) *Builder {
	return b.Row(b.Plan.Series()[0], plan.Subject, seconds...)
}

// Control gives the first workload a control, with these times.
func (b *Builder) Control(seconds ...float64) *Builder {
	b.Plan.Workloads[0].Control = "rest"
	return b.Row(b.Plan.Series()[0], plan.Control, seconds...)
}

// Row adds times for a series, one for each release.
func (b *Builder) Row(s plan.Series, c plan.Case, seconds ...float64) *Builder {
	for i, t := range seconds {
		id := s.On(b.Plan.Releases[i].Name).Cell(c)
		switch t {
		case Absent:
		case Fails:
			b.Records = append(b.Records, record.Record{CellID: id, Failure: &record.Failure{Fault: record.CommandFault,
				Stage: "run", Message: "the command failed", Exit: new(7), Stderr: "no such file\n",
				Console: "login:\n"}})
		case TimeOut:
			b.Records = append(b.Records, record.Record{CellID: id,
				Sample: &record.Sample{Real: Limit, User: Limit, TimedOut: true, Engine: "icount",
					Invocation: b.Invocations[0].ID}})
		default:
			for n := range Samples {
				seconds := t * (1 + 1e-4*float64(n%3-1))
				b.Records = append(b.Records, record.Record{CellID: id,
					Sample: &record.Sample{Real: seconds, User: 0.75 * seconds, Sys: 0.25 * seconds,
						Output: 100, Engine: "icount", Invocation: b.Invocations[0].ID, Round: n + 1}})
			}
		}
	}
	return b
}

// With changes the run.
func (b *Builder) With(change func(*Builder)) *Builder {
	change(b)
	return b
}

// Each changes every sample of a release, or with "" of all.
func (b *Builder) Each(release string, change func(*record.Sample)) *Builder {
	for _, rec := range b.Records {
		if rec.Sample != nil && (release == "" || rec.Release == release) {
			change(rec.Sample)
		}
	}
	return b
}

// Memory gives each release's samples a peak memory, in MiB.
func (b *Builder) Memory(mib ...int64) *Builder {
	for i, size := range mib {
		b.Each(b.Plan.Releases[i].Name, func(s *record.Sample) { s.MaxRSS = size << 10 })
	}
	return b
}

// MemoryThreshold makes the first workload's memory trip the gate.
func (b *Builder) MemoryThreshold(share float64) *Builder {
	b.Plan.Workloads[0].MemoryThreshold = share
	return b
}

// Wall moves the run to the wall clock of a host.
func (b *Builder) Wall(host string) *Builder {
	b.Plan.Clock, b.Invocations[0].Host.Name = plan.Wall, host
	return b.Each("", func(s *record.Sample) { s.Engine = "tcg" })
}

// OnProcessor adds a cross-check of the first series in containers, with a time for each release.
func (b *Builder) OnProcessor(seconds ...float64) *Builder {
	b.Plan.CrossCheck = true
	first := len(b.Records)
	for _, rec := range b.Row(b.Plan.Series()[0], plan.Checked, seconds...).Records[first:] {
		if rec.Sample != nil {
			rec.Sample.Engine = record.HostEngine
		}
	}
	return b
}

// Checked changes every sample of a release on the processor.
func (b *Builder) Checked(release string, change func(*record.Sample)) *Builder {
	return b.Each(release, func(s *record.Sample) {
		if s.Engine == record.HostEngine {
			change(s)
		}
	})
}

// Known adds a known step of the first workload.
func (b *Builder) Known(from, to string, maxRatio float64) *Builder {
	b.Plan.Known = append(b.Plan.Known, plan.Known{Workload: b.Plan.Workloads[0].Name, From: from, To: to,
		MaxRatio: maxRatio})
	return b
}

// Part cuts the run down to a shard.
func (b *Builder) Part(index, count int) *Builder {
	b.Shard = &plan.Shard{Index: index, Count: count}
	b.Records = slices.DeleteFunc(b.Records, func(r record.Record) bool { return !b.Shard.Holds(&b.Plan, r.Release) })
	return b
}

// Write writes the run to a new folder and returns its path.
func (b *Builder) Write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	var records []byte
	for _, rec := range b.Records {
		records = fmt.Appendf(records, "%s\n", testkit.Must(json.Marshal(rec)))
	}
	for name, data := range map[string][]byte{store.ManifestFile: testkit.Must(json.Marshal(b.Manifest)),
		store.RecordsFile: records} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Run writes the run and opens it again.
func (b *Builder) Run(t testing.TB) *record.Run {
	t.Helper()
	return Open(t, b.Write(t))
}

// Open opens a run that must be sound.
func Open(t testing.TB, dir string) *record.Run {
	t.Helper()
	run, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// Says checks that text has each phrase, but none of those that start with "!".
func Says(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, banned := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == banned {
			t.Errorf("want %q in:\n%.6000s", phrase, text)
		}
	}
}
