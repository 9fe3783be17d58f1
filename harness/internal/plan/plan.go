// Package plan is the resolved form of a matrix file: defaults filled in,
// built-in workloads expanded, host files digested. A Plan is stored in every
// run's manifest, so its JSON is part of the run folder's format.
package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Plan is one line of releases, oldest first, and what to measure on them.
type Plan struct {
	Clock     Clock      `json:"clock"`
	Samples   Samples    `json:"samples"`
	Releases  []Release  `json:"releases"`
	Workloads []Workload `json:"workloads"`
	Variants  []Variant  `json:"variants,omitempty"`
	Known     []Known    `json:"known,omitempty"`
	// CrossCheck says that counted pairs are also timed on the real processor.
	CrossCheck bool `json:"cross_check,omitempty"`
	// Engine is the one that the user wants for the wall clock and the cross-check; "" for the best that works.
	Engine Engine `json:"engine,omitempty"`
	// FixedCPUs is set if the matrix file says "cpus" anywhere. Otherwise the real processor uses all its cores.
	FixedCPUs bool `json:"fixed_cpus,omitempty"`
	// Commands marks a plan whose releases are commands on one image.
	Commands bool `json:"commands,omitempty"`
}

// Samples is the budget for one cell.
type Samples struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// A Release is an image, the machine that runs it, and the user's changes to it.
type Release struct {
	Name   string     `json:"name"`
	Image  image.Spec `json:"image"`  // without packages, which come with each workload
	Memory int64      `json:"memory"` // bytes
	// DefaultMemory is set while the matrix file leaves the memory open. A resumed run then keeps what it had.
	DefaultMemory bool `json:"-"`
	CPUs          int  `json:"cpus"`
	// CPU is the model, such as x86-64-v3. It is "" where the image has only one,
	// and in runs from before the key existed, which had x86-64-v1.
	CPU      string   `json:"cpu,omitempty"`
	Packages []string `json:"packages,omitempty"`
	// Origin is set if a source generates the release. Its key dates from when all such releases were commits.
	Origin Origin `json:"commit,omitzero"`
	Layer
}

// A Layer is applied to a booted guest: files, then setup, then the reboot.
type Layer struct {
	Files  []File `json:"files,omitempty"`
	Setup  string `json:"setup,omitempty"`
	Reboot bool   `json:"reboot,omitempty"`
}

// Empty reports whether the layer changes nothing.
func (c Layer) Empty() bool { return len(c.Files) == 0 && c.Setup == "" && !c.Reboot }

// A File is a regular file or a folder to push into the guest.
type File struct {
	Guest  string `json:"guest"`
	Host   string `json:"host"`   // absolute
	Mode   uint32 `json:"mode"`   // as for chmod
	SHA256 string `json:"sha256"` // of a folder: its names, modes, links and contents
	Folder bool   `json:"folder,omitempty"`
	// Times digests a folder's modification times. They shape a guest, but two
	// checkouts of one folder are the same input to a run.
	Times string `json:"times,omitempty"`
}

// A Variant is a change that each release is also measured with.
type Variant struct {
	Name string   `json:"name"`
	Only []string `json:"only,omitempty"` // releases; empty for all
	Layer
}

// A Workload is a command to time and the scripts around it.
type Workload struct {
	Name      string        `json:"name"`
	Only      []string      `json:"only,omitempty"` // releases; empty for all
	Packages  []string      `json:"packages,omitempty"`
	Files     []File        `json:"files,omitempty"`
	Params    []Param       `json:"params,omitempty"`
	Size      string        `json:"size,omitempty"` // the parameter that explain may vary
	Setup     string        `json:"setup,omitempty"`
	Prepare   string        `json:"prepare,omitempty"`
	Run       string        `json:"run"`
	Control   string        `json:"control,omitempty"`
	Verify    string        `json:"verify,omitempty"`
	Warmup    int           `json:"warmup,omitempty"` // the least number of untimed calls; there is always one
	OKExit    []int         `json:"ok_exit"`
	Timeout   time.Duration `json:"timeout_ns"`
	Threshold float64       `json:"threshold"` // 0.05 for 5%
	// MemoryThreshold is 0 unless a step in memory is to trip the gate.
	MemoryThreshold float64   `json:"memory_threshold,omitempty"`
	Metrics         []Pattern `json:"metrics,omitempty"`
	// OutputMayDiffer lets releases that print different things be the same, or faster.
	OutputMayDiffer bool `json:"output_may_differ,omitempty"`
}

