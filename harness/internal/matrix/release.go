package matrix

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

var (
	releaseKeys = slices.Concat([]string{"name"}, imageKeys,
		[]string{"git", "versions", "packages", "files", "setup", "reboot"})
	variantKeys = []string{"name", "only", "files", "setup", "reboot"}
)

// shorthand reads a lone scalar as a mapping with that one key.
func (v value) shorthand(key string, keys []string) fields {
	if v.is(yaml.ScalarNode) {
		return fields{v, map[string]value{key: v}}
	}
	return v.fields(keys)
}

// releases reads one entry, which with "git" or "versions" stands for several.
func (r *reader) releases(v value, base machine, names nameSet) []plan.Release {
	f := v.shorthand("image", releaseKeys)
	release := imageAndMachine(f, base)
	release.Packages = addPackages(nil, f.get("packages"))
	if len(release.Packages) > 0 {
		checkPackages(f.get("packages"), release, `push the program with "files"`)
	}
	if name := f.get("name"); name.present() {
		release.Name = name.name()
	}
	var all []plan.Release
	if f.get("git").present() || f.get("versions").present() {
		all = r.generated(f, release)
	} else {
		release.Layer = change(f)
		all = append(all, release)
	}
	for _, each := range all {
		names.claim(each.Name, "release", f)
	}
	return all
}

func change(f fields) plan.Layer {
	return plan.Layer{Files: f.get("files").files(), Setup: f.get("setup").script(), Reboot: f.get("reboot").boolean()}
}

func (r *reader) variant(v value, names nameSet) plan.Variant {
	f := v.fields(variantKeys)
	variant := plan.Variant{Name: f.require("name", "name: tuned").name(), Only: r.only(f.get("only")),
		Layer: change(f)}
	names.claim(variant.Name, "variant", f)
	return variant
}

func (r *reader) only(v value) []string {
	var names []string
	for _, item := range v.oneOrMore() {
		if name := item.reference("release", r.plan.ReleaseNames()); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// reference returns one of the names that the file has given. A release may
// take its name from an image's, so letter case counts only where it must.
func (v value) reference(kind string, names []string) string {
	text := v.text()
	if !v.present() || slices.Contains(names, text) || v.r.unlisted && kind == "release" {
		return text
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, text) })
	if len(alike) == 1 && kind == "release" {
		return alike[0]
	}
	v.failf("unknown %s %s; %s", kind, quote(text), suggest(text, names))
	return ""
}
