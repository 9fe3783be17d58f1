package plan

import (
	"slices"
	"strings"

	"github.com/slowsince/slowsince/internal/seq"
)

// A Case is which of a workload's two commands is timed.
type Case string

// The cases.
const (
	Subject Case = "run"
	Control Case = "control"
	// Checked is the subject again, timed on the real processor. It is no cell of the matrix.
	Checked Case = "processor"
)

// Cases returns the cases that the workload has.
func (w *Workload) Cases() []Case {
	if w.Control == "" {
		return []Case{Subject}
	}
	return []Case{Subject, Control}
}

// A Metric names the figure of a sample that a verdict is about.
type Metric string

// The metrics that every command has. It may report more of its own.
const (
	Time   Metric = "time"
	Memory Metric = "memory"
)

// A Series is one thing that is followed across the releases: a row of the matrix.
type Series struct {
	Workload string `json:"workload"`
	Variant  string `json:"variant"` // "" for the unchanged release
	Params   Params `json:"params"`
}

// Key identifies the series.
func (s Series) Key() string { return s.Workload + "\x00" + s.Variant + "\x00" + s.Params.String() }

// Label names the series for people: "lookup n=1000 +nss-files".
func (s Series) Label() string {
	label := strings.TrimSpace(s.Workload + " " + s.Params.String())
	if s.Variant != "" {
		label += " +" + s.Variant
	}
	return label
}

// On returns the series on one release.
func (s Series) On(release string) Unit { return Unit{Release: release, Series: s} }

// A Unit is a series on one release: what one prepared guest measures.
type Unit struct {
	Release string `json:"release"`
	Series
}

// Key identifies the unit.
func (u Unit) Key() string { return u.Release + "\x00" + u.Series.Key() }

// Label names the unit for people.
func (u Unit) Label() string { return u.Release + ": " + u.Series.Label() }

// Place names the release with its variant: "6.2", or "6.2+nss-files".
func (u Unit) Place() string {
	if u.Variant == "" {
		return u.Release
	}
	return u.Release + "+" + u.Variant
}

// Stock returns the unit without its variant.
func (u Unit) Stock() Unit {
	u.Variant = ""
	return u
}

// Cell returns one case of the unit.
func (u Unit) Cell(c Case) CellID { return CellID{Unit: u, Case: c} }

// A CellID names a cell of the matrix.
type CellID struct {
	Unit
	Case Case `json:"case"`
}

// Key identifies the cell.
func (c CellID) Key() string { return c.Unit.Key() + "\x00" + string(c.Case) }

// Series returns the rows of the matrix, by workload, then point, then variant.
func (p *Plan) Series() []Series {
	var all []Series
	for _, w := range p.Workloads {
		for _, point := range w.Points() {
			all = append(all, Series{Workload: w.Name, Params: point})
			for _, v := range p.Variants {
				all = append(all, Series{Workload: w.Name, Variant: v.Name, Params: point})
			}
		}
	}
	return slices.DeleteFunc(all, func(s Series) bool { return len(p.Line(s)) == 0 })
}

// Line returns the names of the releases that a series runs on, oldest first.
func (p *Plan) Line(s Series) []string {
	workload, variant := p.Workload(s.Workload).Only, p.Variant(s.Variant).Only
	return slices.DeleteFunc(p.ReleaseNames(), func(name string) bool {
		return len(workload) > 0 && !slices.Contains(workload, name) || len(variant) > 0 &&
			!slices.Contains(variant, name)
	})
}

// Units returns every series on every release that it runs on.
func (p *Plan) Units() []Unit {
	var units []Unit
	for _, s := range p.Series() {
		units = append(units, seq.Map(p.Line(s), s.On)...)
	}
	return units
}

// Cells returns every case of every unit.
func (p *Plan) Cells() (cells []CellID) {
	for _, u := range p.Units() {
		cells = append(cells, seq.Map(p.Workload(u.Workload).Cases(), u.Cell)...)
	}
	return cells
}

// A Shard is one of several parts of a plan. Index counts from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Holds reports whether the shard measures a release. Shards are runs of
// neighbours, so that most pairs are measured on one host.
func (s Shard) Holds(p *Plan, release string) bool {
	return p.ReleaseIndex(release)*s.Count/len(p.Releases) == s.Index-1
}
