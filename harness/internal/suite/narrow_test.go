package suite

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/testkit"
)

const goSuite = `package x

import "testing"

func BenchmarkSum(b *testing.B) {
	for _, name := range []string{"n=1+1", "n=1+10"} {
		b.Run(name, func(b *testing.B) { for b.Loop() {} })
	}
}

func BenchmarkSumMore(b *testing.B) { for b.Loop() {} }
`

func TestARealGoSuiteIsReadAndNarrowed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "x_test.go"), []byte(goSuite), 0o644); err != nil {
		t.Fatal(err)
	}
	run := func(script string) Readings {
		shell := exec.Command("sh", "-ec", script)
		shell.Dir = dir
		return testkit.Must(Reader{}.Read(string(testkit.Must(shell.Output())), ""))
	}
	const name, script = "Sum/n=1+1 ns/op", "./x.test -test.bench . -test.benchtime 5x -test.cpu 3 2>&1 | cat # all"
	all := run("go test -vet=off -c x_test.go; " + script)
	names := slices.Sorted(maps.Keys(all))
	if !slices.Equal(names, []plan.Metric{name, "Sum/n=1+10 ns/op", "SumMore ns/op"}) {
		t.Fatalf("got %q", names)
	}
	if one := run(Narrow(script, name, all[name])); len(one) != 1 || one[name].Value == 0 {
		t.Errorf("%s\ngives %v", Narrow(script, name, all[name]), one)
	}
}

func TestNarrow(t *testing.T) {
	for _, c := range []struct{ suite, name, script, want string }{
		{goTest, "a/b:X", "go test -bench=. ./...",
			`go test -bench=. ./... '-bench=^BenchmarkX$' '-benchtime=500ms' '-count=1' '-run=^$'`},
		{googleBenchmark, "X/8", "./b", `export BENCHMARK_FILTER='^X/8$'; ./b`},
		{pytestBenchmark, "test_x[a b]", "pytest", `export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} "'-k test_x'; pytest`},
		{criterion, "it's", "cd /; ./b --bench", `cd /; ./b --bench '^it'\''s$'`},
		{libtest, "a::b", "./b --bench", `./b --bench '--exact' 'a::b'`},
		{goTest, "X", "./run-all.sh", "./run-all.sh"},
	} {
		if got := Narrow(c.script, plan.Metric(c.name+" u"), record.Reading{Suite: c.suite, Unit: "u"}); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
