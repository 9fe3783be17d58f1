package profile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
)

// A function is the same code on both sides, as far as names can tell.
type function struct {
	name string // "" for all of a file's code that has no name
	file *file  // the slower side's, if that has the function
}

func (f *function) label() string {
	return cmp.Or(f.name, "["+strings.Trim(path.Base(f.file.path), "[]")+"]")
}

var version = regexp.MustCompile(`\.so(\.[0-9]+)*$|[-_.]?[0-9]+(\.[0-9]+)+|\.cpython-[0-9]+`)

// stem returns a file's or a process's name without its folder and version, so
// that libc-2.31.so is libc.so.6 and python3.9 is python3.11.
func stem(name string) string {
	return version.ReplaceAllString(path.Base(strings.TrimSuffix(name, " (deleted)")), "")
}

// key is the same for a file on both sides.
func (f *file) key() string {
	if !f.onDisk() {
		return "\x00" + f.path // a program may be called "kernel" too
	}
	if f.stem == "" {
		f.stem = stem(f.path)
	}
	return f.stem
}

// A matcher gives each place its function.
type matcher struct {
	functions map[*place]*function
	byName    map[[2]string]*function // by file key and alias
}

// matchFunctions pairs the functions of two profiles. The slower one is first.
func matchFunctions(sides [2]*Profile) map[*place]*function {
	m := matcher{map[*place]*function{}, map[[2]string]*function{}}
	var places [2][]*place
	// If only one side has a file's debug symbols, what they name would seem to be new.
	stripped := [2]map[string]bool{{}, {}}
	for i, p := range sides {
		seen := map[*place]bool{}
		for _, s := range p.samples {
			for _, at := range s.stack {
				if !seen[at] {
					seen[at], places[i] = true, append(places[i], at)
					stripped[i][at.file.key()] = !at.file.Full
				}
			}
		}
	}
	aliases := map[*symbols.Symbol][]string{}
	namesAt := func(side int, at *place) []string {
		if at.symbol == nil || !at.symbol.Exported && stripped[1-side][at.file.key()] {
			return []string{""}
		}
		if aliases[at.symbol] == nil {
			for _, name := range at.symbol.Names {
				aliases[at.symbol] = append(aliases[at.symbol], symbols.Readable(name))
			}
		}
		return aliases[at.symbol]
	}

	for _, at := range places[0] {
		if names := namesAt(0, at); !m.findInFile(at, names) {
			m.assign(at, names, &function{names[0], at.file})
		}
	}
	var rest []*place
	paired := map[*function]bool{}
	for _, at := range places[1] {
		if m.findInFile(at, namesAt(1, at)) {
			paired[m.functions[at]] = true
		} else {
			rest = append(rest, at)
		}
	}
	// Code moves between files, as libnss_files did into libc.
	moved := map[string]*function{}
	for _, at := range places[0] {
		for _, name := range namesAt(0, at) {
			if f := m.functions[at]; name != "" && !paired[f] && at.file.path != evidence.KernelFile {
				moved[name] = cmp.Or(moved[name], f)
			}
		}
	}
	for _, at := range rest {
		names := namesAt(1, at)
		if m.findInFile(at, names) {
			continue
		}
		f := &function{names[0], at.file}
		i := slices.IndexFunc(names, func(name string) bool { return moved[name] != nil })
		if i >= 0 && at.file.path != evidence.KernelFile {
			f = moved[names[i]]
		}
		m.assign(at, names, f)
	}
	m.joinUnnamed(sides)
	return m.functions
}

// joinUnnamed deals with a file that only one side runs. Its package may have
// moved the code, so what has no name there joins the package's busiest such code.
func (m matcher) joinUnnamed(sides [2]*Profile) {
	runs, seconds := [2]map[string]bool{{}, {}}, map[*function]float64{}
	var unnamed []*function
	for i, p := range sides {
		for _, s := range p.samples {
			runs[i][s.stack[0].file.key()] = true
			if f := m.functions[s.stack[0]]; f.name == "" && f.file.pkg != "" {
				if seconds[f] += s.seconds; !slices.Contains(unnamed, f) {
					unnamed = append(unnamed, f)
				}
			}
		}
	}
	shared := func(f *function) bool { return runs[0][f.file.key()] && runs[1][f.file.key()] }
	busiest := map[string]*function{}
	for _, f := range unnamed {
		if shared(f) && seconds[f] > seconds[busiest[f.file.pkg]] {
			busiest[f.file.pkg] = f
		}
	}
	for at, f := range m.functions {
		if host := busiest[f.file.pkg]; f.name == "" && host != nil && !shared(f) {
			m.functions[at] = host
		}
	}
}

// findInFile gives a place the function of its file that has one of the names, if there is one.
func (m matcher) findInFile(at *place, names []string) bool {
	key := at.file.key()
	for _, name := range names {
		if f := m.byName[[2]string{key, name}]; f != nil {
			m.functions[at] = f
			return true
		}
	}
	return false
}

func (m matcher) assign(at *place, names []string, f *function) {
	m.functions[at] = f
	for _, name := range names {
		m.byName[[2]string{at.file.key(), name}] = f
	}
}
