package freebsd

import (
	"strings"

	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/secret"
)

// machine returns the one that serves all releases from 7.0 on, or all before, so that they can be
// compared. Its disk and network card are the ones that every release has a driver for.
func machine(arch string, early bool) qemu.Machine {
	m := qemu.Machine{Arch: arch, Board: "pc", CPU: "qemu64", DiskBus: "ide", NIC: "e1000"}
	switch {
	case early:
		// With ACPI, 5.0 to 5.2.1 hang at random; with a local APIC, 5.2.1 gets no clock interrupts.
		m.Board, m.CPU = "pc,acpi=off", "qemu32,-apic"
	case arch == "i386":
		m.CPU = "qemu32,+nx"
	}
	return m
}

// Suit gives an image the machine, the clock and the SSH algorithms that FreeBSD
// needs. With early, they are those of the releases before 7.0.
func Suit(img *bootable.Image, arch string, early bool) {
	img.Machine, img.Login.Legacy = machine(arch, early), true
	if early {
		// Without ACPI the default is the TSC. That is calibrated at boot, and a busy host spoils it silently.
		img.WallSetup = "sysctl kern.timecounter.hardware=i8254"
	}
}

func isEarly(r media.Release) bool { return r.Major() < 7 }

// Kind returns the rules of FreeBSD images.
func Kind() bootable.Kind {
	kind := bootable.Kind{Name: image.FreeBSD, Title: "FreeBSD", Keys: []string{"image", "arch", "media"},
		Memory: 256 << 20, Read: read, Get: get}
	for _, version := range media.Versions {
		spec := image.Spec{Kind: image.FreeBSD, Version: version, Arch: media.Archs(version)[0]}
		kind.Catalogue = append(kind.Catalogue, spec)
	}
	return kind
}

func read(release bootable.Form) (image.Spec, string) {
	version, ours := strings.CutPrefix(strings.ToLower(strings.TrimSpace(release.Line("image"))), "freebsd/")
	archs := media.Archs(version)
	if !ours || archs == nil {
		return image.Spec{}, ""
	}
	spec := image.Spec{Kind: image.FreeBSD, Version: version, Arch: release.OneOf("arch", archs...)}
	if spec.Media = release.Line("media"); !strings.Contains(spec.Media, "://") {
		spec.Media = release.Path("media", spec.Media)
	} else if !bootable.IsURL(spec.Media, "http", "https") {
		release.Refuse("media",
			"expected an http or https URL, or the path of an ISO or a folder of sets, found %.120q",
			secret.URL(spec.Media))
	}
	bootable.ForbidKernel(release, `on FreeBSD, push a kernel or loader.conf with "files" and set "reboot: true"`)
	return spec, version
}
