package plan

import (
	"slices"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// A Recipe is all that it takes to make a guest: an image, and the layers on top
// of it. It need not come from a plan, and its files must exist on the host.
type Recipe struct {
	// Unit names the guest in progress lines and logs. Scripts see its release and parameters.
	Unit  Unit
	Image image.Spec
	// KernelOf, if set, is another image whose kernel and initramfs are booted. Both must have a GuestKernel.
	KernelOf *image.Spec `json:",omitempty"`
	Memory   int64
	CPUs     int
	// Cores is CPUs if the real processor is held to that, and else 0.
	Cores int `json:",omitempty"`
	CPU   string
	// Env changes the image's variables. Each is NAME=VALUE, or a name alone to take it away.
	Env      []string `json:",omitempty"`
	Layers   []NamedLayer
	Workload Workload
}

// A NamedLayer is a layer of a recipe.
type NamedLayer struct {
	Name string // such as "release a"
	Layer
	Shared bool // other recipes build on it too
}

// HasSetup reports whether any setup script shapes the guest.
func (r Recipe) HasSetup() bool {
	return r.Workload.Setup != "" || slices.ContainsFunc(r.Layers, func(l NamedLayer) bool { return l.Setup != "" })
}

// HasSetup reports whether any setup script shapes a unit's guest.
func (p *Plan) HasSetup(u Unit) bool {
	return p.Workload(u.Workload).Setup != "" || p.Variant(u.Variant).Setup != "" || p.Release(u.Release).Setup != ""
}

// Reboots reports whether any layer ends with a reboot.
func (r Recipe) Reboots() bool {
	return slices.ContainsFunc(r.Layers, func(l NamedLayer) bool { return l.Reboot })
}

// Recipe returns the recipe for a unit, whose parameters need not be the plan's.
func (p *Plan) Recipe(u Unit) Recipe { return p.RecipeOn(p.Release(u.Release), u) }

// RecipeOn is Recipe for a release that is given, such as one that has just been built.
func (p *Plan) RecipeOn(r Release, u Unit) Recipe {
	w := p.Workload(u.Workload)
	recipe := Recipe{Unit: u, Image: r.Image, Memory: r.Memory, CPUs: r.CPUs, CPU: r.CPU, Workload: *w}
	if p.FixedCPUs {
		recipe.Cores = r.CPUs
	}
	recipe.Image.Packages = seq.Distinct(slices.Concat(r.Packages, w.Packages))
	points := len(p.Workloads) > 1 || len(w.Points()) > 1 || w.Size != ""
	for _, l := range []NamedLayer{
		{"release " + r.Name, r.Layer, points || len(p.Variants) > 0},
		{"variant " + u.Variant, p.Variant(u.Variant).Layer, points},
	} {
		if !l.Empty() {
			recipe.Layers = append(recipe.Layers, l)
		}
	}
	return recipe
}
