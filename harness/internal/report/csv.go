package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
	"github.com/slowsince/slowsince/internal/seq"
)

// writeCSV writes a row for each cell, with the steps that end at it. Times are
// seconds, and what is not known is empty.
func writeCSV(s *Sheet, w io.Writer) error {
	records := [][]string{strings.Fields(`release workload variant params case clock status samples
		median low high user sys limit from change ratio ratio_low ratio_high at_least failure
		max_rss_kb server_rss_kb memory_change memory_ratio others idle commit reused
		baseline_median baseline_change baseline_ratio baseline_max_rss_kb baseline_memory_change baseline_memory_ratio
		decided_by counted_ratio processor_change processor_ratio`)}
	var reported []plan.Metric
	for _, cell := range s.result.Cells {
		reported = slices.AppendSeq(reported, maps.Keys(cell.Readings))
	}
	reported = seq.Distinct(reported)
	for _, m := range reported {
		name := csvText(string(m))
		records[0] = append(records[0], name, name+" change", name+" ratio", name+" baseline_change",
			name+" baseline_ratio")
	}
	for _, r := range s.rows {
		for _, c := range r.columns {
			if c.subject != nil {
				records = append(records, append(csvRecord(s.run, c, c.subject, c.steps), csvReported(c, reported)...))
			}
			if c.control != nil {
				records = append(records,
					append(csvRecord(s.run, c, c.control, nil), csvReported(&column{}, reported)...))
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// csvReported returns five fields for each of the numbers that the run's commands report.
func csvReported(c *column, metrics []plan.Metric) (fields []string) {
	for _, m := range metrics {
		value := ""
		if r, has := cmp.Or(c.subject, &verdict.Cell{}).Readings[m]; has {
			value = csvNumber(&r.Value)
		}
		step, was := cmp.Or(c.steps[m], &verdict.Step{}), cmp.Or(c.baseline(plan.Subject, m), &baseline.Cell{})
		fields = append(fields, value, string(step.Change), csvNumber(step.Ratio), string(was.Change),
			csvNumber(was.Ratio))
	}
	return fields
}

func csvRecord(run *record.Run, col *column, c *verdict.Cell, steps map[plan.Metric]*verdict.Step) []string {
	step, memory := steps[plan.Time], steps[plan.Memory]
	var atLeast, failure, servers string
	if step != nil {
		atLeast = strconv.FormatBool(step.AtLeast)
	}
	if c.Failure != nil {
		failure = c.Failure.Stage + ": " + firstLine(c.Failure.Message)
	}
	if c.ServerRSS > 0 {
		servers = csvSize(&c.ServerRSS)
	}
	step, memory = cmp.Or(step, &verdict.Step{}), cmp.Or(memory, &verdict.Step{})
	was := cmp.Or(col.baseline(c.Case, plan.Time), &baseline.Cell{})
	wasMemory := cmp.Or(col.baseline(c.Case, plan.Memory), &baseline.Cell{})
	checked := cmp.Or(step.Processor, &verdict.CrossCheck{})
	low, high := csvInterval(c.Interval)
	ratioLow, ratioHigh := csvInterval(step.Interval)
	return []string{csvText(c.Release), csvText(c.Workload), csvText(c.Variant), csvText(c.Params.String()),
		string(c.Case),
		string(run.Plan.Clock), string(c.Status), strconv.Itoa(c.Samples),
		csvNumber(c.Median), low, high, csvNumber(c.User), csvNumber(c.Sys), csvNumber(c.Limit),
		csvText(step.From), string(step.Change), csvNumber(step.Ratio), ratioLow, ratioHigh, atLeast, csvText(failure),
		csvSize(c.MaxRSS), servers, phrase.Word(plan.Memory, memory.Change), csvNumber(memory.Ratio),
		csvNumber(c.Others), csvNumber(c.Idle), csvText(run.Plan.Release(c.Release).Origin.Hash),
		strconv.FormatBool(col.reused()),
		csvNumber(was.Before.Median), string(was.Change), csvNumber(was.Ratio),
		csvSize(was.Before.MaxRSS), phrase.Word(plan.Memory, wasMemory.Change), csvNumber(wasMemory.Ratio),
		string(step.DecidedBy), csvNumber(step.Count().Ratio), string(checked.Change), csvNumber(checked.Ratio)}
}

func csvSize(kib *int64) string {
	if kib == nil {
		return ""
	}
	return strconv.FormatInt(*kib, 10)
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
