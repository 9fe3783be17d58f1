package swap

import (
	"maps"
	"slices"
	"strings"

	"pault.ag/go/debian/dependency"
	"pault.ag/go/debian/version"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
)

// maxPackages bounds a guest's list. A full desktop has about 3000.
const maxPackages = 5000

// A database is an image's installed packages, by name.
type database map[string]installed

type installed struct {
	version  string
	depends  []dependency.Relation
	provides []dependency.Possibility
}

// add reads a line of inventory.sh: name, version, provides and depends, between tabs.
func (db database) add(line string) {
	fields := strings.Split(line, "\t")
	if len(fields) < 4 || len(db) == maxPackages || len(fields[0])+len(fields[1]) > maxName {
		return
	}
	p := installed{version: fields[1]}
	for i, field := range fields[2:] {
		list, err := dependency.Parse(field)
		if err != nil {
			continue // at worst a mixture lacks something, and is skipped
		}
		if i == 0 {
			p.provides = list.GetAllPossibilities()
		} else {
			p.depends = append(p.depends, list.Relations...)
		}
	}
	db[fields[0]] = p
}

// providers returns the packages that satisfy a relation, in the order of its alternatives.
func (db database) providers(r dependency.Relation, virtual map[string][]string) (names []string) {
	for _, want := range r.Possibilities {
		if p, ok := db[want.Name]; ok && allows(want, p.version) {
			names = append(names, want.Name)
		}
		for _, name := range virtual[want.Name] {
			if slices.ContainsFunc(db[name].provides, func(has dependency.Possibility) bool {
				return has.Name == want.Name &&
					(want.Version == nil || has.Version != nil && allows(want, has.Version.Number))
			}) {
				names = append(names, name)
			}
		}
	}
	return names
}

func allows(want dependency.Possibility, number string) bool {
	v, err := version.Parse(number)
	return want.Version == nil || err == nil && want.Version.SatisfiedBy(v)
}

// virtual returns the packages that provide each name.
func (db database) virtual() map[string][]string {
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(db)) {
		for _, has := range db[name].provides {
			names[has.Name] = append(names[has.Name], name)
		}
	}
	return names
}

// packageParts returns a part for each of the donor's packages that the base has
// not got in that version. As in an upgrade, a package needs the dependencies that
// the base does not satisfy, and the packages whose own dependency it would break.
func packageParts(base, donor database) map[string]*part {
	parts := map[string]*part{}
	for name, p := range donor {
		if old := base[name].version; old != p.version {
			parts[name] = &part{follower: true,
				Part: evidence.Part{Kind: evidence.PackagePart, Name: name, Versions: [2]string{old, p.version}}}
		}
	}
	need := func(p, other *part) {
		if p != nil && other != nil && p != other && !slices.Contains(p.needs, other) {
			p.needs = append(p.needs, other)
		}
	}
	inBase, inDonor := base.virtual(), donor.virtual()
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		for _, r := range donor[name].depends {
			if from := donor.providers(r, inDonor); len(from) > 0 && len(base.providers(r, inBase)) == 0 {
				need(parts[name], parts[from[0]])
			}
		}
		for _, r := range base[name].depends {
			from := base.providers(r, inBase)
			if len(from) == 1 && !slices.Contains(donor.providers(r, inDonor), from[0]) {
				need(parts[from[0]], parts[name])
			}
		}
	}
	return parts
}
