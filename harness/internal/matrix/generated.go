package matrix

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
)

const defaultBuildTimeout = 30 * time.Minute

// generated returns the releases of an entry with "git" or "versions", each a copy of model.
func (r *reader) generated(release fields, model plan.Release) []plan.Release {
	key, keys, list := "git", gitKeys, r.commits
	if release.get("versions").present() {
		key, keys, list = "versions", versionsKeys, r.versions
		release.forbid("git", `give "git" or "versions", not both; an entry of its own can have the other`)
	}
	f := release.get(key).fields(keys)
	from := &plan.Source{Dir: r.dir, Build: f.get("build").script(),
		Timeout: f.get("timeout").duration(defaultBuildTimeout)}
	if release.get("name").present() {
		from.Prefix = model.Name + "@"
	}
	model.Files, from.Outputs = release.get("files").outputs(key)
	model.Setup, model.Reboot = release.get("setup").script(), release.get("reboot").boolean()
	if len(from.Outputs) == 0 {
		release.failf(`every release would be the same, since "files" takes nothing from the build; ` +
			`add a line such as "files: {/usr/local/bin/app: out/app}"`)
	}
	var releases []plan.Release
	for _, each := range list(f, from) {
		each.Source = from
		model.Name, model.Origin = from.Prefix+each.Name, each.Origin
		releases = append(releases, model)
	}
	return releases
}

// listed returns the releases of the source that v describes.
func (v value) listed(s source.Source) []source.Release {
	if v.r.err != nil {
		return nil
	}
	releases, err := v.r.host.list(s)
	v.check(err)
	return releases
}

// outputs reads the files of an entry that has key. A relative path is one of the build's folder.
func (v value) outputs(key string) (files []plan.File, outputs []plan.Output) {
	for _, e := range v.guestPaths() {
		switch name := e.value.oneLine(); {
		case filepath.IsAbs(name) || strings.HasPrefix(name, "~/"):
			files = append(files, e.file())
		case !filepath.IsLocal(name):
			e.value.failf("with %q, a relative path is one within the build's folder, and %s leaves it; "+
				"give an absolute path, or push the file with the workload", key, quote(name))
		case strings.HasSuffix(e.name, "/"):
			e.value.failf("give the guest path without the last slash, as the full name of the file or folder")
		default:
			outputs = append(outputs, plan.Output{Guest: path.Clean(e.name), Path: filepath.Clean(name)})
		}
	}
	return files, outputs
}
