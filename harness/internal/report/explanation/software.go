package explanation

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
)

var (
	// libraryVersion matches the end of libc.so.6 and of libc-2.31.so.
	libraryVersion = regexp.MustCompile(`(-\d+\.[\d.]+)?\.so(\.[\d.]+)?$`)
	// linker matches the run-time linker: ld-2.31.so, ld-linux-x86-64.so.2, ld-elf.so.1.
	linker = regexp.MustCompile(`^ld-.*\.so$`)
)

// role is what a binary is called on both sides, wherever each keeps it.
func role(b evidence.Binary) string {
	return linker.ReplaceAllString(libraryVersion.ReplaceAllString(path.Base(b.Path), ".so"), "ld.so")
}

func origin(b evidence.Binary) string {
	switch {
	case b.Pushed:
		return b.Path + " (pushed)"
	case b.Package != "":
		return strings.TrimSpace(b.Package + " " + b.Version)
	}
	return b.Path
}

func (e writer) softwareSection() Section {
	s := e.newSection("What changed", evidence.OfSoftware)
	table := e.newTable("", false, doc.Column{Title: "content"})
	var changed []string
	if a, b := e.Software[0].Kernel, e.Software[1].Kernel; a != "" && b != "" {
		state := "same version"
		if a != b {
			state, changed = "differs", append(changed, "the kernel")
		}
		table.Add("kernel", a, b, state)
	}
	roles := map[string][2][]evidence.Binary{}
	for i, side := range e.Software {
		for _, b := range side.Loaded {
			pair := roles[role(b)]
			pair[i] = append(pair[i], b)
			roles[role(b)] = pair
		}
	}
	unknown := len(roles) == 0
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		pair := roles[role]
		state := compareBinaries(pair[0], pair[1])
		table.Add(role, origins(pair[0]), origins(pair[1]), state)
		if unknown = unknown || state == "unknown"; state != "same" && state != "unknown" {
			if name := changeName(role, pair); !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
	}
	s.Table = table
	if c := e.Calls; c != nil && (!c.Traces[0].Complete() || !c.Traces[1].Complete()) {
		s.note("A trace is incomplete, so programs and libraries may be missing.")
		unknown = true
	}
	if len(changed) > 0 {
		s.conclude("Of what the command runs on, the two sides differ in %s.", phrase.List(changed))
	} else if !unknown {
		s.conclude("Both sides load the same programs and libraries, on the same version of the kernel.")
	}
	return s
}

// changeName is what a bug report would name: the package, unless both sides load one version of it.
func changeName(role string, pair [2][]evidence.Binary) string {
	all := slices.Concat(pair[0], pair[1])
	packages := distinct(all, func(b evidence.Binary) string { return b.Package })
	if len(packages) == 1 && packages[0] != "" && origins(pair[0]) != origins(pair[1]) {
		return packages[0]
	}
	return role
}

func compareBinaries(a, b []evidence.Binary) string {
	digest := func(b evidence.Binary) string { return b.MD5 }
	x, y := distinct(a, digest), distinct(b, digest)
	switch {
	case len(a) == 0 || len(b) == 0:
		return "on one side only"
	case x[0] == "" || y[0] == "":
		return "unknown"
	case slices.Equal(x, y):
		return "same"
	}
	return "differs"
}

func origins(binaries []evidence.Binary) string {
	return cmp.Or(strings.Join(distinct(binaries, origin), ", "), "not loaded")
}

func distinct(binaries []evidence.Binary, text func(evidence.Binary) string) []string {
	var all []string
	for _, b := range binaries {
		all = append(all, text(b))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
