// Package record is a run as plain data: its manifest, and what happened to each
// cell. Verdicts and reports are computed from it. Every later release must
// open what this one writes, so fields may be added but not changed.
package record

import (
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// Format is the version of the run folder that this release writes.
const Format = 1

// Rule is the version of the rule that this release takes samples for.
const Rule = 3

// A Manifest says what a run set out to measure, where, and on what.
type Manifest struct {
	Format int `json:"format"`
	// Rule is the version of the rule that the samples were taken for. It is 0 in the oldest runs.
	Rule        int          `json:"rule,omitempty"`
	Tool        string       `json:"tool"` // slowsince's version
	Started     time.Time    `json:"started"`
	Complete    bool         `json:"complete"` // false until the run has ended by itself
	Plan        plan.Plan    `json:"plan"`
	Shard       *plan.Shard  `json:"shard,omitempty"` // set in an unmerged shard
	Bisection   *Bisection   `json:"bisection,omitempty"`
	Invocations []Invocation `json:"sittings"`
	Images      []ImageUse   `json:"images"`

	Builds map[string]Build `json:"builds,omitempty"` // by release

	// MaxConfirmations, unless it is 0, bounds the independent samples that a step needs.
	// It is set as a run of an earlier release is read.
	MaxConfirmations int `json:"-"`
	// PooledCalls is set likewise if the run took its samples to be judged call by call, and so has
	// too few in each set-up for a figure.
	PooledCalls bool `json:"-"`
}

// An Invocation is one process's share of a run. Resuming or merging adds more.
type Invocation struct {
	ID      string    `json:"id"` // unique everywhere
	Started time.Time `json:"started"`
	Host    Host      `json:"host"`
	// Inputs has a digest for each unit that a later run may reuse.
	Inputs []string `json:"inputs,omitempty"`
}

// A Build is what was measured of a generated release.
type Build struct {
	Digest string `json:"digest"` // of the files that it made
	// Witness is set in a shard. Shards whose witnesses differ did not build in the same surroundings.
	Witness string `json:"witness,omitempty"`
}

// A Host is the machine that ran the guests.
type Host struct {
	Name  string `json:"name"`
	OS    string `json:"os"` // such as linux/amd64
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	QEMU  string `json:"qemu"`
}

// An ImageUse says what a release ran on for one workload. Workloads with other
// packages have other images.
type ImageUse struct {
	Release  string `json:"release"`
	Workload string `json:"workload"`
	image.Provenance
}

// Host returns the host of an invocation.
func (m *Manifest) Host(invocation string) Host {
	return seq.Find(m.Invocations, func(i Invocation) bool { return i.ID == invocation }).Host
}

// Image returns what a release ran on for a workload, if the run got that far.
func (m *Manifest) Image(release, workload string) (image.Provenance, bool) {
	for _, use := range m.Images {
		if use.Release == release && use.Workload == workload {
			return use.Provenance, true
		}
	}
	return image.Provenance{}, false
}

// QEMUs returns the versions of QEMU that the run used.
func (m *Manifest) QEMUs() []string {
	return seq.Distinct(seq.Map(m.Invocations, func(i Invocation) string { return i.Host.QEMU }))
}
