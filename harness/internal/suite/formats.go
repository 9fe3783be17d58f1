package suite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// A format is how one program, or one library of benchmarks, prints its results.
type format struct {
	name    string
	marker  string // is in any output of it, and spares all others the reading
	read    func(output string) []result
	shorten string // the options that make it run for less time, if there are any
}

const (
	goTest          = "go"
	googleBenchmark = "google-benchmark"
	pytestBenchmark = "pytest-benchmark"
	criterion       = "criterion"
	libtest         = "libtest"
	pgbench         = "pgbench"
)

var formats = []format{
	{goTest, "Benchmark", readGo, "-test.benchtime 20ms"},
	// Of the rows that sum up repetitions, the median counts as one more, and the others do not count.
	{googleBenchmark, " Iterations", timings(`(?m)^(?P<name>\S.*?)(?:_median|(?P<skip>_mean|_stddev))? +` +
		`(?P<value>[\d.e+]+) (?P<unit>[num]?s) +[\d.e+]+ [num]?s +\d+`), "--benchmark_min_time=0.02"},
	{googleBenchmark, `"run_name"`, timings(`"name": "(?P<name>.*?)(?:_median|(?P<skip>_mean|_stddev|_cv))?",` +
		`[^{}]*"real_time": (?P<value>[\d.e+-]+),\s+"cpu_time": \S+\s+"time_unit": "(?P<unit>\w+)"`),
		"--benchmark_min_time=0.02"},
	{pytestBenchmark, "Name (time in ", readPytest, "--benchmark-max-time=0.02"},
	// A long name has a line of its own. The figure is the middle one of the three.
	{criterion, "time:   [", timings(`(?m)^(?P<name>\S.*?)\s+time:   \[\S+ \S+ (?P<value>[\d.]+) (?P<unit>\S?s) `),
		"--warm-up-time 1 --measurement-time 1 --nresamples 1001 --noplot"},
	{libtest, " ... bench:", timings(`(?m)^test (?P<name>.+?) +\.\.\. bench: +(?P<value>[\d,.]+) (?P<unit>ns)/iter`),
		""},
	{pgbench, "tps = ", readPgbench, "-T 1"},
}

// Shorten returns the options that would make the suite behind some readings run for less time, or "".
func Shorten(readings Readings) string {
	for _, f := range formats {
		for _, r := range readings {
			if r.Suite == f.name {
				return f.shorten
			}
		}
	}
	return ""
}

// A suite chooses each figure's unit by its size, and so may choose another on the next release.
var nanoseconds = map[string]float64{"ps": 1e-3, "ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6, "s": 1e9}

func timing(benchmark, figure, unit string) []result {
	value, ok := number(figure)
	if !ok || nanoseconds[unit] == 0 {
		return nil
	}
	return []result{{benchmark, record.Reading{Value: value * nanoseconds[unit], Unit: "ns/op"}}}
}

// timings reads a format in which each match of a pattern has a benchmark's name, its time and that time's unit.
func timings(pattern string) func(string) []result {
	compiled := regexp.MustCompile(pattern)
	return func(output string) (results []result) {
		for _, match := range compiled.FindAllStringSubmatch(output, -1) {
			group := func(name string) string { return match[compiled.SubexpIndex(name)] }
			if compiled.SubexpIndex("skip") < 0 || group("skip") == "" {
				results = append(results, timing(group("name"), group("value"), group("unit"))...)
			}
		}
		return results
	}
}

// Before release 14 there were two lines, and this is the one without the time to connect.
var pgbenchRate = regexp.MustCompile(`(?m)^tps = ([\d.]+) \((?:without|excluding|including reconnection)`)

func readPgbench(output string) (results []result) {
	for _, match := range pgbenchRate.FindAllStringSubmatch(output, -1) {
		if value, ok := number(match[1]); ok {
			results = append(results, result{"", record.Reading{Value: value, Unit: "tps", Higher: true}})
		}
	}
	return results
}

var (
	pytestHeader = regexp.MustCompile(`^Name \(time in (\w+)\)`)
	pytestRatio  = regexp.MustCompile(` \((>?[\d.]+|inf)\)`) // each figure against the table's best
	pytestGap    = regexp.MustCompile(`  +`)
)

// readPytest finds its column by name, since the user chooses the columns.
func readPytest(output string) (results []result) {
	column, columns, unit := -1, 0, ""
	for line := range strings.Lines(output) {
		cells := pytestGap.Split(strings.TrimSpace(pytestRatio.ReplaceAllString(line, "  ")), -1)
		if header := pytestHeader.FindStringSubmatch(line); header != nil {
			at := func(name string) int { return max(slices.Index(cells, name), 0) }
			column, columns, unit = cmp.Or(at("Median"), at("Mean"), at("Min"), -1), len(cells), header[1]
		} else if column > 0 && len(cells) == columns {
			results = append(results, timing(cells[0], cells[column], unit)...)
		} else if strings.TrimSpace(line) == "" {
			column = -1
		}
	}
	return results
}
