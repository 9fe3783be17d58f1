package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

// writeBenchfmt writes each sample in Go's benchmark format, after those of the baseline.
func writeBenchfmt(s *Sheet, w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "clock: %s\n", s.run.Plan.Clock)
	memory := slices.ContainsFunc(s.rows, func(r *row) bool { return r.shows(plan.Memory) })
	if s.earlier != nil {
		fmt.Fprintln(out, "run: baseline")
		benchmarks(out, s.earlier, verdict.Judge(s.earlier).Cells, memory)
		fmt.Fprintln(out, "run: current")
	}
	benchmarks(out, s.run, s.result.Cells, memory)
	return out.Flush()
}

// benchmarks names failed and timed-out cells only in comments, since the format
// has no way to say "failed" or "at least".
func benchmarks(out io.Writer, run *record.Run, cells []verdict.Cell, memory bool) {
	machine := ""
	for _, cell := range cells {
		name := benchmarkName(cell.CellID, "")
		if cell.Status != verdict.OK {
			fmt.Fprintf(out, "# %s: %s\n", name, cell.Status)
			continue
		}
		for _, s := range run.Cell(cell.CellID).Samples {
			// benchstat keeps results apart whose configuration differs.
			if !run.Plan.Clock.Repeatable() {
				host := run.Host(s.Invocation)
				m := fmt.Sprintf("host: %s\ncpu: %s\nengine: %s\n",
					sanitize.Line(host.Name), sanitize.Line(host.CPU), sanitize.Line(s.Engine))
				if m != machine {
					machine = m
					fmt.Fprint(out, m)
				}
			}
			fmt.Fprintf(out, "Benchmark%s 1 %.0f ns/op", name, s.Real*1e9)
			if *cell.Median >= leastSplit {
				fmt.Fprintf(out, " %.0f user-ns/op %.0f sys-ns/op", s.User*1e9, s.Sys*1e9)
			}
			if memory && cell.MaxRSS != nil {
				fmt.Fprintf(out, " %d peak-RSS-bytes", (s.MaxRSS+cell.ServerRSS)<<10)
			}
			fmt.Fprintln(out)
			for _, m := range slices.Sorted(maps.Keys(s.Readings)) {
				reportedBenchmark(out, benchmarkName(cell.CellID, m), s.Readings[m])
			}
		}
	}
}

// reportedBenchmark writes a number that a command reported as a benchmark of its own.
func reportedBenchmark(out io.Writer, name string, r record.Reading) {
	unit := strings.Join(strings.Fields(sanitize.Line(cmp.Or(r.Unit, "value"))), "-")
	if r.Higher {
		fmt.Fprintf(out, "Unit %s better=higher\n", unit)
	}
	fmt.Fprintf(out, "Benchmark%s 1 %g %s\n", name, r.Value, unit)
}

// benchmarkName ends with the case: benchstat would take the end of a name such
// as build-12 for a count of processors.
func benchmarkName(id plan.CellID, reported plan.Metric) string {
	name := "Run/workload=" + url.PathEscape(id.Workload)
	for _, key := range slices.Sorted(maps.Keys(id.Params)) {
		value := id.Params[key].Text
		if slices.Contains([]string{"workload", "variant", "metric", "release", "case"}, key) {
			key = "param." + key
		}
		name += "/" + url.PathEscape(key) + "=" + url.PathEscape(value)
	}
	if id.Variant != "" {
		name += "/variant=" + url.PathEscape(id.Variant)
	}
	if reported != "" {
		name += "/metric=" + url.PathEscape(string(reported))
	}
	return name + "/release=" + url.PathEscape(id.Release) + "/case=" + string(id.Case)
}
