package swap

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

func named(names string) (parts []*part) {
	for name := range strings.FieldsSeq(names) {
		parts = append(parts, &part{Part: evidence.Part{Kind: evidence.PackagePart, Name: name}})
	}
	return parts
}

func names(parts []evidence.Part) string {
	var all []string
	for _, p := range parts {
		all = append(all, p.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// adding measures a world in which each part costs its share, and NaN keeps a mixture from running.
func adding(shares map[string]float64) func([]*part) (evidence.Trial, error) {
	return func(set []*part) (t evidence.Trial, _ error) {
		for _, p := range set {
			t.Share += shares[p.Name]
		}
		if math.IsNaN(t.Share) {
			t = evidence.Trial{Skipped: evidence.Failed}
		}
		return t, nil
	}
}

func culprit(t *testing.T, parts []*part, measure func([]*part) (evidence.Trial, error)) (string, int) {
	t.Helper()
	result, err := search(parts, 20, measure)
	if err != nil {
		t.Fatal(err)
	}
	if c := result.Culprit(); c != nil {
		return names(c.Leads()), len(result.Trials)
	}
	return "", len(result.Trials)
}

func TestSearch(t *testing.T) {
	for name, c := range map[string]struct {
		shares map[string]float64
		want   string
		trials int // at most
	}{
		"the first guess":            {map[string]float64{"a": 0.98}, "a", 1},
		"the last of all":            {map[string]float64{"h": 1}, "h", 10},
		"the first two guesses":      {map[string]float64{"a": 0.6, "b": 0.4}, "a b", 3},
		"two halves":                 {map[string]float64{"a": 0.5, "c": 0.5}, "a c", 4},
		"two halves, far apart":      {map[string]float64{"b": 0.5, "g": 0.5}, "b g", 15},
		"none of them":               {map[string]float64{"b": 0.3}, "", 4},
		"behind one that never runs": {map[string]float64{"a": math.NaN(), "f": 1}, "f", 12},
		"behind a late one, too":     {map[string]float64{"d": math.NaN(), "f": 1}, "f", 8},
	} {
		if got, trials := culprit(t, named("a b c d e f g h"), adding(c.shares)); got != c.want || trials > c.trials {
			t.Errorf("%s: got %q in %d trials", name, got, trials)
		}
	}
}

func TestTheBlameGoesToWhatAPartNeeds(t *testing.T) {
	parts := named("tool libc-bin libc")
	tool, bin, libc := parts[0], parts[1], parts[2]
	tool.needs, libc.needs, bin.needs, bin.follower = []*part{bin}, []*part{bin}, []*part{libc}, true
	for _, guilty := range []string{"tool", "libc"} {
		if got, _ := culprit(t, parts, adding(map[string]float64{guilty: 1})); got != guilty {
			t.Errorf("got %q, want %q", got, guilty)
		}
	}
}

func TestPartsThatOnlyRunTogether(t *testing.T) {
	got, _ := culprit(t, named("a b c d"), func(set []*part) (evidence.Trial, error) {
		switch len(slices.DeleteFunc(slices.Clone(set), func(p *part) bool { return p.Name > "b" })) {
		case 1:
			return evidence.Trial{Skipped: evidence.Failed}, nil
		case 2:
			return evidence.Trial{Share: 1}, nil
		}
		return evidence.Trial{}, nil
	})
	if got != "a b" {
		t.Errorf("got %q", got)
	}
}

func TestASearchThatEndsNamesNoInnocentPart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		parts, shares := named("a b c d e f g h i j k l"), map[string]float64{}
		guilty := r.Perm(len(parts))[:1+r.IntN(3)]
		var want []evidence.Part
		for _, i := range guilty {
			shares[parts[i].Name], want = 1/float64(len(guilty)), append(want, parts[i].Part)
		}
		limit := 1 + r.IntN(40)
		result, _ := search(parts, limit, adding(shares))
		if len(result.Trials) > limit || !result.Cut && names(result.Culprit().Leads()) != names(want) {
			t.Fatalf("%v: got %+v", shares, result)
		}
	}
}
