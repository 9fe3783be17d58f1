package swap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// layerKinds are the first words of the layers' names, in a recipe's order.
var layerKinds = []string{"release", "variant"}

func layerOf(r plan.Recipe, kind string) plan.NamedLayer {
	l := seq.Find(r.Layers, func(l plan.NamedLayer) bool { return strings.HasPrefix(l.Name, kind+" ") })
	l.Name = cmp.Or(l.Name, kind+" of the other side")
	return l
}

// recipeParts returns what the matrix file itself makes differ. Swapping these
// takes nothing from a guest, so it works on every kind of image.
func recipeParts(base, donor plan.Recipe) (parts []*part) {
	for _, kind := range layerKinds {
		a, b := layerOf(base, kind), layerOf(donor, kind)
		before := len(parts)
		for _, path := range evidence.DifferingPaths(a.Files, b.Files) {
			is := func(f plan.File) bool { return f.Guest == path }
			absent := [2]bool{!slices.ContainsFunc(a.Files, is), !slices.ContainsFunc(b.Files, is)}
			parts = append(parts, &part{layer: kind,
				Part: evidence.Part{Kind: evidence.PushedPart, Name: path, Absent: absent}})
		}
		if a.Setup != b.Setup || a.Reboot != b.Reboot && len(parts) == before {
			absent := [2]bool{a.Setup == "" && !a.Reboot, b.Setup == "" && !b.Reboot}
			parts = append(parts, &part{layer: kind,
				Part: evidence.Part{Kind: evidence.SetupPart, Name: kind, Absent: absent}})
		}
	}
	alike := base.Image.Kind == donor.Image.Kind && base.Image.Arch == donor.Image.Arch
	for _, p := range []evidence.Part{
		{Kind: evidence.OptionsPart, Versions: [2]string{kernelOf(base).Append, kernelOf(donor).Append}},
		{Kind: evidence.MachinePart, Versions: [2]string{machineOf(base), machineOf(donor)}},
	} {
		if p.Versions[0] != p.Versions[1] && alike {
			parts = append(parts, &part{Part: p})
		}
	}
	return parts
}

func kernelOf(r plan.Recipe) image.Kernel { return *cmp.Or(r.Image.Kernel, &image.Kernel{}) }

func machineOf(r plan.Recipe) string {
	return strings.TrimSpace(fmt.Sprintf("memory=%dM cpus=%d %s", r.Memory>>20, r.CPUs, r.CPU))
}

// mixture returns the base with the parts of the donor, but for the files of its image.
func mixture(base, donor plan.Recipe, parts []*part) plan.Recipe {
	r := base
	r.Layers = nil
	for _, kind := range layerKinds {
		l, other := layerOf(base, kind), layerOf(donor, kind)
		for _, p := range parts {
			if p.layer != kind {
				continue
			}
			if p.Kind == evidence.SetupPart {
				l.Setup, l.Reboot = other.Setup, other.Reboot
			} else { // a pushed kernel counts only after a reboot
				l.Files, l.Reboot = withFile(l.Files, other.Files, p.Name), l.Reboot || other.Reboot
			}
		}
		if !l.Empty() {
			r.Layers = append(r.Layers, l)
		}
	}
	for _, p := range parts {
		r.Env = slices.Concat(r.Env, p.env)
		switch p.Kind {
		case evidence.KernelPart:
			r.KernelOf = &donor.Image
		case evidence.MachinePart:
			r.Memory, r.CPUs, r.CPU = donor.Memory, donor.CPUs, donor.CPU
		case evidence.OptionsPart:
			kernel := kernelOf(base)
			kernel.Append = kernelOf(donor).Append
			r.Image.Kernel = &kernel
		}
	}
	return r
}

// withFile returns files with the donor's entry for a path, or with none if the donor has none.
func withFile(files, donor []plan.File, path string) []plan.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f plan.File) bool { return f.Guest == path })
	if i := slices.IndexFunc(donor, func(f plan.File) bool { return f.Guest == path }); i >= 0 {
		files = append(files, donor[i])
	}
	// A folder goes first, or it would cover a file that is pushed into it.
	slices.SortStableFunc(files, func(a, b plan.File) int { return cmp.Compare(a.Guest, b.Guest) })
	return files
}
