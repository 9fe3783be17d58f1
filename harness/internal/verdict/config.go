package verdict

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

// configs returns the configurations of two cells' container images, if both have one.
func configs(a, b record.Cell) (x, y *image.Config, both bool) {
	from, _ := a.Manifest.Image(a.Release, a.Workload)
	to, _ := b.Manifest.Image(b.Release, b.Workload)
	return from.Config, to.Config, from.Config != nil && to.Config != nil
}

// configChanges says in what two container images differ besides their files.
func configChanges(a, b record.Cell) []Remark {
	x, y, both := configs(a, b)
	if !both {
		return nil
	}
	var texts []string
	add := func(name, from, to string) {
		if from != to {
			texts = append(texts, name, from, to)
		}
	}
	add("USER", cmp.Or(x.User, "root"), cmp.Or(y.User, "root"))
	add("ENTRYPOINT", strings.Join(x.Entrypoint, " "), strings.Join(y.Entrypoint, " "))
	for _, script := range changedScripts(x, y) {
		texts = append(texts, "the script "+script, "", "")
	}
	add("CMD", strings.Join(x.Cmd, " "), strings.Join(y.Cmd, " "))
	add("WORKDIR", x.WorkDir, y.WorkDir)
	for _, name := range seq.Keys(x.Env, y.Env) {
		add("ENV "+name, x.Env[name], y.Env[name])
	}
	if texts == nil {
		return nil
	}
	return []Remark{{Kind: OtherConfig, Texts: texts}}
}

func changedScripts(x, y *image.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.Scripts)), func(name string) bool {
		return y.Scripts[name] == "" || y.Scripts[name] == x.Scripts[name]
	})
}

// entrypointUntried finds that two images are the same only without their entry points, which differ and could
// change the work. A difference in CMD is no such doubt, since the workload's command takes its place.
func (p *pair) entrypointUntried() bool {
	x, y, both := configs(p.cells[0], p.cells[1])
	if !both || p.change != Same {
		return false
	}
	w := p.cells[1].Manifest.Plan.Workload(p.cells[1].Workload)
	runs := func(program string) bool { return strings.Contains(w.Setup+"\n"+w.Run, path.Base(program)) }
	return !runs(image.EntrypointVariable) && (!slices.Equal(x.Entrypoint, y.Entrypoint) ||
		slices.ContainsFunc(changedScripts(x, y), func(script string) bool { return !runs(script) }))
}
