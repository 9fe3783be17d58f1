// Package store reads and writes run folders: a manifest, an append-only file
// of records, and console logs. The folder is the record of a run; verdicts and
// reports are computed from it. Every later release must open what this one
// writes, so fields may be added but not changed.
package store

import (
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
)

// Format is the version of the run folder that this release writes.
const Format = 1

// The files of a run folder.
const (
	ManifestFile = "manifest.json"
	RecordsFile  = "samples.jsonl"
	ExplainFile  = "explain.json"
	ReportFile   = "report.html"
	ConsoleDir   = "consoles"
)

// A Manifest says what a run set out to measure, where, and on what.
type Manifest struct {
	Format    int         `json:"format"`
	Tool      string      `json:"tool"` // slowsince's version
	Started   time.Time   `json:"started"`
	Complete  bool        `json:"complete"` // false until the run has ended by itself
	Plan      plan.Plan   `json:"plan"`
	Shard     *plan.Shard `json:"shard,omitempty"` // set in an unmerged shard
	Bisection *Bisection  `json:"bisection,omitempty"`
	Sittings  []Sitting   `json:"sittings"`
	Images    []ImageUse  `json:"images"`
}

// A Sitting is one process's share of a run. Resuming or merging adds more.
type Sitting struct {
	ID      string    `json:"id"` // unique everywhere
	Started time.Time `json:"started"`
	Host    Host      `json:"host"`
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

// An Outcome is how a bisection ended.
type Outcome string

// The outcomes. That of an interrupted bisection is "".
const (
	Narrowed  Outcome = "narrowed"  // to two neighbours, confirmed
	Range     Outcome = "range"     // to a range only
	Undecided Outcome = "undecided" // the ends could not be told apart, nor shown to be the same
	SameEnds  Outcome = "same"
	EndFailed Outcome = "failed"
)

// A Bisection is what a run made by bisect searched, and what it found.
type Bisection struct {
	Series  plan.Series `json:"series"`
	First   string      `json:"first"` // the older end
	Last    string      `json:"last"`
	Outcome Outcome     `json:"outcome"`
	Bracket *Bracket    `json:"bracket"` // set for Narrowed and Range
	Visited []string    `json:"visited"` // in the order of the visits
	Notes   []string    `json:"notes,omitempty"`
}

// A Bracket is two releases with a change between them.
type Bracket struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Skipped []string `json:"skipped"`
}

// Host returns the host of a sitting.
func (m *Manifest) Host(sitting string) Host {
	for _, s := range m.Sittings {
		if s.ID == sitting {
			return s.Host
		}
	}
	return Host{}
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
