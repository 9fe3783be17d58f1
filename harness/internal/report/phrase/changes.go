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
	var packages, files []string
	for _, p := range c.Packages {
		packages = append(packages, p.Name+" "+Bracket(cmp.Or(p.From, "none"), cmp.Or(p.To, "none")))
	}
	for _, f := range c.Files {
		files = append(files, f.Name)
	}
	if c.Commit != nil {
		sentences = append(sentences, "Its commit changed: "+Bracket(cmp.Or(Hash(c.Commit.From), "none"), cmp.Or(Hash(c.Commit.To), "none"))+".")
	}
	add(c.Image, strings.TrimSuffix("Its image changed: "+List(packages), ": ")+".")
	add(len(files) > 0, "Its files changed: "+List(files)+".")
	add(c.Setup, "Its setup changed.")
	add(c.Machine, "Its machine changed.")
	add(c.Variant, "The variant changed.")
	if c.QEMU != nil {
		sentences = append(sentences, "QEMU changed: "+Bracket(c.QEMU.From, c.QEMU.To)+".")
	}
	return sentences
}
