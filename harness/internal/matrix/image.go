package matrix

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"gopkg.in/yaml.v3"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/image"
)

var (
	imageKeys   = []string{"image", "arch", "media", "machine", "kernel", "append", "disk"}
	machineKeys = []string{"memory", "cpus", "disk"}
	diskKeys    = []string{"path", "key", "user", "os", "host_key", "bus"}
)

// A machine's sizes are 0 where the kind of image decides.
type machine struct {
	memory, disk int64
	cpus         int
}

func readMachine(v value, base machine) machine {
	f := v.fields(machineKeys)
	return machine{
		memory: f.get("memory").bytes(32<<20, 1<<40, base.memory),
		disk:   f.get("disk").bytes(128<<20, 1<<40, base.disk),
		cpus:   f.get("cpus").count(1, maxCPUs, base.cpus),
	}
}

// imageAndMachine reads what a release runs on, and gives it its default name.
func imageAndMachine(f fields, base machine) plan.Release {
	var release plan.Release
	if f.get("disk").present() {
		release.Image = ownDisk(f)
		file := filepath.Base(release.Image.Disk.Path)
		release.Name = cmp.Or(strings.TrimSuffix(file, filepath.Ext(file)), file)
		base.disk = 0
	} else {
		release.Image = catalogued(f)
		release.Name = release.Image.Version
	}
	m := readMachine(f.get("machine"), base)
	if m.disk != 0 && release.Image.Kind == image.OwnDisk {
		f.get("machine").failf(`your own disk keeps its size; remove "disk" from this machine`)
	}
	release.Memory, release.CPUs, release.Image.DiskSize = cmp.Or(m.memory, defaultMemory), m.cpus, m.disk
	if release.Image.Kind == image.FreeBSD {
		release.Memory = cmp.Or(m.memory, defaultFreeBSDMemory)
	}
	return release
}

func catalogued(f fields) image.Spec {
	spec := lookUpImage(f.require("image", "image: debian/bookworm"))
	spec.Arch = arch(f.get("arch"), spec.OS())
	spec.Media = media(f.get("media"), spec.Kind)
	if spec.Kind != image.Debian {
		const why = `only a Debian image takes this key; on FreeBSD, push a kernel or loader.conf with "files" and set "reboot: true"`
		f.forbid("kernel", why)
		f.forbid("append", why)
	}
	file, arguments := f.get("kernel").hostFile(), f.get("append").oneLine()
	if file.Host != "" || arguments != "" {
		spec.Kernel = &image.Kernel{Path: file.Host, SHA256: file.SHA256, Append: arguments}
	}
	return spec
}

func lookUpImage(v value) image.Spec {
	name := strings.TrimSpace(v.text())
	var names []string
	for _, spec := range images.Catalogue() {
		if strings.EqualFold(spec.Name(), name) {
			return spec
		}
		names = append(names, spec.Name())
	}
	v.failf("unknown image %s; %s (see \"slowsince images list\")", quote(name), suggest(name, names))
	return image.Spec{}
}

// arch allows what there is an agent for.
func arch(v value, os string) string {
	if os == image.OSFreeBSD {
		return v.oneOf("i386")
	}
	return v.oneOf("amd64", "i386")
}

func media(v value, kind string) string {
	text := v.oneLine()
	if !v.present() {
		return ""
	}
	if kind == image.FreeBSD && !strings.Contains(text, "://") {
		path, _ := v.hostPath()
		return path
	}
	schemes, expected := []string{"http", "https"}, "an http or https URL, or the path of an ISO or a folder of sets"
	if kind == image.Debian {
		schemes, expected = append(schemes, "file"), "the http, https or file URL of a Debian mirror"
	}
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || !strings.Contains(text, "://") ||
		u.Host == "" && u.Scheme != "file" || strings.Contains(text, " ") {
		v.failf("expected %s, found %s", expected, v.describe())
	}
	return text
}

var userName = regexp.MustCompile(`^\w[\w.-]*$`)

func ownDisk(release fields) image.Spec {
	if disk := release.get("disk"); disk.is(yaml.ScalarNode) {
		disk.failf(`expected {path: ..., key: ...} for a disk of your own; a size goes under "machine"`)
	}
	for _, key := range []string{"image", "media", "kernel", "append"} {
		release.forbid(key, `a release with its own "disk" boots that disk as it is; remove one of the two keys`)
	}
	f := release.get("disk").fields(diskKeys)
	disk := &image.Disk{
		OS:      f.get("os").oneOf(image.OSLinux, image.OSFreeBSD),
		User:    cmp.Or(f.get("user").oneLine(), "root"),
		HostKey: strings.TrimSpace(f.get("host_key").text()),
		Bus:     f.get("bus").oneOf("virtio", "ide"),
	}
	if disk.OS == image.OSFreeBSD {
		disk.Bus = f.get("bus").oneOf("ide", "virtio")
	}
	if !userName.MatchString(disk.User) {
		f.get("user").failf("%s is not a user name", quote(disk.User))
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(disk.HostKey)); err != nil {
		f.forbid("host_key", `expected the text of the guest's public host key, such as "ssh-ed25519 AAAA..."`)
	}
	spec := image.Spec{Kind: image.OwnDisk, Arch: arch(release.get("arch"), disk.OS), Disk: disk}
	disk.Key, _ = f.require("key", "key: ./id_ed25519").regularFile()
	file := f.require("path", "path: ./disk.qcow2").hostFile()
	disk.Path, disk.SHA256 = file.Host, file.SHA256
	return spec
}
