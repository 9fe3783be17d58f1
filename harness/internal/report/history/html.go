package history

import (
	_ "embed"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/history"
	"github.com/slowsince/slowsince/internal/seq"
)

//go:embed history.tmpl
var body string

type historyPage struct {
	page.Frame
	Heat  page.Heat
	Moved []chart.Plot
	Still []plotGroup
}

type plotGroup struct {
	Title string
	Plots []chart.Plot
}

// HTML writes the history as one self-contained page.
func (h *History) HTML(w io.Writer) error {
	moves := h.moves()
	slices.Reverse(moves) // last night's is the news
	p := historyPage{
		Frame: page.Frame{Headline: h.headline(len(moves)), Notes: append(moves, h.caveats()...),
			Byline: h.date(0) + " to " + h.date(len(h.Runs)-1) + " · " + h.Runs[0].Plan.Clock.Name()},
		Heat: page.Heat{Caption: h.clock() + " Shading is a proven change from the row's first run."},
	}
	var dates []string
	for i := range h.Runs {
		dates = append(dates, h.date(i))
		p.Heat.Columns = append(p.Heat.Columns, page.Head{Name: h.name(i), Below: h.date(i)})
	}
	for _, g := range h.Groups {
		heat, still := page.HeatGroup{Title: g.Label()}, plotGroup{Title: g.Label()}
		for _, t := range g.Tracks() {
			heat.Rows = append(heat.Rows, heatRow(t))
			if commits := h.commits(t); commits != nil {
				cells := seq.Map(commits, func(hash string) page.HeatCell { return page.HeatCell{Mark: hash} })
				heat.Rows = append(heat.Rows, page.HeatRow{Label: "commit", Cells: cells})
			}
			if t.Metric != plan.Time { // the charts are of time
				continue
			}
			if plot := plot(t, dates); len(plot.Bands) > 0 {
				p.Moved = append(p.Moved, plot)
			} else {
				still.Plots = append(still.Plots, plot)
			}
		}
		p.Heat.Groups = append(p.Heat.Groups, heat)
		if len(still.Plots) > 0 {
			p.Still = append(p.Still, still)
		}
	}
	return page.Write(w, body, p)
}

func heatRow(t *history.Track) page.HeatRow {
	row := page.HeatRow{Label: label(t), Cells: make([]page.HeatCell, len(t.Points))}
	for i, p := range t.Points {
		if p.Cell == nil {
			continue
		}
		cell := &row.Cells[i]
		if cell.Time = phrase.Figure(t.Metric, *p.Cell); p.Overall != nil {
			cell.Shade = page.Shade(*p.Overall)
		}
		if cell.Mark, cell.Tone = mark(t, p); p.Cell.Status == verdict.Failed {
			cell.Tone = phrase.Failed
		}
	}
	return row
}

func plot(t *history.Track, dates []string) chart.Plot {
	line := chart.Line{Name: phrase.Role(t.Case)}
	var bands []chart.Band
	for i, p := range t.Points {
		if p.Cell == nil {
			continue
		}
		point := chart.At(float64(i), *p.Cell)
		point.Apart = p.NewWork || p.NewCPU != nil || p.Move != nil && p.Move.Doubt == verdict.OtherMachine
		line.Points = append(line.Points, point)
		if p.Moved() {
			bands = append(bands, chart.Band{From: float64(p.Since), To: float64(i),
				Label: phrase.Short(*p.Move), Tone: phrase.Tone(p.Move.Change)})
		}
	}
	return chart.Over(phrase.Cell(t.CellID), dates, []chart.Line{line}, bands)
}
