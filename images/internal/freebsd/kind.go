package freebsd

import (
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/secret"
)

// machine serves every release, so that they can be compared. With ACPI, 5.0 to
// 5.2.1 hang at random; with a local APIC, 5.2.1 gets no clock interrupts.
var machine = qemu.Machine{Arch: "i386", Board: "pc,acpi=off", CPU: "qemu32,-apic", DiskBus: "ide", NIC: "e1000"}

// Suit gives an image the machine, the clock and the SSH algorithms that these releases need.
func Suit(img *bootable.Image) {
	img.Machine, img.Login.Legacy = machine, true
	// The default, the TSC, is calibrated at boot, and a busy host spoils that silently.
	img.WallSetup = "sysctl kern.timecounter.hardware=i8254"
}

// Kind returns the rules of FreeBSD images.
func Kind() bootable.Kind {
	kind := bootable.Kind{Name: image.FreeBSD, Title: "FreeBSD", Keys: []string{"image", "arch", "media"}, Memory: 256 << 20, Read: read, Get: get}
	for _, version := range versions() {
		kind.Catalogue = append(kind.Catalogue, image.Spec{Kind: image.FreeBSD, Version: version, Arch: machine.Arch})
	}
	return kind
}

func versions() []string {
	var all []string
	for _, r := range media.Catalogue {
		all = append(all, r.Version)
	}
	return all
}

func read(release bootable.Form) (image.Spec, string) {
	version, ours := strings.CutPrefix(strings.ToLower(strings.TrimSpace(release.Line("image"))), "freebsd/")
	if !ours || !slices.Contains(versions(), version) {
		return image.Spec{}, ""
	}
	spec := image.Spec{Kind: image.FreeBSD, Version: version, Arch: release.OneOf("arch", machine.Arch), Media: release.Line("media")}
	if !strings.Contains(spec.Media, "://") {
		spec.Media = release.Path("media", spec.Media)
	} else if !bootable.IsURL(spec.Media, "http", "https") {
		release.Refuse("media", "expected an http or https URL, or the path of an ISO or a folder of sets, found %.120q",
			secret.URL(spec.Media))
	}
	bootable.ForbidKernel(release, `on FreeBSD, push a kernel or loader.conf with "files" and set "reboot: true"`)
	return spec, version
}
