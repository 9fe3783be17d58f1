package suite

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/seq"
)

// Benchmark returns the name of the benchmark that a number belongs to, or "" if the program has only one.
func Benchmark(name plan.Metric, r record.Reading) string {
	if r.Suite == "" {
		return ""
	}
	return strings.TrimSpace(strings.TrimSuffix(string(name), r.Unit))
}

// Pace returns the metric that says how long one operation takes, of the benchmark that a number
// belongs to. It returns false if there is none: a pattern's number is a pace only if it is a rate.
func Pace(name plan.Metric, all Readings) (plan.Metric, bool) {
	r := all[name]
	if benchmark := Benchmark(name, r); benchmark != "" {
		name = plan.Metric(benchmark + " ns/op")
		return name, all[name].Value > 0
	}
	return name, r.Higher && r.Value > 0
}

// Seconds returns how long one operation takes, by a reading of a Pace.
func Seconds(pace record.Reading) float64 {
	if pace.Higher {
		return 1 / pace.Value
	}
	return pace.Value / 1e9
}

// Narrow returns a script that runs only the benchmark that a number belongs to. Where the script does
// not show how the suite is started, that may not work, which only the numbers of a call can tell.
func Narrow(script string, name plan.Metric, r record.Reading) string {
	benchmark := Benchmark(name, r)
	exactly := "^" + regexp.QuoteMeta(benchmark) + "$"
	switch r.Suite {
	case goTest:
		// Half a second leaves little of a profile to the program's start.
		options := []string{"bench=" + goPattern(benchmark), "benchtime=500ms", "count=1", "run=^$"}
		for _, prefix := range []string{"-test.", "-"} {
			prefixed := seq.Map(options, func(option string) string { return prefix + option })
			script = withOptions(script, `^-?`+regexp.QuoteMeta(prefix)+`bench(=|$)`, prefixed...)
		}
		return script
	case googleBenchmark:
		return "export BENCHMARK_FILTER=" + process.Quote(exactly) + "; " +
			withOptions(script, `^--benchmark_filter=`, "--benchmark_filter="+exactly)
	case pytestBenchmark:
		if !pytestKeyword.MatchString(benchmark) {
			benchmark, _, _ = strings.Cut(benchmark, "[")
		}
		return `export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} "` + process.Quote("-k "+benchmark) + "; " + script
	case criterion:
		return withOptions(script, `^--bench$`, exactly)
	case libtest:
		return withOptions(script, `^--bench$`, "--exact", benchmark)
	}
	return script
}

var (
	pytestKeyword = regexp.MustCompile(`^[\w:+.\[\]/-]+$`)
	goPackage     = regexp.MustCompile(`^[\w./-]+[./][\w./-]+:`)
)

// goPattern matches a name level by level. A number at its end may be the count of CPUs that -cpu has chosen.
func goPattern(benchmark string) string {
	levels := strings.Split("Benchmark"+goPackage.ReplaceAllString(benchmark, ""), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level)
	}
	pattern := strings.Join(levels, "$/")
	if number := processors.FindString(pattern); number != "" {
		return strings.TrimSuffix(pattern, number) + "(" + number + ")?$"
	}
	return pattern + "$"
}

// withOptions adds words to each command of a script that has a word like the pattern. Of two options, the later wins.
func withOptions(script, pattern string, words ...string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	var ends []uint
	like := regexp.MustCompile(pattern)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && slices.ContainsFunc(call.Args, func(w *syntax.Word) bool {
			return like.MatchString(strings.Trim(script[w.Pos().Offset():w.End().Offset()], `"'`))
		}) {
			ends = append(ends, call.End().Offset())
		}
	}
	slices.Sort(ends)
	for _, end := range slices.Backward(ends) {
		script = script[:end] + " " + process.Quote(words...) + script[end:]
	}
	return script
}
