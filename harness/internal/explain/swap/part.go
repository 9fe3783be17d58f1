package swap

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// A part is one thing that the base can be given.
type part struct {
	evidence.Part
	needs []*part
	// follower marks a part that is only ever swapped because another needs it.
	follower bool

	layer string   // of a pushed file or a setup: "release" or "variant"
	env   []string // as in plan.Recipe
	// copies are the files to take from the donor's image. A package lists its own.
	copies []fileCopy
}

type fileCopy struct{ from, to string }

// closure returns the roots, and then all that they need.
func closure(roots []*part) []*part {
	all := slices.Clone(roots)
	for i := 0; i < len(all); i++ {
		for _, need := range all[i].needs {
			if !slices.Contains(all, need) {
				all = append(all, need)
			}
		}
	}
	return all
}

// rank puts first the parts in whose code the profile finds most of the step,
// and then the pushed files that the command used.
func rank(parts []*part, suspects []evidence.Share, used []string) {
	blame := map[*part]float64{}
	for _, p := range parts {
		within := func(file string) bool { return evidence.Within(file, p.Name) }
		if p.Kind == evidence.PushedPart && slices.ContainsFunc(used, within) {
			blame[p] = math.SmallestNonzeroFloat64
		}
		for _, s := range suspects {
			if p.holds(s) {
				blame[p] += s.Extra
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(blame[b], blame[a]) })
}

func (p *part) holds(s evidence.Share) bool {
	switch p.Kind {
	case evidence.KernelPart, evidence.OptionsPart:
		return s.File == evidence.KernelFile
	case evidence.PackagePart:
		return s.Package == p.Name
	case evidence.FilePart:
		return evidence.Role(s.File) == evidence.Role(p.Name)
	case evidence.PushedPart:
		return evidence.Within(s.File, p.Name)
	}
	return false
}

func (p *part) String() string {
	return strings.TrimSpace(string(p.Kind) + " " + p.layer + " " + p.Name)
}
