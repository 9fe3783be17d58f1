package suite

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/testkit"
)

// summary lists readings, with ^ where more is better and ! for an exact one.
func summary(readings Readings) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		r := readings[name]
		all = append(all, fmt.Sprintf("%s=%.6g%s%s", name, r.Value,
			map[bool]string{true: "^"}[r.Higher], map[bool]string{true: "!"}[r.Exact]))
	}
	return strings.Join(all, "; ")
}

// The files are what the real programs printed for small suites.
func TestRealOutputs(t *testing.T) {
	for file, want := range map[string]string{
		"go.txt": "Count/size-16 B/op=0!; Count/size-16 MB/s=150.32^; Count/size-16 allocs/op=0!; " +
			"Count/size-16 misses/op=0.75; Count/size-16 ns/op=106.4; Count/size-4096 B/op=0!; " +
			"Count/size-4096 MB/s=6963.49^; Count/size-4096 allocs/op=0!; Count/size-4096 misses/op=0.75; " +
			"Count/size-4096 ns/op=588.2; Key B/op=15!; Key allocs/op=1!; Key ns/op=3716",
		"google.txt": "BM_Copy/4096 ns/op=692; BM_Copy/8 ns/op=27.4; BM_Sum<long, unsigned int>/repeats:3 ns/op=226000",
		"google.json": "BM_Copy/4096 ns/op=619.111; BM_Copy/8 ns/op=18.2117; " +
			"BM_Sum<long, unsigned int>/repeats:3 ns/op=313251",
		"pytest.txt":    "test_join ns/op=369514; test_sort[all down] ns/op=931.4; test_sort[up] ns/op=991",
		"criterion.txt": "a group with a long name/sum/9000 ns/op=186560; sum 20 ns/op=497.27",
		"libtest.txt":   "sums::long ns/op=25996.2; sums::short ns/op=69.66",
		"pgbench.txt":   "tps=204.877^",
	} {
		text := string(testkit.Must(os.ReadFile("testdata/" + file)))
		for _, text := range []string{text, "\x1b[32m" + strings.ReplaceAll(text, "\n", "\x1b[0m\r\n")} {
			if got, err := (Reader{}).Read(text, ""); err != nil || summary(got) != want {
				t.Errorf("%s: got\n%q, %v", file, summary(got), err)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for text, want := range map[string]string{
		"BenchmarkA 1 5 ns/op\nBenchmarkA 1 900 ns/op\nBenchmarkA 1 7 ns/op": "A ns/op=7",
		"BenchmarkA/n-16 1 5 ns/op\nBenchmarkA/n-32 1 6 ns/op":               "A/n-16 ns/op=5; A/n-32 ns/op=6",
		"pkg: x/a\nBenchmarkA-8 1 5 ns/op\nBenchmarkB-8 1 2 ns/op\npkg: x/b\nBenchmarkA-8 1 6 ns/op": "B ns/op=2; " +
			"x/a:A ns/op=5; x/b:A ns/op=6",
		"Unit hits better=higher assume=exact\nBenchmarkA 1 5 hits 9 rows/s":                             "A hits=5^!; A rows/s=9^",
		"BenchmarkA 1 NaN x -3 y +Inf z\nBenchmarks are fun":                                             "",
		"tps = 5.5 (including connections establishing)\ntps = 6.5 (excluding connections establishing)": "tps=6.5^",
		"Name (time in ms)   Mean   Rounds\n---\ntest_a   1,200.5 (>1000.0)   5\n\nother   7   8":        "test_a ns/op=1.2005e+09",
		"total 0\ntime:   [12:00]\n5 Iterations":                                                         "",
	} {
		if got, err := (Reader{}).Read(text, ""); err != nil || summary(got) != want {
			t.Errorf("%q: got %q, %v", text, summary(got), err)
		}
	}
}

func TestANameIsTheSameOnOneCPUAndOnMany(t *testing.T) {
	one := testkit.Must(Reader{OneCPU: true}.Read("BenchmarkA/size-16 1 5 ns/op", ""))
	many := testkit.Must(Reader{}.Read("BenchmarkA/size-16-8 1 5 ns/op", ""))
	if summary(one) != "A/size-16 ns/op=5" || summary(many) != summary(one) {
		t.Errorf("got %s and %s", summary(one), summary(many))
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ stdout, stderr, want string }{
		{"5 ops\n1,234.5 ops\ndone", "", "n=1234.5"},
		{"nothing", "0 ops", "n=0"},
		{"1e3 ops\r\n", "", "n=1000"},
		{"1,5 ops", "", `finds "1,5", which is not a number`},
		{"-2 ops", "", `finds "-2", which is not a number`},
		{"a\nit broke\n", "", `metric "n" finds nothing in the output, whose last line is "it broke"`},
		{"", "", "prints nothing"},
	} {
		got, err := Reader{Patterns: []plan.Pattern{{Name: "n", Pattern: `^(\S+) ops$`}}}.Read(c.stdout, c.stderr)
		if !strings.Contains(summary(got)+fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %q, %v", c.stdout, summary(got), err)
		}
	}
}

func TestWhatIsARate(t *testing.T) {
	for p, want := range map[plan.Pattern]bool{
		{Name: "tps"}: true, {Name: "n", Pattern: `(\d+) ops/s`}: true, {Name: "read", Unit: "MB/s"}: true,
		{Name: "size"}: false, {Name: "latency", Pattern: `tps, lat (\d+)`}: false, {Name: "loops"}: false,
	} {
		if IsRate(p) != want {
			t.Errorf("%+v is not taken for %v", p, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range testkit.Must(os.ReadDir("testdata")) {
		if !file.IsDir() {
			f.Add(string(testkit.Must(os.ReadFile("testdata/" + file.Name()))))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		readings, _ := (Reader{}).Read(text, "")
		for name, r := range readings {
			if !(r.Value >= 0) || math.IsInf(r.Value, 0) || name == plan.Time || name == plan.Memory {
				t.Errorf("accepted %q: %+v", name, r)
			}
		}
	})
}
