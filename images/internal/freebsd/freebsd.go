// Package freebsd installs FreeBSD 5 and 6 for i386 from their dist sets, with
// no sysinstall and no host program but QEMU. It writes a boot CD from the
// release's own files, and lets that unpack the sets onto a labelled disk.
package freebsd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/download"
	"github.com/slowsince/slowsince/images/internal/media"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	defaultDiskSize = 2 << 30   // newfs gives it about 280,000 inodes
	maxDiskSize     = 128 << 30 // what IDE's 28-bit sector numbers reach

	// archiveVariable names mirrors, separated by spaces, to use in place of defaultArchive.
	archiveVariable = "SLOWSINCE_FREEBSD_ARCHIVE"
	defaultArchive  = "https://archive.freebsd.org/old-releases/i386 https://ftpmirror.your.org/pub/FreeBSD-Archive/old-releases/i386"
)

// machine serves every release, so that they can be compared. With ACPI, 5.0 to
// 5.2.1 hang at random; with a local APIC, 5.2.1 gets no clock interrupts.
var machine = qemu.Machine{Arch: "i386", Board: "pc,acpi=off", CPU: "qemu32,-apic", DiskBus: "ide", NIC: "e1000"}

// client is shared, so that a dead mirror is waited for once, not once a release.
var client = download.New()

// Versions returns the releases in the catalogue, oldest first.
func Versions() []string {
	var versions []string
	for _, r := range media.Catalogue {
		versions = append(versions, r.Version)
	}
	return versions
}

// Get is an image.Builder.
func Get(ctx context.Context, req image.Request) (*image.Image, error) {
	release, err := lookUp(req.Spec)
	if err != nil {
		return nil, err
	}
	qemuVersion, err := qemu.Version()
	if err != nil {
		return nil, err
	}
	finder := media.Finder{Release: release, Cache: req.Cache, Client: client, Progress: req.Progress,
		Archive: strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv(archiveVariable)), defaultArchive))}
	m, err := finder.Find(ctx, req.Spec.Media)
	if err != nil {
		return nil, err
	}
	diskSize := cmp.Or(req.Spec.DiskSize, defaultDiskSize)
	key := cache.Key{Kind: cache.Images, Label: req.Spec.Name(), Inputs: []string{m.ID, recipe(diskSize), qemuVersion}}
	if req.Refresh {
		if err := req.Cache.Remove(ctx, key); err != nil {
			return nil, err
		}
	}
	entry, err := req.Cache.Get(ctx, key, func(dir string) error { return install(ctx, dir, m, diskSize, req.Progress) })
	if err != nil {
		return nil, err
	}
	img, err := image.Load(entry)
	if err != nil {
		return nil, err
	}
	img.Machine, img.Login.Legacy = machine, true
	// The default, the TSC, is calibrated at boot, and a busy host spoils that silently.
	img.WallSetup = "sysctl kern.timecounter.hardware=i8254"
	img.Ready, img.Reboot = "Starting sshd", "reboot"
	return img, nil
}

func lookUp(spec image.Spec) (media.Release, error) {
	i := slices.Index(Versions(), spec.Version)
	switch {
	case i < 0:
		return media.Release{}, fmt.Errorf("FreeBSD %q is not in the catalogue, which has %s", spec.Version, strings.Join(Versions(), ", "))
	case spec.Arch != machine.Arch:
		return media.Release{}, fmt.Errorf("FreeBSD guests are %s, not %q", machine.Arch, spec.Arch)
	case len(spec.Packages) > 0:
		return media.Release{}, errors.New("FreeBSD guests take no packages")
	case spec.DiskSize > maxDiskSize:
		return media.Release{}, fmt.Errorf("a disk of %d GiB is too large for these releases; the limit is %d GiB", spec.DiskSize>>30, maxDiskSize>>30)
	}
	return media.Catalogue[i], nil
}
