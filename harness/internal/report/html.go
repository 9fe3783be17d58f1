package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

//go:embed report.tmpl
var reportBody string

type reportPage struct {
	page.Frame
	Heat          page.Heat
	Plots, Sweeps []chart.Plot
	Why           template.HTML
	Failures      []phrase.Note
	Samples       []sampleTable
	SplitNote     string
	Setting       []fact
	Remarks       []phrase.Note
	Sheets        []factSheet
}

type sampleTable struct {
	Title string
	Cells []sampleRow
}

type sampleRow struct{ Release, Role, Median, User, Sys, Times string }

// Save writes the run's page into its folder.
func Save(run *record.Run) error {
	var out bytes.Buffer
	if err := HTML(&out, run); err != nil {
		return err
	}
	return store.WriteFile(run.Dir, store.ReportFile, out.Bytes())
}

// HTML writes the report as one self-contained page.
func HTML(w io.Writer, run *record.Run) error {
	s := newSheet(run)
	p := reportPage{
		Frame: page.Frame{Headline: s.headline(), Byline: s.started() + " · " + run.Plan.Clock.Name(), Notes: s.summary()},
		Heat:  s.heat(), Plots: s.plots(), Sweeps: s.sweeps(), Failures: s.failures(), Samples: s.samples(),
		Setting: s.setting(), Remarks: s.remarks(), Sheets: slices.Concat(s.imageSheets(), s.planSheets()),
	}
	if s.unsplit() {
		p.SplitNote = splitKey
	}
	p.Why = doc.Doc{doc.Section{Title: "Why", Body: explained(run)}}.HTML(2)
	return page.Write(w, reportBody, p)
}

func (s *sheet) heat() page.Heat {
	heat := page.Heat{Caption: s.clock() + " Under each is its ratio to the measured release before it. Shading is a proven change from the row's first."}
	if len(s.result.Effects) > 0 {
		heat.Caption += " " + effectKey
	}
	releases := s.releases()
	for _, name := range releases {
		heat.Columns = append(heat.Columns, page.Head{Name: name})
	}
	for _, r := range s.rows {
		group := page.HeatGroup{Title: r.Label()}
		for _, which := range r.workload.Cases() {
			group.Rows = append(group.Rows, s.heatRow(r, which, releases))
		}
		effects := page.HeatRow{Label: "effect", Cells: make([]page.HeatCell, len(releases))}
		for _, c := range r.columns {
			e := c.effectEntry()
			effects.Cells[slices.Index(releases, c.release)] = page.HeatCell{Mark: e.Text, Tone: e.Tone}
		}
		group.Rows = append(group.Rows, effects)
		heat.Groups = append(heat.Groups, group)
	}
	return heat
}

func (s *sheet) heatRow(r *row, which plan.Case, releases []string) page.HeatRow {
	heat := page.HeatRow{Label: phrase.Role(which), Cells: make([]page.HeatCell, len(releases))}
	rule := verdict.RuleFor(&s.run.Manifest, r.Workload)
	var first *verdict.Cell
	for _, c := range r.columns {
		cell := c.cell(which)
		time, ratio := realEntry(cell), c.ratioEntry(which)
		out := page.HeatCell{Time: time.Text, Mark: ratio.Text, Tone: cmp.Or(time.Tone, ratio.Tone)}
		switch {
		case cell == nil || cell.Status == verdict.Failed || s.run.Shard != nil:
		case first == nil:
			first = cell
		case !within(first, cell, rule.Threshold): // most cells are, and a comparison is costly
			out.Shade = page.Shade(rule.Across(s.run, first.CellID, s.run, cell.CellID))
		}
		heat.Cells[slices.Index(releases, c.release)] = out
	}
	return heat
}

func within(a, b *verdict.Cell, threshold float64) bool {
	return a.Median != nil && b.Median != nil && max(*a.Median, *b.Median) <= (1+threshold)*min(*a.Median, *b.Median)
}

func (s *sheet) samples() []sampleTable {
	var tables []sampleTable
	for _, r := range s.rows {
		table := sampleTable{Title: r.Label()}
		for _, c := range r.columns {
			for _, which := range r.workload.Cases() {
				if cell := c.cell(which); cell != nil && cell.Status != verdict.Failed {
					user, sys := split(cell)
					table.Cells = append(table.Cells, sampleRow{c.release, phrase.Role(which), phrase.Time(*cell), user, sys, times(s.run.Cell(cell.CellID).Samples)})
				}
			}
		}
		if len(table.Cells) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// times lists samples in one unit, with enough digits to show how counted instructions vary.
func times(samples []record.Sample) string {
	scale, unit := phrase.Unit(samples[0].Real)
	var text []byte
	for _, sample := range samples {
		if sample.TimedOut {
			text = append(text, "≥"...)
		}
		text = append(strconv.AppendFloat(text, sample.Real*scale, 'f', 4, 64), ' ')
	}
	return string(text) + unit
}
