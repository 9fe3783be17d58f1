package report

import (
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// explained returns a section for each pair that explain has looked into.
func explained(run *record.Run) doc.Doc {
	file, err := store.ReadExplanations(run.Dir)
	if err != nil { // the samples are worth a report without them
		return doc.Doc{doc.Notes{{Tone: phrase.Warning, Text: "The findings of explain are left out: " + err.Error()}}}
	}
	var all doc.Doc
	for _, e := range file.Explanations {
		all = append(all, explanation.Page(&e))
	}
	return all
}

// causes returns the answer for each pair that was explained, the largest slowdown last.
func causes(run *record.Run) []phrase.Note {
	file, err := store.ReadExplanations(run.Dir)
	if err != nil { // which explained reports
		return nil
	}
	return explanation.Answers(file.Explanations)
}