// A Known entry is a slowdown that the gate lets pass.
type Known struct {
	Workload string  `json:"workload"`
	Variant  *string `json:"variant,omitempty"` // nil for any; "" for the unchanged release
	Params   Params  `json:"params,omitempty"`  // those not named match any value
	Metric   Metric  `json:"metric,omitempty"`  // "" for time
	From     string  `json:"from"`
	To       string  `json:"to"`
	MaxRatio float64 `json:"max_ratio,omitempty"` // 0 for no limit
	Pin      Pin     `json:"pin,omitzero"`
}

// Series returns the rows that the entry names.
func (k Known) Series() Series {
	series := Series{Workload: k.Workload, Params: k.Params}
	if k.Variant != nil {
		series.Variant = *k.Variant
	}
	return series
}

// ReleaseIndex returns the position of a release, or -1.
func (p *Plan) ReleaseIndex(name string) int {
	return slices.IndexFunc(p.Releases, func(r Release) bool { return r.Name == name })
}

// Release returns the release of that name, or an empty one.
func (p *Plan) Release(name string) Release {
	return seq.Find(p.Releases, func(r Release) bool { return r.Name == name })
}

// ReleaseNames returns the releases' names, oldest first.
func (p *Plan) ReleaseNames() []string {
	return seq.Map(p.Releases, func(r Release) string { return r.Name })
}

// WorkloadNames returns the workloads' names.
func (p *Plan) WorkloadNames() []string {
	return seq.Map(p.Workloads, func(w Workload) string { return w.Name })
}

// Workload returns the workload of that name, or nil.
func (p *Plan) Workload(name string) *Workload {
	if i := slices.IndexFunc(p.Workloads, func(w Workload) bool { return w.Name == name }); i >= 0 {
		return &p.Workloads[i]
	}
	return nil
}

// Variant returns the variant of that name. That of "" changes nothing.
func (p *Plan) Variant(name string) Variant {
	return seq.Find(p.Variants, func(v Variant) bool { return v.Name == name })
}

// Portable returns c without its host paths. The digests stand for them, so
// that the same change is equal wherever it lies.
func (c Layer) Portable() Layer {
	c.Files = slices.Clone(c.Files)
	for i := range c.Files {
		c.Files[i].Host = ""
	}
	return c
}

// Portable returns v's change as it would be in any checkout.
func (v Variant) Portable() Layer {
	v.Files = portableFiles(v.Files)
	return v.Layer
}

// Portable returns w without its host paths.
func (w Workload) Portable() Workload {
	w.Files = portableFiles(w.Files)
	return w
}

// Portable returns r without its host paths. Local media are left to the
// image's provenance, which knows them by content.
func (r Release) Portable() Release {
	r.Files = portableFiles(r.Files)
	r.Origin = r.Origin.portable()
	r.Image = r.Image.Portable()
	return r
}

func portableFiles(files []File) []File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Host, files[i].Times = "", ""
	}
	return files
}

// Digest returns the SHA-256 of a part of a plan.
func Digest[T any](part T) string {
	data, err := json.Marshal(part)
	if err != nil {
		panic(err) // plans hold nothing that JSON refuses, and without this all such parts would be equal
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// A Pattern finds a number in what a workload's command prints, and makes a metric of it.
type Pattern struct {
	Name      Metric  `json:"name"`
	Pattern   string  `json:"pattern"` // a regular expression, whose group is the number
	Unit      string  `json:"unit,omitempty"`
	Higher    bool    `json:"higher_is_better,omitempty"`
	Threshold float64 `json:"threshold,omitempty"` // 0 for the workload's
}

// A Pin ties a known entry to one change, where a release that it names, such as HEAD, is another commit tomorrow.
type Pin struct {
	From string `json:"from,omitempty"` // the ID that this end must have; "" for any
	To   string `json:"to,omitempty"`
	// Loose is set if nothing says which change the entry is for, and Merged if that change lies before From.
	Loose  bool `json:"loose,omitempty"`
	Merged bool `json:"merged,omitempty"`
}

// Holds reports whether the entry is for the commits that its releases are in p.
func (k Known) Holds(p *Plan) bool {
	is := func(release, id string) bool { return id == "" || p.Release(release).Origin.ID() == id }
	return !k.Pin.Loose && !k.Pin.Merged && is(k.From, k.Pin.From) && is(k.To, k.Pin.To)
}
