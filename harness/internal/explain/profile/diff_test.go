package profile

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

// simulate samples a command whose stacks take so many milliseconds. A stack is
// frames such as "/lib/libc.so.6:read=__read", the outermost first. A name that
// starts with "local" is not exported, and the stack "" is idle.
func simulate(random *rand.Rand, n int, milliseconds map[string]float64) *Profile {
	p := &Profile{sampling: evidence.Inside, drift: instructionDrift, count: n}
	files, stacks, ends := map[string]*file{}, [][]*place{}, []float64{}
	for _, text := range slices.Sorted(maps.Keys(milliseconds)) {
		var stack []*place
		for frame := range strings.FieldsSeq(text) {
			path, names, _ := strings.Cut(frame, ":")
			if files[path] == nil {
				files[path] = &file{path: path, pkg: map[bool]string{true: "libc6"}[strings.HasPrefix(path,
					"/lib/libc") || strings.HasPrefix(path, "/lib/libnss")]}
			}
			at := &place{file: files[path], offset: 0x1234}
			if names != "" {
				at.symbol = &symbols.Symbol{Names: strings.Split(names, "="),
					Exported: !strings.HasPrefix(names, "local")}
				at.file.Full = at.file.Full || !at.symbol.Exported
			}
			stack = slices.Insert(stack, 0, at)
		}
		p.seconds += milliseconds[text] / 1000
		stacks, ends = append(stacks, stack), append(ends, p.seconds)
	}
	for range n {
		if i, _ := slices.BinarySearch(ends, random.Float64()*p.seconds); len(stacks[i]) > 0 {
			p.samples = append(p.samples, sample{p.seconds / float64(n), "app", stacks[i]})
		}
	}
	return p
}

func diffOf(a, b map[string]float64) *evidence.Profile {
	random := rand.New(rand.NewPCG(1, 2))
	return Diff(simulate(random, wantedSamples, a), simulate(random, wantedSamples, b))
}

func names(rows []evidence.Share) (list []string) {
	for _, row := range rows {
		list = append(list, row.Name)
	}
	return list
}

func TestFunctionsAreMatchedAcrossFilesAndAliases(t *testing.T) {
	d := diffOf(
		map[string]float64{"/lib/libc-2.31.so:hot": 100, "/lib/libc-2.31.so:__tell=tell": 20,
			"/lib/libnss_files-2.31.so:parse": 30,
			"/lib/libc-2.31.so:gone":          10, "/lib/libc-2.31.so:": 10, "/lib/libnss_files-2.31.so:": 20,
			"kernel:memcpy": 20, "/bin/a:main": 20, "/bin/b:main": 20, "/lib/libz.so.1:": 20},
		map[string]float64{"/lib/libc.so.6:hot": 100, "/lib/libc.so.6:tell64=tell": 50, "/lib/libc.so.6:parse": 30,
			"/lib/libc.so.6:memcpy": 20, "/lib/libc.so.6:": 30, "/bin/a:main": 35,
			"/bin/b:main": 20, "/lib/libz.so.1.3:local_deflate": 20})
	if got, want := names(d.Functions.Rows), []string{"tell64", "memcpy", "main", "gone", "memcpy"}; !slices.Equal(got,
		want) {
		t.Errorf("the functions that changed are %q, want %q", got, want)
	}
	if files := d.Files.Grown(); len(files) != 2 || files[0].File != "/lib/libc.so.6" || files[1].File != "/bin/a" {
		t.Errorf("the files that grew are %+v", files)
	}
}

func TestDifferencesAddUpToTheStepInEitherOrder(t *testing.T) {
	fast := map[string]float64{"/bin/a:f": 50, "/bin/a:": 5, "": 10}
	slow := map[string]float64{"/bin/a:f": 40, "/bin/a:": 45, "kernel:g": 1, "": 30}
	for _, d := range []*evidence.Profile{diffOf(fast, slow), diffOf(slow, fast)} {
		for _, b := range []evidence.Breakdown{d.Processes, d.Files, d.Functions} {
			sum := b.Rest.Extra + d.Waiting.Extra
			for _, row := range b.Rows {
				sum += row.Extra
			}
			if math.Abs(sum-0.051) > 1e-9 || math.Abs(d.Waiting.Extra-0.020) > d.Margin {
				t.Errorf("a step of 51 ms, 20 of them waiting, is split into %+v and %+v", b, d.Waiting)
			}
		}
		if first := d.Functions.Rows[0]; first.Name != "" || first.Offset != 0x1234 ||
			first.Seconds[d.Slower()] < 0.04 {
			t.Errorf("the unnamed code is %+v", first)
		}
	}
}

