package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// CSV writes a row for each cell, with the step that ends at it. Times are
// seconds, and what is not known is empty.
func CSV(w io.Writer, run *record.Run) error {
	records := [][]string{strings.Fields(`release workload variant params case clock status samples
		median low high user sys limit from change ratio ratio_low ratio_high at_least failure`)}
	for _, r := range newSheet(run).rows {
		for _, c := range r.columns {
			if c.subject != nil {
				records = append(records, csvRecord(run.Plan.Clock, c.subject, c.step))
			}
			if c.control != nil {
				records = append(records, csvRecord(run.Plan.Clock, c.control, nil))
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvRecord(clock plan.Clock, c *verdict.Cell, step *verdict.Step) []string {
	atLeast, failure := "", ""
	if step == nil {
		step = &verdict.Step{}
	} else {
		atLeast = strconv.FormatBool(step.AtLeast)
	}
	if c.Failure != nil {
		failure = c.Failure.Stage + ": " + firstLine(c.Failure.Message)
	}
	low, high := csvInterval(c.Interval)
	ratioLow, ratioHigh := csvInterval(step.Interval)
	return []string{csvText(c.Release), csvText(c.Workload), csvText(c.Variant), csvText(c.Params.String()), string(c.Case),
		string(clock), string(c.Status), strconv.Itoa(c.Samples),
		csvNumber(c.Median), low, high, csvNumber(c.User), csvNumber(c.Sys), csvNumber(c.Limit),
		csvText(step.From), string(step.Change), csvNumber(step.Ratio), ratioLow, ratioHigh, atLeast, csvText(failure)}
}

// csvText keeps a spreadsheet from taking text for a formula.
func csvText(text string) string {
	text = sanitize.Line(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func csvNumber(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'g', 9, 64)
}

func csvInterval(interval *[2]float64) (low, high string) {
	if interval == nil {
		return "", ""
	}
	return csvNumber(&interval[0]), csvNumber(&interval[1])
}
