// Package report presents a run folder: on the terminal, as a page, and in
// formats for other programs. It needs nothing but the folder. The matrix is
// arranged once (sheet.go, table.go) and the sentences are written once
// (verdicts.go, steps.go, caveats.go); a format only lays them out.
package report

import (
	"io"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// Formats are the names that Write takes.
var Formats = []string{"text", "json", "html", "markdown", "junit", "csv", "benchfmt"}

// Write writes the report in one of Formats.
func (s *Sheet) Write(w io.Writer, format string, term doc.Terminal) error {
	return map[string]func(*Sheet, io.Writer) error{
		"text": func(s *Sheet, w io.Writer) error { return writeText(s, w, term) }, "json": writeResult,
		"html":     writeHTML,
		"markdown": writeMarkdown, "junit": writeJUnit, "csv": writeCSV, "benchfmt": writeBenchfmt,
	}[format](s, w)
}

// Save writes a run's page into its folder.
func Save(run *record.Run) error {
	return store.WriteWith(run.Dir, store.ReportFile, func(w io.Writer) error { return writeHTML(New(run), w) })
}