func TestEqualCommandsYieldNoFunction(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		command := map[string]float64{}
		for i := range 1 + random.IntN(300) {
			command[fmt.Sprintf("/bin/a:main /bin/a:f%d", i)] = 1 / (1 + 50*random.Float64()*float64(i))
		}
		d := Diff(simulate(random, 30+random.IntN(4000), command), simulate(random, 30+random.IntN(4000), command))
		if len(d.Functions.Rows)+len(d.Callers) > 0 {
			t.Errorf("with %v samples: %+v, %+v", d.Samples, d.Functions.Rows, d.Callers)
		}
	}
}

// Two profiles of one guest gave these times for the return from a system call.
func TestClumpedSamplesYieldNoFunction(t *testing.T) {
	profile := func(exit float64, clumped bool) *Profile {
		p := simulate(rand.New(rand.NewPCG(1, 2)), wantedSamples,
			map[string]float64{"kernel:exit": exit, "kernel:rest": 63 - exit})
		p.clumped = clumped
		return p
	}
	for clumped, want := range map[bool]bool{false: true, true: false} {
		if rows := names(Diff(profile(9.5, clumped), profile(10.7, clumped)).Functions.Rows); slices.Contains(rows,
			"exit") != want {
			t.Errorf("with clumped = %v the rows are %q", clumped, rows)
		}
	}
}

func TestCallersCallEachOtherInTheirOrder(t *testing.T) {
	for want, slow := range map[string]map[string]float64{
		// On average child lies higher up its stacks than its own caller does.
		"main value child": {"/a:main /a:value /a:child /a: /a: /a: /a: /a: /a:": 100, "/a:main /a:value /a:": 50},
		"read":             {"/a:read /a:": 100, "/a:write /a:": 80},
	} {
		d := diffOf(map[string]float64{"/a:main /a:": 1}, slow)
		if got := strings.Join(names(d.Callers), " "); got != want {
			t.Errorf("the callers are %q, want %q", got, want)
		}
	}
}

func TestCallersAreThoseAboveTheExtraTime(t *testing.T) {
	const parse = "/a:main /a:parse /a:parse "
	d := diffOf(
		map[string]float64{"/a:main /a:render": 100, parse + "/a:scan": 10},
		map[string]float64{"/a:main /a:render": 100, parse + "/a:scan": 10, parse + "/a:copy /a:hash": 30,
			parse + "/a:parse /a:copy /a:alloc": 30})
	if got, want := names(d.Callers), []string{"main", "parse", "copy"}; !slices.Equal(got, want) {
		t.Errorf("the callers are %q, want %q", got, want)
	}
	calls := d.Flame.Calls[0].Calls[0].Calls
	if len(calls) != 2 || !calls[0].Changed || calls[0].Calls[0].Name != "copy" || len(calls[0].Calls[0].Calls) != 2 ||
		calls[1].Changed {
		t.Errorf("under main, recursion should be folded and only parse should differ: %+v, %+v", calls[0], calls[1])
	}
}

func TestPprofReadsAProfile(t *testing.T) {
	var stored bytes.Buffer
	if err := simulate(rand.New(rand.NewPCG(1, 2)), 100,
		map[string]float64{"/lib/libc-2.31.so: kernel:read.isra.0": 5}).Write(&stored); err != nil {
		t.Fatal(err)
	}
	p, err := pprof.Parse(&stored)
	if err != nil || len(p.Sample) != 1 {
		t.Fatal(p, err)
	}
	s := p.Sample[0]
	if got := fmt.Sprintln(s.Value, s.Label, s.Location[0].Line[0].Function.Name,
		s.Location[1].Line[0].Function.Name); got != "[5000000] map[process:[app]] read [libc]\n" {
		t.Errorf("the sample is %s", got)
	}
}
