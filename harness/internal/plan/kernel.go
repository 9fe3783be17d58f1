package plan

import "regexp"

// tunesKernel matches a script that may change a kernel's settings, which a container keeps it from.
var tunesKernel = regexp.MustCompile(`sysctl|modprobe|/sys/`)

// SameKernel reports whether the guests of two units run one kernel with the same settings.
func (p *Plan) SameKernel(a, b Unit) bool {
	kernel := func(u Unit) string {
		r := p.Recipe(u)
		facts := []string{r.Image.Kind, r.Image.Version, r.Image.Arch, r.Image.KernelChanges()}
		for _, l := range r.Layers {
			if l.Reboot || tunesKernel.MatchString(l.Setup) {
				facts = append(facts, Digest(l.Portable()))
			}
		}
		return Digest(facts)
	}
	return kernel(a) == kernel(b)
}
