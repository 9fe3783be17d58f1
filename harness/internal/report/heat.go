package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// heat returns the matrix for the page.
func (s *Sheet) heat() page.Heat {
	heat := page.Heat{Caption: strings.Join(append([]string{s.clock(),
		"Each time is compared with that of the measured release before it. " +
			"A shaded cell is proven to differ from the first in its row."}, s.extraKey()...), " ")}
	releases := s.releases()
	for _, name := range releases {
		head := page.Head{Name: name}
		if hash := s.run.Plan.Release(name).Origin.Hash; !strings.HasPrefix(hash, name) {
			head.Below = phrase.Hash(hash)
		}
		heat.Columns = append(heat.Columns, head)
	}
	for _, r := range s.rows {
		heat.Groups = append(heat.Groups, page.HeatGroup{Title: r.Label(), Rows: r.heatRows(releases)})
	}
	return heat
}

// heatRows returns a row's lines. The page leaves out those that are empty.
func (r *row) heatRows(releases []string) (rows []page.HeatRow) {
	add := func(label string, of func(*column) (figure, mark doc.Cell)) []page.HeatCell {
		cells := make([]page.HeatCell, len(releases))
		for _, c := range r.columns {
			figure, mark := of(c)
			cells[slices.Index(releases, c.release)] = page.HeatCell{Time: figure.Text, Mark: mark.Text,
				Tone: cmp.Or(figure.Tone, mark.Tone)}
		}
		rows = append(rows, page.HeatRow{Label: label, Cells: cells})
		return cells
	}
	against := func(which plan.Case, m plan.Metric) {
		add("since the baseline", func(c *column) (before, change doc.Cell) {
			if before, change = c.baselineEntries(which, m); before.Text != "" {
				before.Text = "was " + before.Text
			}
			return before, change
		})
	}
	for _, which := range r.workload.Cases() {
		cells := add(phrase.Role(which), func(c *column) (_, _ doc.Cell) {
			return realEntry(c.cell(which)), r.ratioEntry(c, which)
		})
		for release, shade := range r.shades(which) {
			cells[slices.Index(releases, release)].Shade = shade
		}
		against(which, plan.Time)
		if which == plan.Subject {
			add("processor", func(c *column) (_, _ doc.Cell) { return r.processorEntry(c), c.processorRatio() })
		}
		if which == plan.Subject && r.shared() {
			for i, name := range shareNames {
				add(name, func(c *column) (_, _ doc.Cell) { return shareEntry(c.subject, i), doc.Cell{} })
			}
		}
	}
	add("effect", func(c *column) (_, _ doc.Cell) { return doc.Cell{}, c.effectEntry() })
	for _, m := range r.unfolded()[1:] {
		add(string(m.Name), func(c *column) (_, _ doc.Cell) { return c.figureEntry(m.Name), c.stepEntry(m.Name) })
		add("servers", func(c *column) (_, _ doc.Cell) { return c.serversEntry(m.Name), doc.Cell{} })
		against(plan.Subject, m.Name)
	}
	add("samples", func(c *column) (_, _ doc.Cell) { return doc.Cell{}, c.reusedEntry() })
	return rows
}

// shades compares each cell of a line with its first.
func (r *row) shades(which plan.Case) map[string]string {
	shades := map[string]string{}
	var first *verdict.Cell
	for _, c := range r.columns {
		switch cell := c.cell(which); {
		case cell == nil || cell.Status == verdict.Failed || r.run.Shard != nil:
		case first == nil:
			first = cell
		default:
			a, b := r.run.Cell(first.CellID), r.run.Cell(cell.CellID)
			shades[c.release] = page.Shade(verdict.Compare(a, b, verdict.Time(b)))
		}
	}
	return shades
}
