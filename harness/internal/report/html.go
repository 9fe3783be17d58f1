package report

import (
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
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

//go:embed report.tmpl
var reportBody string

type reportPage struct {
	page.Frame
	Heat          page.Heat
	Plots, Sweeps []chart.Plot
	Numbers, Why  template.HTML
	Failures      []phrase.Note
	Samples       []sampleSheet
	SplitNote     string
	Setting       []fact
	Remarks       []phrase.Note
	Sheets        []factSheet
}

type sampleSheet struct {
	Title string
	Table template.HTML
}

// writeHTML writes the report as one self-contained page.
func writeHTML(s *Sheet, w io.Writer) error {
	_, full := images(s.run)
	p := reportPage{
		Frame: page.Frame{Headline: s.headline(), Notes: s.summary(),
			Byline: started(s.run) + " · " + s.run.Plan.Clock.Name()},
		Heat: s.heat(), Plots: releasePlots(s.rows), Sweeps: sweepPlots(s.rows),
		Failures: failureNotes(s.result.Cells), Samples: sampleSheets(s.rows),
		Why: doc.Doc{s.why()}.HTML(2), Setting: setting(s.run), Remarks: s.remarks(),
		Sheets: slices.Concat(full, planSheets(s.run, s.releases())),
	}
	for _, r := range s.rows {
		p.Numbers += doc.Doc{r.allNumbers()}.HTML(3)
	}
	if s.unsplit() {
		p.SplitNote = splitKey
	}
	return page.Write(w, reportBody, p)
}

func sampleSheets(rows []*row) (sheets []sampleSheet) {
	for _, r := range rows {
		table := doc.Table{Columns: []doc.Column{{Title: "release"}, {Title: "case"}, {Title: "median", Numeric: true},
			{Title: "user", Numeric: true},
			{Title: "sys", Numeric: true}, {Title: "memory", Numeric: true}, {Title: "each sample's time, in order"}}}
		for _, c := range r.columns {
			for _, which := range r.workload.Cases() {
				if cell := c.cell(which); cell != nil && cell.Status != verdict.Failed {
					user, sys := split(cell)
					table.Add(c.release, phrase.Role(which), phrase.Time(*cell), user, sys,
						phrase.Figure(plan.Memory, *cell), times(r.run.Cell(cell.CellID).Samples))
				}
			}
		}
		if len(table.Rows) > 0 {
			sheets = append(sheets, sampleSheet{r.Label(), doc.Doc{table}.HTML(0)})
		}
	}
	return sheets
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
