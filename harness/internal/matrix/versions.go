package matrix

import (
	"path/filepath"
	"slices"

	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/internal/seq"
)

var versionsKeys = []string{"list", "command", "build", "timeout"}

// unlistedVersions names the release that stands for a command's versions in a preview.
const unlistedVersions = "(each version that the command prints)"

// versions lists the releases of "versions", and notes in from where they come from.
func (r *reader) versions(f fields, from *plan.Source) []source.Release {
	at := f.get("command")
	s := &source.Versions{Command: at.script(), Timeout: from.Timeout, Dir: r.dir}
	s.Names = seq.Map(f.get("list").oneOrMore(), value.name)
	if (s.Command == "") == (len(s.Names) == 0) {
		f.failf(`give exactly one of "list" and "command", as in 'list: ["1.6", "1.7"]'`)
	}
	if from.Build == "" {
		f.failf(`"build" is missing; add a script that installs $SLOWSINCE_VERSION into its working directory`)
	}
	from.Command, from.Helpers = s.Command, r.helpers(f.get("build"), from)
	if r.preview && s.Command != "" {
		s.Command, s.Names, r.unlisted = "", []string{unlistedVersions}, true
	}
	return at.listed(s)
}

// helpers digests the programs beside the matrix file that a build starts. A path that is to be pushed is none of
// them, or a copy that happens to lie there would be measured as every version.
func (r *reader) helpers(build value, from *plan.Source) map[string]string {
	var digests map[string]string
	for _, name := range source.Started(from.Build) {
		path := filepath.Join(r.dir, name)
		pushed := slices.ContainsFunc(from.Outputs, func(o plan.Output) bool {
			return o.Path != "." && needs.Within(name, o.Path)
		})
		if mode, err := r.host.mode(path); err != nil || !mode.IsRegular() || pushed {
			continue
		}
		file, err := r.host.describe(path)
		build.check(err)
		if digests == nil {
			digests = map[string]string{}
		}
		digests[name] = file.SHA256
	}
	return digests
}
