package report

import (
	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/chart"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/report/page"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// explained returns a section for each pair that explain has looked into.
func explained(run *record.Run) doc.Doc {
	file, err := store.ReadExplanations(run.Dir)
	if err != nil { // the samples are worth a report without them
		return doc.Doc{doc.Notes{{Tone: phrase.Warning, Text: "The findings of explain are left out: " + err.Error()}}}
	}
	var all doc.Doc
	for _, e := range file.Explanations {
		p, body := explanation.Of(&e), doc.Doc{}
		for _, command := range p.Commands {
			body = append(body, doc.Code{Language: "sh", Text: command})
		}
		body = append(body, doc.List(p.Summary), page.Plots(growthPlots(&e)))
		for _, s := range p.Sections {
			table := doc.Table{}
			if s.Table != nil {
				for _, c := range s.Table.Columns {
					table.Columns = append(table.Columns, doc.Column(c))
				}
				for _, row := range s.Table.Rows {
					table.Add(row...)
				}
			}
			body = append(body, doc.Section{Title: s.Title, Body: doc.Doc{table, doc.List(s.Notes)}})
		}
		all = append(all, doc.Section{Title: p.Title, Body: append(body, doc.Aside(p.Footer))})
	}
	return all
}

func growthPlots(e *evidence.Explanation) []chart.Plot {
	if e.Growth == nil || len(e.Growth.Points[0])+len(e.Growth.Points[1]) == 0 {
		return nil
	}
	var lines []chart.Line
	for i, name := range explanation.Of(e).Names {
		line := chart.Line{Name: name}
		for _, p := range e.Growth.Points[i] {
			line.Points = append(line.Points, chart.Point{X: p.Size, Y: p.Seconds, Low: p.Seconds, High: p.Seconds,
				Status: verdict.OK, Label: name + ": " + phrase.Seconds(p.Seconds)})
		}
		lines = append(lines, line)
	}
	return []chart.Plot{chart.LogLog("Time against "+e.Growth.Param+", on logarithmic axes", lines)}
}
