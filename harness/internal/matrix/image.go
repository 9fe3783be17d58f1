package matrix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/seq"
)

var (
	imageKeys, imageSections = keysOfKinds()
	machineKeys              = []string{"memory", "cpus", "cpu", "disk"}
)

func keysOfKinds() (keys []string, sections map[string][]string) {
	keys, sections = []string{"image", "machine"}, map[string][]string{}
	for _, kind := range images.Kinds() {
		maps.Copy(sections, kind.Sections)
		for _, key := range kind.Keys {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys, sections
}

// A machine's fields are zero where the kind of image decides.
type machine struct {
	memory, disk int64
	cpus         int
	cpu          string
}

func readMachine(v value, base machine) machine {
	f := v.fields(machineKeys)
	if model := f.get("cpu"); model.present() {
		base.cpu = model.oneOf(qemu.CPUModels...)
	}
	base.memory = f.get("memory").bytes(32<<20, 1<<40, base.memory)
	base.disk = f.get("disk").bytes(128<<20, 1<<40, base.disk)
	base.cpus = f.get("cpus").count(1, maxCPUs, base.cpus)
	return base
}

// imageAndMachine reads what a release runs on, and gives it its default name.
// Of the file's own machine, the release takes only what applies to it.
func imageAndMachine(f fields, base machine) plan.Release {
	kind, spec, name := readImage(f)
	if kind.FixedSize {
		base.disk = 0
	}
	if base.cpu = cmp.Or(base.cpu, qemu.CPUModels[0]); spec.Arch != "amd64" {
		base.cpu = ""
	}
	m := readMachine(f.get("machine"), base)
	if m.disk != 0 && kind.FixedSize {
		f.get("machine").failf(`%s keeps its size; remove "disk" from this machine`, kind.Title)
	}
	if m.cpu != "" && spec.Arch != "amd64" {
		f.get("machine").failf(`an %s guest has only one CPU model; remove "cpu" from this machine`, spec.Arch)
	}
	spec.DiskSize = m.disk
	return plan.Release{Name: name, Image: spec, Memory: cmp.Or(m.memory, kind.Memory), DefaultMemory: m.memory == 0,
		CPUs: m.cpus, CPU: m.cpu}
}

func readImage(f fields) (bootable.Kind, image.Spec, string) {
	for _, kind := range images.Kinds() {
		if spec, name := kind.Read(form{f}); name != "" {
			for _, key := range imageKeys {
				if key != "machine" && !slices.Contains(kind.Keys, key) {
					f.forbid(key, "this release is "+kind.Title+", which takes no such key")
				}
			}
			return kind, spec, name
		}
	}
	names := seq.Map(images.Catalogue(), image.Spec.Name)
	v := f.require("image", "image: debian/bookworm")
	name := strings.TrimSpace(v.text())
	for _, kind := range images.Kinds() {
		if len(kind.Prefixes) > 0 && strings.Contains(name, ":") {
			v.failf("unknown image %s; the name of %s begins with %s, and \"slowsince images list\" shows the others",
				quote(name), kind.Title, strings.Join(kind.Prefixes, " or "))
		}
	}
	v.failf("unknown image %s; %s (see \"slowsince images list\")", quote(name), suggest(name, names))
	return bootable.Kind{}, image.Spec{}, ""
}

// checkPackages refuses packages for a release whose kind of image has none.
func checkPackages(at value, r plan.Release, advice string) {
	for _, kind := range images.Kinds() {
		if kind.Name == r.Image.Kind && !kind.Packages {
			at.failf("packages are for Debian images, and release %q is %s; %s", r.Name, kind.Title, advice)
		}
	}
}

// A form lets a kind of image read its keys.
type form struct{ f fields }

func (f form) Has(key string) bool                        { return f.f.get(key).present() }
func (f form) Require(key, example string)                { f.f.require(key, example) }
func (f form) Refuse(key, format string, args ...any)     { f.f.forbid(key, fmt.Sprintf(format, args...)) }
func (f form) Text(key string) string                     { return f.f.get(key).text() }
func (f form) Line(key string) string                     { return f.f.get(key).oneLine() }
func (f form) OneOf(key string, choices ...string) string { return f.f.get(key).oneOf(choices...) }

func (f form) Path(key, written string) string {
	v := f.f.get(key)
	if v.present() {
		v.node = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: written}
	}
	path, _ := v.hostPath()
	return path
}

func (f form) File(key string) image.Input {
	file := f.f.get(key).hostFile()
	return image.Input{Path: file.Host, SHA256: file.SHA256}
}

func (f form) Section(key string) bootable.Form {
	if v := f.f.get(key); !v.is(yaml.ScalarNode) {
		return form{v.fields(imageSections[key])}
	}
	return nil
}

// ImageNamed returns the image that a name stands for in a matrix file.
func ImageNamed(ctx context.Context, name string) (image.Spec, error) {
	file := comparedFile{Releases: []comparedRelease{{Image: name}}, Workloads: noWork}
	p, err := file.plan(ctx)
	if err != nil {
		return image.Spec{}, err
	}
	return p.Releases[0].Image, nil
}
