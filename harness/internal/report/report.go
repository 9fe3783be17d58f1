// Package report presents a run folder: on the terminal, as a page, and in
// formats for other programs. It needs nothing but the folder. The matrix is
// arranged once (sheet.go, table.go) and the sentences are written once
// (verdicts.go, steps.go, caveats.go); a format only lays them out.
package report

import (
	"bytes"
	"io"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// Formats are the names that Write takes.
var Formats = []string{"text", "json", "html", "markdown", "junit", "csv", "benchfmt"}

// A Report is a run that has been judged.
type Report struct{ sheet *sheet }

// New judges a run and, unless earlier is nil, compares it with that baseline.
// An error means that the two cannot be compared.
func New(run, earlier *record.Run) (*Report, error) {
	s := newSheet(run)
	if earlier != nil {
		against, err := baseline.Compare(earlier, run, s.result.Cells)
		if err != nil {
			return nil, err
		}
		s.compare(earlier, against)
	}
	return &Report{s}, nil
}

// Write writes the report in one of Formats.
func (r *Report) Write(w io.Writer, format string, term doc.Terminal) error {
	s := r.sheet
	return map[string]func(io.Writer) error{
		"text": func(w io.Writer) error { return s.text(w, term) },
		"json": s.json, "html": s.html, "markdown": s.markdown, "junit": s.junit, "csv": s.csv, "benchfmt": s.benchfmt,
	}[format](w)
}

// Text writes a run for a terminal.
func Text(w io.Writer, run *record.Run, term doc.Terminal) error { return newSheet(run).text(w, term) }

// JSON writes a run's public result.
func JSON(w io.Writer, run *record.Run) error { return newSheet(run).json(w) }

// Save writes a run's page into its folder.
func Save(run *record.Run) error {
	var out bytes.Buffer
	if err := newSheet(run).html(&out); err != nil {
		return err
	}
	return store.WriteFile(run.Dir, store.ReportFile, out.Bytes())
}
