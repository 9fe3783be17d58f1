// Package dbgsym fetches the debug files of Debian's stripped programs and libraries. It leaves the
// archive to the host's apt, which checks signatures and knows the host's proxy, and it installs nothing.
package dbgsym

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/process"
)

const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// An Archive is where the packages of one release come from.
type Archive struct {
	Mirror      string // "" for Debian's own
	Suite, Arch string // such as bookworm and amd64; both may come from a guest
}

var word = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// sources returns two lists of mirrors with their suites, to be searched in turn. A few packages, libc6 among
// them, have their symbols in the main archive. The others have them in its twin, whose name ends in "-debug".
func (a Archive) sources(mirror string) (lists [2][]string) {
	for i, debug := range []string{"", "-debug"} {
		lists[i] = []string{strings.TrimRight(mirror, "/") + debug + " " + a.Suite + debug}
		if a.Mirror == "" { // as in an image, only the default comes with security updates
			lists[i] = append(lists[i], mirror+"-security"+debug+" "+a.Suite+"-security"+debug)
		}
	}
	return lists
}

func key(buildID string) cache.Key {
	return cache.Key{Kind: cache.Builds, Label: "debug symbols", Inputs: []string{buildID}}
}

// Tables returns the symbols of the files with the given build ids. If some are missing, the error says why.
func (a Archive) Tables(ctx context.Context, c *cache.Cache, ids []string) (map[string]*symbols.Table, error) {
	if !word.MatchString(a.Suite) || !word.MatchString(a.Arch) {
		return nil, fmt.Errorf("%.40q is no release of Debian", a.Suite+" "+a.Arch)
	}
	tables := map[string]*symbols.Table{}
	missing := readCached(ctx, c, ids, tables)
	mirror := a.Mirror
	var trouble error
	if mirror == "" && len(missing) > 0 {
		if mirror, trouble = defaultMirror(ctx); trouble != nil {
			return tables, trouble
		}
	}
	for _, sources := range a.sources(mirror) {
		if len(missing) > 0 {
			trouble = cmp.Or(a.fetch(ctx, c, sources, missing), trouble)
			missing = readCached(ctx, c, missing, tables)
		}
	}
	if len(missing) == 0 {
		return tables, nil
	}
	return tables, cmp.Or(trouble, errors.New("the archive has none for this build, which an update may have replaced"))
}

// readCached adds to tables what the cache has, and returns the other ids.
func readCached(ctx context.Context, c *cache.Cache, ids []string, tables map[string]*symbols.Table) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		entry, _ := c.Find(ctx, key(id)) // storing the file will tell what is wrong with the cache
		if entry == nil {
			return false
		}
		defer entry.Close()
		f, err := os.Open(entry.Path("debug"))
		if err != nil {
			return false
		}
		defer f.Close()
		if table, err := symbols.ReadELF(f); err == nil && table.BuildID == id {
			tables[id] = table
		}
		return tables[id] != nil
	})
}

// fetch puts into the cache those of the debug files that the sources have.
func (a Archive) fetch(ctx context.Context, c *cache.Cache, sources, ids []string) error {
	dir, err := os.MkdirTemp("", "slowsince-symbols-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := a.configure(dir, sources); err != nil {
		return err
	}
	// One source that is out of reach leaves the lists of the others.
	unreachable := run(ctx, dir, "update", "-qq", "--error-on=any")
	packages, err := findPackages(dir, ids)
	if err != nil || len(packages) == 0 {
		return cmp.Or(err, unreachable)
	}
	if err := run(ctx, dir, append([]string{"download", "-qq", "--"}, packages...)...); err != nil {
		return err
	}
	debs, _ := filepath.Glob(filepath.Join(dir, "*.deb"))
	for _, deb := range debs {
		if err := unpack(ctx, c, deb, ids); err != nil {
			return err
		}
	}
	return unreachable
}

// configure gives apt a state of its own in dir. It keeps the host's other settings, but none of its hooks.
func (a Archive) configure(dir string, sources []string) error {
	var list strings.Builder
	for _, source := range sources {
		fmt.Fprintf(&list, "deb [arch=%s signed-by=%s] %s main\n", a.Arch, keyring, source)
	}
	config := fmt.Sprintf(`Dir::State "%s"; Dir::Cache "%[1]s"; Dir::State::Status "/dev/null";
Dir::Etc::SourceList "%[1]s/sources.list"; Dir::Etc::SourceParts "-";
Dir::Etc::Preferences "-"; Dir::Etc::PreferencesParts "-";
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architecture "%[2]s"; APT::Sandbox::User "root";
Acquire::Languages "none"; Acquire::GzipIndexes "false"; Acquire::Retries "1"; Acquire::http::Timeout "15";
`, dir, a.Arch)
	return errors.Join(os.MkdirAll(filepath.Join(dir, "lists", "partial"), 0o700),
		os.WriteFile(filepath.Join(dir, "sources.list"), []byte(list.String()), 0o600),
		os.WriteFile(filepath.Join(dir, "apt.conf"), []byte(config), 0o600))
}

var complaint = regexp.MustCompile(`(?m)^E: (.*)`)

// run runs apt in dir. Its error is apt's first complaint.
func run(ctx context.Context, dir string, args ...string) error {
	cmd, said := exec.Command("apt-get", append([]string{"-c", "apt.conf"}, args...)...), process.NewTail(16<<10)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "LC_ALL=C"), said
	err := process.Run(ctx, cmd)
	if m := complaint.FindStringSubmatch(said.String()); err != nil && m != nil {
		return errors.New("apt: " + m[1])
	}
	return err
}

// findPackages returns as NAME=VERSION the packages that apt's lists name for any of the ids.
func findPackages(dir string, ids []string) (packages []string, err error) {
	lists, _ := filepath.Glob(filepath.Join(dir, "lists", "*_Packages"))
	for _, list := range lists {
		f, err := os.Open(list)
		if err != nil {
			return nil, err
		}
		lines, name, version := bufio.NewScanner(f), "", ""
		lines.Buffer(nil, 16<<20) // a kernel's package lists thousands of ids on a line
		for lines.Scan() {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "Package":
				name = value
			case "Version":
				version = value
			case "Build-Ids":
				if slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(value, id) }) {
					packages = append(packages, name+"="+version)
				}
			}
		}
		if err := errors.Join(lines.Err(), f.Close()); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

var debugFile = regexp.MustCompile(`/\.build-id/([0-9a-f]{2})/([0-9a-f]+)\.debug$`)

// unpack caches a package's debug files for the ids.
func unpack(ctx context.Context, c *cache.Cache, deb string, ids []string) error {
	files := process.Stream(ctx, "dpkg-deb", "--fsys-tarfile", deb)
	defer files.Close()
	return fileio.EachMember(files, func(h *tar.Header, content io.Reader) error {
		m := debugFile.FindStringSubmatch(h.Name)
		if m == nil || h.Typeflag != tar.TypeReg || !slices.Contains(ids, m[1]+m[2]) {
			return nil
		}
		entry, err := c.Get(ctx, key(m[1]+m[2]), func(dir string) error {
			return fileio.Create(filepath.Join(dir, "debug"), content)
		})
		if err == nil {
			entry.Close()
		}
		return err
	})
}
