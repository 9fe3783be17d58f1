// Package matrix reads a matrix file into a plan. It walks the YAML tree itself
// rather than decoding into structs, so that every value keeps its spelling and
// every complaint has a line, a key and, where there is one, a suggestion.
package matrix

import (
	"context"
	_ "embed" // for Starter
	"fmt"
	"math"
	"path/filepath"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// What holds where the file says nothing.
const (
	defaultThreshold  = 0.05
	defaultMinSamples = 3
	defaultMaxSamples = 30

	defaultTimeout = 60 * time.Second
)

// Limits, each well above real use.
const (
	maxFileBytes     = 1 << 20
	maxExpandedBytes = 16 << 20 // with every alias written out
	maxCells         = 100_000
	maxSamples       = 1000
	maxNameLength    = 100
	maxCPUs          = 64
	maxTimeout       = 24 * time.Hour
)

// An Error is a mistake in a matrix file.
type Error struct {
	File    string
	Line    int    // 0 for the file as a whole
	Key     string // such as workloads[0].timeout; "" if there is none
	Problem string
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		where += ": " + e.Key
	}
	return where + ": " + e.Problem
}

// Stdin stands for the standard input where a matrix file is named.
const Stdin = "-"

// Starter is a commented matrix file that runs as it is.
//
//go:embed starter.yaml
var Starter string

// Load reads the matrix file at path, and digests the host files that it names,
// and lists the commits of its repositories.
// Paths in a file from Stdin are relative to the working directory.
func Load(ctx context.Context, path string) (*plan.Plan, error) { return load(ctx, path, false) }

// Preview is Load for a file that is not trusted yet. It runs no script, so one
// release stands for all the versions that a command would print.
func Preview(ctx context.Context, path string) (*plan.Plan, error) { return load(ctx, path, true) }

func load(ctx context.Context, path string, preview bool) (*plan.Plan, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if path == Stdin {
		path = "stdin"
	}
	return (&reader{ctx: ctx, file: path, host: localHost{ctx, map[string]plan.File{}}, preview: preview}).read(data)
}

// A reader turns one file into a plan. It keeps the first mistake and carries
// on with zero values, so that its callers need not check each step.
type reader struct {
	ctx   context.Context
	file  string
	dir   string // absolute; host paths are relative to it
	lines []string
	host  host
	plan  plan.Plan
	cells float64 // so far, were there no "only"
	err   *Error

	preview  bool // run no script
	unlisted bool // for that reason, the names of some releases are not known
}

func parse(ctx context.Context, path string, data []byte, h host) (*plan.Plan, error) {
	return (&reader{ctx: ctx, file: path, host: h}).read(data)
}

func (r *reader) read(data []byte) (_ *plan.Plan, err error) {
	if r.dir, err = filepath.Abs(filepath.Dir(r.file)); err != nil {
		return nil, err
	}
	if root := r.document(data); r.err == nil {
		r.top(root)
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.plan, nil
}

var (
	topKeys = []string{"version", "clock", "cross_check", "engine", "threshold", "memory_threshold", "samples",
		"machine", "releases", "workloads", "variants", "known"}
	samplesKeys = []string{"min", "max"}
)

func (r *reader) top(root value) {
	if !root.is(yaml.MappingNode) {
		root.failf(`expected the keys "releases" and "workloads", found %s`, root.describe())
	}
	// The version goes first: a newer file's keys are no typing mistakes.
	for _, e := range root.entries() {
		if e.name == "version" && e.value.text() != "1" {
			e.value.failf("this slowsince reads version 1, not %s", quote(e.value.text()))
		}
	}
	f := root.fields(topKeys)
	p := &r.plan
	p.Clock = plan.Clock(f.get("clock").oneOf(string(plan.Instructions), string(plan.Wall)))
	p.CrossCheck = !f.get("cross_check").present() || f.get("cross_check").boolean()
	if engine := f.get("engine"); engine.present() {
		p.Engine = plan.Engine(engine.oneOf(plan.EngineNames...))
	}
	p.Samples = samples(f.get("samples"))
	base := plan.Workload{OKExit: []int{0}, Timeout: defaultTimeout,
		Threshold:       f.get("threshold").percentage(defaultThreshold),
		MemoryThreshold: f.get("memory_threshold").percentage(0)}
	machine := readMachine(f.get("machine"), machine{})

	names := nameSet{}
	releases := f.require("releases", "releases: [debian/bullseye, debian/bookworm]")
	for _, v := range releases.nonEmptyList() {
		if p.Releases = append(p.Releases, r.releases(v, machine, names)...); len(p.Releases) > plan.MaxReleases {
			releases.failf("more than the limit of %d releases", plan.MaxReleases)
			break
		}
	}
	for i, release := range p.Releases {
		p.FixedCPUs, p.Releases[i].CPUs = p.FixedCPUs || release.CPUs > 0, max(release.CPUs, 1)
	}
	names = nameSet{}
	for _, v := range f.get("variants").list() {
		p.Variants = append(p.Variants, r.variant(v, names))
	}
	names = nameSet{}
	for _, v := range f.require("workloads", "workloads: [{use: multi-uid-ls}]").nonEmptyList() {
		p.Workloads = append(p.Workloads, r.workload(v, base, names))
	}
	for _, v := range f.get("known").list() {
		p.Known = append(p.Known, r.known(v))
	}
}

func samples(v value) plan.Samples {
	f := v.fields(samplesKeys)
	most := f.get("max").count(1, maxSamples, math.MaxInt)
	least := f.get("min").count(1, maxSamples, min(defaultMinSamples, most))
	if !f.get("max").present() {
		most = max(defaultMaxSamples, least)
	}
	if least > most {
		f.get("min").failf("%d is more than max, which is %d", least, most)
	}
	return plan.Samples{Min: least, Max: most}
}

// A nameSet holds the names taken so far, each with the line that took it.
type nameSet map[string]int

func (s nameSet) claim(name, kind string, entry fields) {
	at := entry.get("name") // which is the entry itself if it has only a default name
	if line, taken := s[name]; taken {
		at.failf("duplicate %s name %s, first used on line %d; give one of them another \"name\"", kind, quote(name),
			line)
	}
	s[name] = at.line
}
