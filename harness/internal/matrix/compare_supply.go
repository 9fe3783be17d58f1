package matrix

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/harness/internal/hostfile"
	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	// newerImage is for programs that were built against a newer libc than DefaultImage has.
	newerImage = "debian/trixie"
	// home is where commands start, but in a container image. There, local files lie in shelf and are linked to.
	home, shelf = "/root", "/srv/slowsince"
	// maxUnasked is what fits on the default disk beside the system. A larger folder is more likely a slip than meant.
	maxUnasked = 1 << 30
)

// A supply is what a Comparison's guests get. Each map leads from a guest path to a host path.
type supply struct {
	asked     map[string]string // with --file GUEST=HOST
	local     map[string]string // named by the commands; a relative guest path is in the folder where they start
	named     []string          // those, and the paths in them that are named too
	libraries needs.Libraries
	packages  []string
	releases  []comparedRelease // one for each image
}

func scriptsOf(all []benchmark) (scripts []string) {
	for _, b := range all {
		scripts = append(scripts, b.run, b.setup, b.prepare)
	}
	return scripts
}

func (c Comparison) supply(ctx context.Context, named needs.Named) (*supply, error) {
	s := &supply{asked: map[string]string{}, local: map[string]string{}, packages: slices.Clone(c.Packages),
		libraries: needs.Libraries{Files: map[string]string{}}}
	if err := s.addFiles(c.Files, named.Paths); err != nil {
		return nil, err
	}
	images := c.Images
	if len(images) == 0 && s.libraries.TooNew {
		images = []string{newerImage}
		c.sayf("Running on %s, since a program needs a newer libc or libstdc++ than %s has.", newerImage, DefaultImage)
	} else if len(images) == 0 {
		images = []string{DefaultImage}
	}
	c.sayFiles("Pushing", s.local)
	allDebian, anyLibraries := true, false
	var names []string
	for _, name := range images {
		p, err := comparedFile{Releases: []comparedRelease{{Image: name}}, Workloads: noWork}.plan(ctx)
		if err != nil {
			return nil, flagError(err)
		}
		spec := p.Releases[0].Image
		s.releases, names = append(s.releases, s.release(name, spec)), append(names, p.Releases[0].Name)
		allDebian, anyLibraries = allDebian && spec.Kind == image.Debian, anyLibraries || spec.OS() == image.OSLinux
	}
	if !slices.Equal(labels(names), names) { // two images may have one default name, such as "latest"
		for i, name := range labels(images) {
			s.releases[i].Name = name
		}
	}
	if anyLibraries {
		c.sayFiles("Pushing the libraries", s.libraries.Files)
	}
	for _, program := range named.Programs {
		if packages := needs.Packages(program); allDebian && !s.brings(program, packages) {
			s.packages = append(s.packages, packages...)
			c.sayf("Installing Debian's %s for the command %s.", strings.Join(packages, " and "), program)
		}
	}
	return s, nil
}

var noWork = []comparedWorkload{{Name: "none", Run: ":"}}

func (s *supply) addFiles(flags, named []string) error {
	for _, file := range flags {
		guest, host, ok := strings.Cut(file, "=")
		switch _, err := os.Stat(file); {
		case err == nil && (filepath.IsLocal(file) || path.IsAbs(file)):
			s.local[path.Clean(file)] = file
		case !ok:
			return fmt.Errorf("--file %s: there is no such file under this folder; for one elsewhere, "+
				"write GUEST=HOST, as in --file /usr/local/bin/app=../app", file)
		case !path.IsAbs(guest) || path.Clean(guest) == "/":
			return fmt.Errorf("--file %s: the guest's path must begin with a slash, "+
				"as in --file /usr/local/bin/%s=%s; a file under this folder that a command names needs no --file",
				file, path.Base(host), host)
		case s.asked[guest] != "":
			return fmt.Errorf("--file %s: another --file has the same path in the guest", file)
		default:
			s.asked[guest] = host
		}
	}
	for _, name := range named {
		if covers(s.asked, absolute(name, home)) || covers(s.local, name) {
			continue
		}
		if info, err := os.Stat(name); err == nil && info.IsDir() && sizeOf(name) > maxUnasked {
			return fmt.Errorf("a command names the folder %s, which holds more than %s; to push all of it, "+
				"add --file %[1]s", name, plan.FormatBytes(maxUnasked))
		}
		s.local[name] = name
	}
	programs := maps.Clone(s.asked)
	for _, name := range slices.Concat(named, slices.Collect(maps.Keys(s.local))) {
		if covers(s.local, name) {
			programs[name], s.named = name, append(s.named, name)
		}
	}
	for _, guest := range slices.Sorted(maps.Keys(programs)) {
		if err := s.libraries.Add(programs[guest], guest); err != nil {
			return err
		}
	}
	maps.DeleteFunc(s.libraries.Files, func(guest, _ string) bool {
		return covers(s.local, guest) || covers(s.asked, absolute(guest, home))
	})
	return nil
}

