package explain

import (
	"cmp"
	"context"
	"crypto/md5"
	_ "embed" // for the script
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
)

//go:embed scripts/software.sh
var softwareScript string

// These bound what a guest can make us wait for and keep.
const (
	softwareTime = 2 * time.Minute
	maxBinaries  = 400
	maxText      = 400 // bytes of a name or a version
)

// inspect finds what each side runs on, from its trace.
func (x *Explainer) inspect(ctx context.Context, sides [2]*side, e *evidence.Explanation) error {
	if !sides[0].traced {
		if a, b := x.inspected[e.Cells[0].Key()], x.inspected[e.Cells[1].Key()]; a != nil && b != nil {
			sides[0].software, sides[0].used, sides[1].software, sides[1].used = a.software, a.used, b.software, b.used
			return nil
		}
		if err := x.trace(ctx, sides, e); err != nil {
			return err
		}
	}
	if x.inspected == nil {
		x.inspected = map[string]*side{}
	}
	if e.Calls != nil && e.Calls.Traces[0].Complete() && e.Calls.Traces[1].Complete() {
		x.inspected[e.Cells[0].Key()], x.inspected[e.Cells[1].Key()] = sides[0], sides[1]
	}
	return x.both(sides, func(_ int, s *side) error { return s.identify(ctx) })
}

// identify asks a guest about its kernel, its servers and the files that the command loaded.
func (s *side) identify(ctx context.Context) error {
	answer, err := s.ask(ctx, "inspect", script.With(softwareScript, s.loaded...), softwareTime)
	if err != nil {
		return s.tolerate(err, evidence.Gap{Topic: evidence.OfSoftware})
	}
	s.software = parseSoftware(answer)
	s.software.Kernel += s.kernelChanges()
	s.software.Pushed = plan.Layer{Files: pushed(s.recipe)}.Portable().Files
	s.software.Servers = s.recipe.Image.OS() == image.OSLinux
	var scripts []string
	for _, l := range s.recipe.Layers {
		if l.Setup != "" {
			scripts = append(scripts, l.Setup)
		}
	}
	s.software.Setup = plan.Digest(scripts)
	for _, f := range pushed(s.recipe) {
		sum, err := hostMD5(f.Host) // a setup may have moved it
		if err != nil {
			return err
		}
		for i, b := range s.software.Loaded {
			if b.MD5 == sum || b.Package == "" && evidence.Within(b.Path, f.Guest) {
				b.Package, b.Version, b.Pushed = "", "", true
				s.software.Loaded[i] = b
			}
		}
	}
	return nil
}

// pushed returns the files that a recipe's guest is given.
func pushed(r plan.Recipe) (files []plan.File) {
	for _, l := range r.Layers {
		files = append(files, l.Files...)
	}
	return append(files, r.Workload.Files...)
}

// kernelChanges names what the matrix file did to the kernel, which its version does not show.
func (s *side) kernelChanges() string {
	text := s.recipe.Image.KernelChanges()
	for _, f := range pushed(s.recipe) {
		if strings.HasPrefix(f.Guest, "/boot/") {
			text += fmt.Sprintf(", pushed %s %.8s", f.Guest, f.SHA256)
		}
	}
	return text
}

func parseSoftware(text string) evidence.Software {
	var software evidence.Software
	owners, versions := map[string]string{}, map[string]string{}
	last := -1
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line[:min(len(line), maxText)], "\n"), " ")
		first, second, _ := strings.Cut(rest, " ")
		switch kind {
		case "kernel":
			software.Kernel = rest
		case "file", "server":
			last = slices.IndexFunc(software.Loaded, func(b evidence.Binary) bool { return b.Path == second })
			if last < 0 && len(software.Loaded) < maxBinaries {
				last = len(software.Loaded)
				binary := evidence.Binary{Path: second, MD5: first, Server: kind == "server"}
				software.Loaded = append(software.Loaded, binary)
			}
		case "link", "static": // of the file before
			if last >= 0 && kind == "link" {
				software.Loaded[last].Link = rest
			} else if last >= 0 {
				software.Loaded[last].Static = true
			}
		case "owner": // "libc6:amd64: /lib/x", or a line on a diversion, which has no colon there
			if name, _, found := strings.Cut(first, ":"); found {
				owners[second] = name
			}
		case "version":
			versions[first] = second
		}
	}
	owner := func(path string) string { return cmp.Or(owners[path], owners[strings.TrimPrefix(path, "/usr")]) }
	for i := range software.Loaded {
		b := &software.Loaded[i]
		b.Package, b.Version, b.LinkPackage = owner(b.Path), versions[owner(b.Path)], owner(b.Link)
	}
	return software
}

// hostMD5 returns "" for a folder.
func hostMD5(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := md5.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
