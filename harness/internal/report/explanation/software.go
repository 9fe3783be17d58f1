package explanation

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/phrase"
	"github.com/slowsince/slowsince/internal/seq"
)

func origin(b evidence.Binary) string {
	switch {
	case b.Pushed:
		return b.Path + " (pushed)"
	case b.Package != "":
		return strings.TrimSpace(b.Package + " " + b.Version)
	}
	return b.Path
}

func (e writer) softwareSection() section {
	s := e.newSection("What changed", evidence.OfSoftware)
	table := e.newTable("", false, doc.Column{Title: "content"})
	a, b := e.Software[0], e.Software[1]
	var changed []string
	if a.Kernel != "" && b.Kernel != "" {
		state := "same version"
		if a.Kernel != b.Kernel {
			state, changed = "differs", append(changed, "the kernel")
		}
		table.Add("kernel", a.Kernel, b.Kernel, state)
	}
	roles := map[string][2][]evidence.Binary{}
	for i, side := range e.Software {
		for _, b := range side.Loaded {
			pair := roles[evidence.Role(b.Path)]
			pair[i] = append(pair[i], b)
			roles[evidence.Role(b.Path)] = pair
		}
	}
	unknown := len(roles) == 0
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		pair := roles[role]
		state := compareBinaries(pair[0], pair[1])
		table.Add(roleLabel(role, pair), origins(pair[0]), origins(pair[1]), state)
		if unknown = unknown || state == "unknown"; state != "same" && state != "unknown" {
			if name := changeName(role, pair); !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
	}
	for _, path := range evidence.DifferingPaths(a.Pushed, b.Pushed) {
		if !loadedFrom(roles, path) {
			table.Add(path, pushedAs(a, path), pushedAs(b, path), "differs")
			changed = append(changed, "the pushed "+path)
		}
	}
	s.figures = doc.Doc{table}
	if c := e.Calls; c != nil && (!c.Traces[0].Complete() || !c.Traces[1].Complete()) {
		s.note("A trace is incomplete, so programs and libraries may be missing.")
		unknown = true
	}
	who := "for the command"
	if a.Servers && b.Servers {
		who += " and any servers"
	} else if !unknown {
		s.note("Servers that a setup started were not looked at.")
	}
	setups := ""
	if a.Setup != b.Setup && a.Setup != "" && b.Setup != "" {
		setups = " Their setup scripts differ."
	}
	if len(changed) > 0 {
		s.conclude("Of what the command runs on, the two sides differ in %s.%s", phrase.List(changed), setups)
	} else if !unknown && !e.profileSawOther() {
		s.conclude("Both sides load the same programs and libraries %s, on the same version of the kernel.%s",
			who, setups)
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		e.noteStatic(&s, role, roles[role])
	}
	return s
}

// profileSawOther reports whether much of the step lies in a file that is in
// neither list, such as a program that a server runs for each request.
func (e writer) profileSawOther() bool {
	loaded := slices.Concat(e.Software[0].Loaded, e.Software[1].Loaded)
	return e.Profile != nil && slices.ContainsFunc(e.Profile.Files.Grown(), func(row evidence.Share) bool {
		same := func(b evidence.Binary) bool { return evidence.Role(b.Path) == evidence.Role(row.File) }
		return path.IsAbs(row.File) && row.Extra > leastExtra*e.Profile.Step() && !slices.ContainsFunc(loaded, same)
	})
}

// noteStatic keeps a reader from clearing libc just because no list has it.
func (e writer) noteStatic(s *section, role string, pair [2][]evidence.Binary) {
	var sides []string
	for i, name := range e.names() {
		if slices.ContainsFunc(pair[i], func(b evidence.Binary) bool { return b.Static }) {
			sides = append(sides, name)
		}
	}
	if len(sides) > 0 && compareBinaries(pair[0], pair[1]) != "same" {
		s.conclude("On %s, %s is statically linked: the program contains its libc or runtime, "+
			"so a change there shows as a change of %[2]s.", phrase.List(sides), role)
	}
}

func roleLabel(role string, pair [2][]evidence.Binary) string {
	if slices.ContainsFunc(slices.Concat(pair[0], pair[1]), func(b evidence.Binary) bool { return !b.Server }) {
		return role
	}
	return role + " (server)"
}

// loadedFrom reports whether a pushed file already has a row, as a program or library that differs.
func loadedFrom(roles map[string][2][]evidence.Binary, file string) bool {
	pair := roles[evidence.Role(file)]
	state := compareBinaries(pair[0], pair[1])
	return len(pair[0])+len(pair[1]) > 0 && state != "same" && state != "unknown"
}

func pushedAs(side evidence.Software, path string) string {
	for _, f := range slices.Backward(side.Pushed) {
		if f.Guest == path {
			return fmt.Sprintf("pushed, %.8s", f.SHA256)
		}
	}
	return "not pushed"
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
	return seq.Distinct(seq.Map(binaries, text))
}
