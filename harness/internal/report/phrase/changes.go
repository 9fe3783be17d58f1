package phrase

import (
	"cmp"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/verdict/baseline"
)

// Changes says in sentences what a unit ran on that it did not in an earlier run.
func Changes(c baseline.Changes) (sentences []string) {
	add := func(differs bool, sentence string) {
		if differs {
			sentences = append(sentences, sentence)
		}
	}
	between := func(from, to string) string { return Bracket(cmp.Or(from, "none"), cmp.Or(to, "none")) }
	packages := ListOf(c.Packages, func(p baseline.Change) string { return p.Name + " " + between(p.From, p.To) })
	files := ListOf(c.Files, func(f baseline.Change) string { return f.Name })
	if c.Commit != nil {
		sentences = append(sentences, "Its commit changed: "+between(Hash(c.Commit.From), Hash(c.Commit.To))+".")
	}
	add(c.Build, "Its source is the same but its build is not, as after a change of compiler or flags.")
	add(c.Image, strings.TrimSuffix("Its image changed: "+packages, ": ")+".")
	add(len(c.Files) > 0, "Its files changed: "+files+".")
	add(c.Setup, "Its setup changed.")
	add(c.Machine, "Its machine changed.")
	add(c.Variant, "The variant changed.")
	if c.QEMU != nil {
		sentences = append(sentences, "QEMU changed: "+Bracket(c.QEMU.From, c.QEMU.To)+".")
	}
	return sentences
}
