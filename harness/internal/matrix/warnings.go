package matrix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// hugePageMemory leaves Linux the 512 MiB that it wants for huge pages, beside the 40 to 60 that it takes itself.
const hugePageMemory = 600 << 20

// Warnings returns what is allowed in a plan, but unlikely to be meant.
func Warnings(p *plan.Plan) []string {
	var all []string
	warnf := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	needsReboot := func(kind, name string, c plan.Layer) {
		if file := bootFile(c.Files); file != "" && !c.Reboot {
			warnf("%s %q replaces %s, which has no effect without \"reboot: true\"", kind, name, file)
		}
	}
	for releases := range p.Entries() {
		r := releases[0] // the others of an entry would get the same warnings
		if from := r.Origin.Source; from != nil {
			for _, o := range from.Outputs {
				r.Files = append(slices.Clone(r.Files), plan.File{Guest: o.Guest})
			}
		}
		needsReboot("release", r.Name, r.Layer)
		if r.Image.OS() == image.OSLinux && r.Memory < hugePageMemory {
			warnf("release %q has %s of memory, with which Linux may turn transparent huge pages off; "+
				"programs that use much memory then run slower than on an ordinary machine", r.Name,
				plan.FormatBytes(r.Memory))
		}
	}
	for i, r := range p.Releases {
		if i > 0 && p.Twins(p.Releases[i-1].Name, r.Name) {
			warnf("%s and %s are the same commit, so comparing them shows nothing", p.Releases[i-1].Name, r.Name)
		}
		if r.Origin.LeftOut > 0 {
			warnf(`the uncommitted edits on top of %s are left out; to measure them, add WORKTREE to "refs"`, r.Name)
		}
	}
	for _, v := range p.Variants {
		needsReboot("variant", v.Name, v.Layer)
		if v.Empty() {
			warnf("variant %q changes nothing", v.Name)
		}
	}
	for _, w := range p.Workloads {
		if file := bootFile(w.Files); file != "" {
			warnf("workload %q replaces %s, but only a release or a variant can reboot", w.Name, file)
		}
	}
	for _, k := range p.Known {
		for _, name := range slices.Sorted(maps.Keys(k.Params)) {
			if !takes(p.Workload(k.Workload), name, k.Params[name]) {
				warnf("a known step names %s=%s, a value that workload %q never has", name, k.Params[name].Text,
					k.Workload)
			}
		}
	}
	return all
}

// bootFile returns the first file that only a boot reads, or "".
func bootFile(files []plan.File) string {
	return seq.Find(files, func(f plan.File) bool { return strings.HasPrefix(f.Guest, "/boot/") }).Guest
}

func takes(w *plan.Workload, name string, want plan.Value) bool {
	return slices.ContainsFunc(w.Params, func(param plan.Param) bool {
		return param.Name == name && slices.ContainsFunc(param.Values, func(v plan.Value) bool {
			return v.Text == want.Text
		})
	})
}
