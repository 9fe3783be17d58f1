package needs

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// spareFolder is where a guest's loader looks last, so a library of the host's that is put there
// only stands in for one that the guest lacks.
const spareFolder = "/usr/lib"

// glibc matches the parts of the C library, which work only with the loader that they were built with.
var glibc = regexp.MustCompile(`^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl))\.so\.\d$`)

// Libraries gathers the shared libraries of local programs, as Linux's loader would find them.
type Libraries struct {
	// Files maps their paths in the guest to those on the host.
	Files map[string]string
	// TooNew is set if one of the programs or libraries needs more than bookworm's libc or libstdc++.
	TooNew bool
}

// A place is a file or a folder on the host, and its path in the guest.
type place struct{ host, guest string }

// Add takes a file that is pushed from host to guest. Anything but a dynamic x86-64 program or library is passed over.
func (l *Libraries) Add(host, guest string) error { return l.add(place{host, guest}, nil) }

func (l *Libraries) add(file place, inherited []place) error {
	object, err := elf.Open(file.host)
	if err != nil {
		return nil //nolint:nilerr // most files are no programs
	}
	defer object.Close()
	if object.Machine != elf.EM_X86_64 {
		return nil
	}
	symbols, _ := object.ImportedSymbols() // a static program has none
	l.TooNew = l.TooNew || slices.ContainsFunc(symbols, func(s elf.ImportedSymbol) bool { return tooNew(s.Version) })
	if loader := interpreter(object); loader != "" && loader != "/lib64/ld-linux-x86-64.so.2" && isObject(loader) {
		l.Files[loader] = loader
	}
	// RPATH also holds for the libraries' own libraries. RUNPATH does not, and overrides it.
	inherited = append(searchPath(object, elf.DT_RPATH, file), inherited...)
	folders := searchPath(object, elf.DT_RUNPATH, file)
	if folders == nil {
		folders = inherited
	}
	names, _ := object.ImportedLibraries()
	for _, name := range names {
		found, ok := find(name, folders)
		if other := l.Files[found.guest]; !ok || sameFile(other, found.host) {
			continue
		} else if other != "" {
			return fmt.Errorf("%s and %s would both be %s in the guest; "+
				"keep each program in a folder with its libraries",
				other, found.host, found.guest)
		}
		l.Files[found.guest] = found.host
		if err := l.add(found, inherited); err != nil {
			return err
		}
	}
	return nil
}

// tooNew knows that bookworm has glibc 2.36 and the libstdc++ of GCC 12.
func tooNew(version string) bool {
	for prefix, newest := range map[string]int{"GLIBC_2.": 36, "GLIBCXX_3.4.": 30, "CXXABI_1.3.": 13} {
		if rest, ok := strings.CutPrefix(version, prefix); ok {
			n, _ := strconv.Atoi(rest) // 2.2.5 is old
			return n > newest
		}
	}
	return false
}

func interpreter(object *elf.File) string {
	for _, segment := range object.Progs {
		if segment.Type == elf.PT_INTERP {
			text, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			return strings.TrimRight(string(text), "\x00")
		}
	}
	return ""
}

// searchPath returns the folders that an object names for its libraries, but for the system's own.
func searchPath(object *elf.File, tag elf.DynTag, file place) (folders []place) {
	lists, _ := object.DynString(tag)
	real, _ := filepath.EvalSymlinks(file.host) // it has been opened
	real, _ = filepath.Abs(real)
	for _, folder := range filepath.SplitList(strings.Join(lists, ":")) {
		from := func(file string) string {
			return strings.NewReplacer("$ORIGIN", path.Dir(file), "${ORIGIN}", path.Dir(file)).Replace(folder)
		}
		host, guest := path.Clean(from(real)), path.Clean(from(file.guest))
		if !slices.Contains(system, strings.TrimSuffix(host, multiarch)) {
			folders = append(folders, place{host, guest})
		}
	}
	return folders
}

const multiarch = "/x86_64-linux-gnu"

// find looks in an object's own folders, and then where the host keeps libraries. A guest path may be relative.
func find(name string, own []place) (place, bool) {
	if strings.Contains(name, "/") {
		return place{name, path.Clean(name)}, isObject(name)
	}
	folders := slices.Clone(own)
	if !glibc.MatchString(name) {
		for _, folder := range hostFolders() {
			folders = append(folders, place{folder, spareFolder})
		}
	}
	for _, folder := range folders {
		if file := filepath.Join(folder.host, name); isObject(file) {
			return place{file, path.Join(folder.guest, name)}, true
		}
	}
	return place{}, false
}

func hostFolders() []string {
	folders := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	lists, _ := filepath.Glob("/etc/ld.so.conf.d/*.conf")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		folders = append(folders, slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
			return !path.IsAbs(line)
		})...)
	}
	return append(folders, "/usr/lib64", "/usr/lib")
}

func isObject(file string) bool {
	object, err := elf.Open(file)
	if err != nil {
		return false
	}
	defer object.Close()
	return object.Machine == elf.EM_X86_64
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
