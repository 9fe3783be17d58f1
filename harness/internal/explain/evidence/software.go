package evidence

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/plan"
)

// Software is what ran on one side.
type Software struct {
	Kernel string   `json:"kernel,omitempty"`
	Loaded []Binary `json:"loaded,omitempty"`
	// Servers is whether Loaded covers the processes that were running beside the command.
	Servers bool        `json:"servers,omitempty"`
	Pushed  []plan.File `json:"pushed,omitempty"` // without their host paths
	Setup   string      `json:"setup,omitempty"`  // a digest of the release's and the variant's scripts
}

// A Binary is a program or library that the command or a server loaded.
type Binary struct {
	Path    string `json:"path"`
	Package string `json:"package,omitempty"`
	Version string `json:"version,omitempty"`
	MD5     string `json:"md5,omitempty"`    // the one digest that every guest can compute
	Pushed  bool   `json:"pushed,omitempty"` // by the matrix file, so it is no package's
	Server  bool   `json:"server,omitempty"` // only a server loaded it
	Static  bool   `json:"static,omitempty"` // a program that needs no run-time linker
	// Link is the path that it was run by, if that has another name, and LinkPackage what installed that.
	Link        string `json:"link,omitempty"`
	LinkPackage string `json:"link_package,omitempty"`
}

var (
	// libraryVersion matches the end of libc.so.6 and of libc-2.31.so.
	libraryVersion = regexp.MustCompile(`(-\d+\.[\d.]+)?\.so(\.[\d.]+)?$`)
	// linker matches the run-time linker: ld-2.31.so, ld-linux-x86-64.so.2, ld-elf.so.1.
	linker = regexp.MustCompile(`^ld-.*\.so$`)
)

// Role is what a program or library is called on both sides, wherever each keeps it.
func Role(file string) string {
	return linker.ReplaceAllString(libraryVersion.ReplaceAllString(path.Base(file), ".so"), "ld.so")
}

// Within reports whether a file is at a path or under it. /lib may be a link to /usr/lib.
func Within(file, top string) bool {
	return strings.HasPrefix(strings.TrimPrefix(file, "/usr")+"/", strings.TrimPrefix(top, "/usr")+"/")
}

// DifferingPaths returns the guest paths to which two lists push different things.
func DifferingPaths(a, b []plan.File) []string {
	pushed := map[string][2]plan.File{}
	for i, files := range [2][]plan.File{a, b} {
		for _, f := range files {
			pair := pushed[f.Guest]
			f.Host = ""
			pair[i] = f
			pushed[f.Guest] = pair
		}
	}
	maps.DeleteFunc(pushed, func(_ string, pair [2]plan.File) bool { return pair[0] == pair[1] })
	return slices.Sorted(maps.Keys(pushed))
}
