package report

import (
	"bytes"
	"html"

	"github.com/slowsince/slowsince/harness/internal/store"
)

// Save writes the run's page into its folder.
func Save(run *store.Run) error {
	var text bytes.Buffer
	if err := Text(&text, run, TextOptions{}); err != nil {
		return err
	}
	return store.WriteFile(run.Dir, store.ReportFile, []byte("<!doctype html><meta charset=utf-8><title>slowsince</title><pre>"+html.EscapeString(text.String())+"</pre>\n"))
}
