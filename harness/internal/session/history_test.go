package session

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source/gittest"
	"github.com/slowsince/slowsince/harness/internal/verdict/bisect"
)

// longRange has commits "0" to "1200" on its main line. "700" merges the branch "b1" to "b5", which left at "650".
func longRange(t *testing.T) (load func(build string) *plan.Plan) {
	dir, g, main := t.TempDir(), &gittest.History{}, []int{}
	for i := range 1201 {
		parents := slices.Clone(main[max(i-1, 0):])
		if i == 700 {
			tip := main[650]
			for j := 1; j <= 5; j++ {
				tip = g.Commit(fmt.Sprint("b", j), nil, tip)
			}
			parents = append(parents, tip)
		}
		main = append(main, g.Commit(fmt.Sprint(i), nil, parents...))
	}
	g.Tag("first", main[0])
	if err := g.Write(dir); err != nil {
		t.Fatal(err)
	}
	return func(build string) *plan.Plan {
		file := filepath.Join(dir, "m.yaml")
		text := "releases: [{image: debian/12, git: {range: first..main, build: " + build + "}, files: {/a: a}}]\n" +
			"workloads: [{name: w, run: a}]"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := matrix.Load(t.Context(), file)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

func subjects(p *plan.Plan) string {
	var lines [][]string
	for _, line := range p.Lines(p.ReleaseNames()) {
		var words []string
		for i, name := range line {
			if i > 0 {
				words = append(words, p.Between(line[i-1], name)...)
			}
			words = append(words, p.Releases[p.ReleaseIndex(name)].Origin.Subject)
		}
		lines = append(lines, []string{strings.Join(words, ", ")})
	}
	return fmt.Sprint(lines)
}

func TestThePlanHoldsWhatWasVisited(t *testing.T) {
	const want = "[[0, 649 commits, 650, 48 commits, 699, 700, 499 commits, 1200] [650, 1 commit, b2, b3, 1 commit, b5]]"
	load := longRange(t)
	var p *plan.Plan
	for seed := range uint64(4) {
		p = load("make")
		h, err := newHistory(t.Context(), p, p.Series()[0])
		if err != nil {
			t.Fatal(err)
		}
		if i, err := h.find(t.Context(), "main~500", p.Series()[0]); i != 700 {
			t.Fatal(i, err)
		}
		lines, err := h.inside(t.Context(), bisect.Span{From: 699, To: 700})
		if err != nil || len(lines) != 1 {
			t.Fatal(lines, err)
		}
		base := lines[0].From
		visits := []int{699, 700, base, base + 2, base + 3, base + 5, base + 2}
		r := rand.New(rand.NewPCG(seed, 0))
		r.Shuffle(4, func(i, j int) { visits[3+i], visits[3+j] = visits[3+j], visits[3+i] })
		for _, i := range visits {
			if err := h.list(t.Context(), i); err != nil {
				t.Fatal(err)
			}
		}
		if got := subjects(p); got != want || p.Length() != 1201 {
			t.Errorf("%d releases: %s", p.Length(), got)
		}
	}

	var stored plan.Plan
	if data, err := json.Marshal(p); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	same, changed := load("make"), load("make -O3")
	same.Adopt(&stored)
	changed.Adopt(&stored)
	if d := plan.Difference(&stored, same); d != "" || subjects(same) != want || same.Releases[2].Origin.Tree == nil {
		t.Errorf("taken up again: %s %s", d, subjects(same))
	}
	if plan.Difference(&stored, changed) == "" {
		t.Error("another build script is no difference")
	}
}