// covers reports whether a guest path is among the files, or in one of their folders.
func covers(files map[string]string, guest string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool {
		return needs.Within(guest, path.Clean(name))
	})
}

func absolute(guest, start string) string {
	if path.IsAbs(guest) {
		return guest
	}
	return path.Join(start, guest)
}

func sizeOf(host string) int64 { return hostfile.Size([]plan.File{{Host: host}}) }

// brings reports whether a program needs no more packages, since it has them or is pushed.
func (s *supply) brings(program string, packages []string) bool {
	return len(packages) == 0 || slices.Contains(s.packages, packages[0]) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(s.asked)), func(guest string) bool {
			_, err := os.Stat(filepath.Join(s.asked[guest], program))
			_, errInBin := os.Stat(filepath.Join(s.asked[guest], "bin", program))
			return path.Base(guest) == program || err == nil || errInBin == nil
		})
}

// release returns an image with the local files. A container image has a working directory of its own, and
// what it holds there is what the user wants to compare, so a local file only fills a gap.
func (s *supply) release(name string, spec image.Spec) comparedRelease {
	r := comparedRelease{Image: name, Files: map[string]string{}}
	files, start := maps.Clone(s.local), home
	if spec.OS() == image.OSLinux {
		maps.Copy(files, s.libraries.Files)
	}
	if spec.Kind == image.Container {
		start = shelf
	}
	var size int64
	for _, guest := range slices.Sorted(maps.Keys(files)) {
		r.Files[absolute(guest, start)], size = files[guest], size+sizeOf(files[guest])
	}
	for _, name := range seq.Distinct(s.named) {
		if start == shelf && !path.IsAbs(name) {
			r.Setup += linkScript(name)
		}
	}
	if r.Setup != "" {
		r.Setup += `/.slowsince/bin/chown -R "$SLOWSINCE_USER" ` + shelf
	}
	if size > maxUnasked { // the size is part of an image's key, so it grows in few steps
		r.Machine = map[string]string{"disk": plan.FormatBytes(2 << bits.Len64(uint64(size)))}
	}
	return r
}

func linkScript(name string) string {
	const link = `[ -e "$f" ] || { /.slowsince/bin/mkdir -p "$(/.slowsince/bin/dirname "$f")"; ` +
		`/.slowsince/bin/ln -s "` + shelf + `/$f" "$f"; }`
	return fmt.Sprintf("f=%s; %s\n", process.Quote("./"+name), link)
}

func (c Comparison) sayf(format string, args ...any) {
	if c.Say != nil {
		c.Say(fmt.Sprintf(format, args...))
	}
}

func (c Comparison) sayFiles(start string, files map[string]string) {
	const most = 12
	names := slices.Sorted(maps.Values(files))
	if i := slices.Index(names, "."); i >= 0 {
		names[i] = "this whole folder"
	}
	if len(names) > most {
		names = append(names[:most-1], fmt.Sprintf("and %d more", len(names)-most+1))
	}
	if len(names) > 0 {
		c.sayf("%s %s.", start, strings.Join(names, ", "))
	}
}
