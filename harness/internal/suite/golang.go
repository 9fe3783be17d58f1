package suite

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/slowsince/slowsince/harness/internal/record"
)

// readGo reads Go's benchmark format. A name is as Go prints it, without "Benchmark", and
// has its package before it only if another package has a benchmark of that name.
func readGo(output string) (results []result) {
	reader := benchfmt.NewReader(strings.NewReader(output), "")
	var packages []string
	for reader.Scan() {
		line, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		for _, v := range line.Values {
			r := record.Reading{Value: v.Value, Unit: v.Unit}
			if v.OrigUnit != "" { // benchfmt has made seconds of nanoseconds
				r.Value, r.Unit = v.OrigValue, v.OrigUnit
			}
			results, packages = append(results, result{line.Name.String(), r}), append(packages, line.GetConfig("pkg"))
		}
	}
	home, shared := map[string]string{}, map[string]bool{}
	for i, r := range results {
		home[r.benchmark] = cmp.Or(home[r.benchmark], packages[i])
		shared[r.benchmark] = shared[r.benchmark] || home[r.benchmark] != packages[i]
	}
	for i := range results {
		r, units := &results[i], reader.Units()
		if shared[r.benchmark] {
			r.benchmark = packages[i] + ":" + r.benchmark
		}
		r.Higher = units.GetBetter(r.Unit) > 0 || units.GetBetter(r.Unit) == 0 && rate.MatchString(r.Unit)
		assume := units.Get(r.Unit, "assume")
		r.Exact = r.Unit == "allocs/op" || r.Unit == "B/op" || assume != nil && assume.Value == "exact"
	}
	return results
}

var processors = regexp.MustCompile(`-\d+$`)

// dropProcessors removes the "-8" that Go adds to every name on eight processors, and not on one.
// Where the names end differently, the numbers are their own.
func dropProcessors(results []result) {
	for _, r := range results {
		if processors.FindString(r.benchmark) != processors.FindString(results[0].benchmark) {
			return
		}
	}
	for i := range results {
		results[i].benchmark = processors.ReplaceAllString(results[i].benchmark, "")
	}
}
