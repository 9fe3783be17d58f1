package history

import (
	_ "embed"
	"io"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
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
			Byline: h.date(0) + " to " + h.date(len(h.runs)-1) + " · " + phrase.Clock(h.runs[0].Plan.Clock)},
		Heat: page.Heat{Caption: h.clock() + " Shading is a proven change from the row's first run."},
	}
	var dates []string
	for i := range h.runs {
		dates = append(dates, h.date(i))
		p.Heat.Columns = append(p.Heat.Columns, page.Head{Name: h.name(i), Below: h.date(i)})
	}
	for _, g := range h.groups {
		heat, still := page.HeatGroup{Title: g.Label()}, plotGroup{Title: g.Label()}
		for _, t := range g.tracks {
			heat.Rows = append(heat.Rows, t.heatRow())
			if plot := t.plot(dates); len(plot.Bands) > 0 {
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

func (t *track) heatRow() page.HeatRow {
	row := page.HeatRow{Label: t.label(), Cells: make([]page.HeatCell, len(t.points))}
	for i, p := range t.points {
		if p.cell == nil {
			continue
		}
		cell := &row.Cells[i]
		cell.Time, cell.Shade = phrase.Time(*p.cell), page.Shade(p.overall)
		if cell.Mark, cell.Tone = p.mark(); p.cell.Status == verdict.Failed {
			cell.Tone = phrase.Failed
		}
	}
	return row
}

func (t *track) plot(dates []string) chart.Plot {
	line := chart.Line{Name: phrase.Role(t.Case)}
	var bands []chart.Band
	for i, p := range t.points {
		if p.cell == nil {
			continue
		}
		point := chart.At(float64(i), *p.cell)
		point.Apart = p.newWork || p.move != nil && p.move.Doubt == verdict.OtherMachine
		line.Points = append(line.Points, point)
		if p.move != nil && p.move.Change.Moved() {
			bands = append(bands, chart.Band{From: float64(p.since), To: float64(i), Label: phrase.Bounded(*p.move), Tone: phrase.Tone(p.move.Change)})
		}
	}
	return chart.Over(phrase.Cell(t.CellID), dates, []chart.Line{line}, bands)
}
