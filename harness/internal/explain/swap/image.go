package swap

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/explain/script"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

//go:embed scripts/inventory.sh
var inventoryScript string

// These bound what a guest can make us keep, and the arguments of a script.
const (
	maxName      = 400 // bytes
	maxDataFiles = 2000
)

// An inventory is what an image holds before any layer.
type inventory struct {
	kernel, build   string
	packages        database
	files           map[string]bool   // of those that were loaded
	digests, owners map[string]string // by path, of the other files that were used
}

// bare returns the recipe for a side's image alone.
func bare(r plan.Recipe) plan.Recipe {
	r.Layers, r.Unit.Series = nil, plan.Series{Workload: "image"}
	r.Workload = plan.Workload{Name: "image", Run: ":", OKExit: []int{0}, Timeout: time.Minute}
	return r
}

// imageParts returns the parts in which the images differ, as far as the command uses them.
func (x *Experiment) imageParts(ctx context.Context) ([]*part, error) {
	a, b := x.Base.Recipe.Image, x.Donor.Recipe.Image
	switch {
	case x.Base.Image.ID == x.Donor.Image.ID:
		return nil, nil
	case a.OS() == image.OSFreeBSD || b.OS() == image.OSFreeBSD:
		x.Gap(evidence.Gap{Topic: evidence.OfSwap, Cause: evidence.OneSystem})
		return nil, nil
	case a.Arch != b.Arch:
		x.Gap(evidence.Gap{Topic: evidence.OfSwap, Cause: evidence.OtherArch})
		return nil, nil
	}
	base, err := x.inventory(ctx, x.Base)
	if err != nil {
		return nil, err
	}
	donor, err := x.inventory(ctx, x.Donor)
	if err != nil {
		return nil, err
	}
	parts := x.softwareParts(base, donor)
	switch from, to := x.Donor.Image, x.Base.Image; {
	case base.kernel == donor.kernel && base.build == donor.build:
	case from.GuestKernel == "" || to.GuestKernel == "":
		x.Gap(evidence.Gap{Topic: evidence.OfSwap, Cause: evidence.FixedKernel})
	default:
		kernel := evidence.Part{Kind: evidence.KernelPart, Versions: [2]string{base.kernel, donor.kernel}}
		parts = append(parts, &part{Part: kernel,
			copies: []fileCopy{{from.GuestKernel, to.GuestKernel}, {from.GuestInitrd, to.GuestInitrd}}})
	}
	return parts, nil
}

func (x *Experiment) inventory(ctx context.Context, s Side) (inventory, error) {
	paths := seq.Map(s.Loaded, func(b evidence.Binary) string { return b.Path })
	paths = append(append(paths, "--"), x.dataFiles()...)
	var answer strings.Builder
	err := x.Ask(ctx, bare(s.Recipe), script.With(inventoryScript, paths...), script.Bounded(&answer, script.MaxAnswer))
	if err != nil {
		return inventory{}, err
	}
	inv := parseInventory(answer.String())
	if own := kernelOf(s.Recipe).SHA256; own != "" {
		inv.kernel += fmt.Sprintf(" (own build %.8s)", own)
	}
	return inv, nil
}

func parseInventory(text string) inventory {
	inv := inventory{packages: database{}, files: map[string]bool{},
		digests: map[string]string{}, owners: map[string]string{}}
	for line := range strings.Lines(text) {
		switch kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); kind {
		case "kernel":
			inv.kernel, inv.build, _ = strings.Cut(rest[:min(len(rest), maxName)], " ")
		case "file":
			inv.files[rest] = true
		case "installed":
			inv.packages.add(rest)
		case "owner": // "libc6:amd64: /lib/x"
			if name, path, found := strings.Cut(rest, ": "); found {
				inv.owners[path], _, _ = strings.Cut(name, ":")
			}
		default: // md5sum's "DIGEST  /path"
			if path, found := strings.CutPrefix(rest, " "); found {
				inv.digests[path] = kind
			}
		}
	}
	return inv
}

// softwareParts goes by package where both images have dpkg's list, and else by file.
func (x *Experiment) softwareParts(base, donor inventory) (parts []*part) {
	packages := map[string]*part{}
	if len(base.packages) > 0 {
		packages = packageParts(base.packages, donor.packages)
	}
	lead := func(p *part) {
		if p != nil && p.follower {
			p.follower, parts = false, append(parts, p)
		}
	}
	for _, s := range x.Suspects {
		lead(packages[s.Package])
	}
	var loose []evidence.Binary
	for _, b := range x.Donor.Loaded {
		unchanged := slices.ContainsFunc(x.Base.Loaded, func(old evidence.Binary) bool { return old.MD5 == b.MD5 })
		switch p, link := packages[b.Package], packages[b.LinkPackage]; {
		case b.Pushed || !donor.files[b.Path] || unchanged:
		case p == nil:
			loose = append(loose, b)
		default:
			// python3.11 changes nothing until /usr/bin/python3 points to it.
			if lead(p); link != nil && link != p && p.Versions[0] == "" {
				p.needs = append(p.needs, link)
			}
		}
	}
	parts = append(parts, fileParts(x.Base.Loaded, loose)...)
	for _, path := range x.dataFiles() {
		if sum := donor.digests[path]; sum == "" || sum == base.digests[path] {
			continue
		}
		if p := packages[cmp.Or(donor.owners[path], donor.owners[strings.TrimPrefix(path, "/usr")])]; p != nil {
			lead(p)
		} else {
			parts = append(parts, filePart(path))
		}
	}
	return parts
}

// dataFiles returns the scripts, settings and data that the donor's command used.
func (x *Experiment) dataFiles() []string {
	paths := slices.DeleteFunc(slices.Clone(x.Donor.Used), func(path string) bool {
		loaded := func(b evidence.Binary) bool { return evidence.Role(b.Path) == evidence.Role(path) }
		return notOfTheImage.MatchString(path) || slices.ContainsFunc(x.Donor.Loaded, loaded)
	})
	return paths[:min(len(paths), maxDataFiles)]
}

// notOfTheImage matches the kernel's files, ours, and the list of libraries, which a mixture makes anew.
var notOfTheImage = regexp.MustCompile(`^/(proc|sys|dev|\.slowsince|var/tmp/slowsince)/|^/etc/ld\.so\.cache$`)

func filePart(path string) *part {
	return &part{Part: evidence.Part{Kind: evidence.FilePart, Name: path}, copies: []fileCopy{{path, path}}}
}

// fileParts puts each of the donor's files in the place of the base's of that role.
func fileParts(base, donor []evidence.Binary) (parts []*part) {
	var extras []*part
	byRole := map[string]*part{}
	for _, b := range donor {
		p := filePart(b.Path)
		i := slices.IndexFunc(base, func(old evidence.Binary) bool {
			return evidence.Role(old.Path) == evidence.Role(b.Path) || b.Link != "" && old.Link == b.Link
		})
		if i < 0 {
			p.follower, extras = true, append(extras, p)
			continue
		}
		p.copies[0].to = base[i].Path
		parts, byRole[evidence.Role(b.Path)] = append(parts, p), p
	}
	// A library that only the donor loads may be wanted by any of the others, and does no harm.
	for _, p := range parts {
		if role := evidence.Role(p.Name); role != "libc.so" && role != "ld.so" {
			p.needs = slices.Clone(extras)
		}
	}
	// The C library and the run-time linker share private structures.
	if libc, linker := byRole["libc.so"], byRole["ld.so"]; libc != nil && linker != nil {
		libc.needs, linker.needs, linker.follower = []*part{linker}, []*part{libc}, true
	}
	return parts
}
