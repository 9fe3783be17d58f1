package profile

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

func TestDebugFilesAreWantedForTheUnnamedCodeThatGrew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sides := [2]*Profile{
		simulate(random, wantedSamples, map[string]float64{"/lib/libc-2.31.so:": 10, "/lib/libnss.so:": 1, "/z:": 50}),
		simulate(random, wantedSamples, map[string]float64{"/lib/libc.so.6:": 40, "/z:": 52}),
	}
	for _, p := range sides {
		for _, s := range p.samples {
			if f := s.stack[0].file; !slices.Contains(p.files, f) {
				if f.BuildID, p.files = f.path, append(p.files, f); f.pkg == "" {
					f.pkg = "zlib"
				}
			}
		}
	}
	d := Diff(sides[0], sides[1])
	for i, want := range [][]string{{"/lib/libc-2.31.so", "/lib/libnss.so"}, {"/lib/libc.so.6"}} {
		if got := slices.Sorted(slices.Values(sides[i].WantedSymbols(d))); !slices.Equal(got, want) {
			t.Fatalf("side %d wants %q", i, got)
		}
		debug := &symbols.Table{Full: true, Symbols: []symbols.Symbol{{End: 1, Names: []string{"lookup"}}}}
		sides[i].AddSymbols(map[string]*symbols.Table{want[0]: debug})
	}
	if got := names(Diff(sides[0], sides[1]).Functions.Grown()); len(got) == 0 || got[0] != "lookup" {
		t.Errorf("the functions that grew are %q", got)
	}
}
