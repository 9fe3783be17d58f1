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
	"time"

	"github.com/slowsince/slowsince/images/internal/freebsd/download"
	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

const (
	defaultDiskSize = 2 << 30   // newfs gives it about 280,000 inodes
	maxDiskSize     = 128 << 30 // what IDE's 28-bit sector numbers reach

	// mediaVariable names a folder or an ISO for the releases that have no "media".
	mediaVariable = "SLOWSINCE_FREEBSD_MEDIA"
	// archiveVariable names mirrors, separated by spaces, to use in place of defaultArchive.
	archiveVariable = "SLOWSINCE_FREEBSD_ARCHIVE"
	defaultArchive  = "https://archive.freebsd.org/old-releases/i386 https://ftpmirror.your.org/pub/FreeBSD-Archive/old-releases/i386"
)

// client is shared, so that a dead mirror is waited for once, not once a release.
// With 10 s for each, two silent mirrors are given up on within half a minute.
var client = download.New(10 * time.Second)

func get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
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
	m, err := finder.Find(ctx, cmp.Or(req.Spec.Media, os.Getenv(mediaVariable)))
	if err != nil {
		return nil, err
	}
	diskSize := cmp.Or(req.Spec.DiskSize, defaultDiskSize)
	inputs := []string{m.ID, recipe(diskSize), qemuVersion}
	img, err := req.Cached(ctx, req.Spec.Name(), inputs, func(dir string) error { return install(ctx, req, dir, m, diskSize) })
	if err != nil {
		return nil, err
	}
	Suit(img)
	img.Ready, img.Reboot = "Starting sshd", "reboot"
	return img, nil
}

func lookUp(spec image.Spec) (media.Release, error) {
	i := slices.Index(versions(), spec.Version)
	switch {
	case i < 0:
		return media.Release{}, fmt.Errorf("FreeBSD %q is not in the catalogue, which has %s", spec.Version, strings.Join(versions(), ", "))
	case spec.Arch != machine.Arch:
		return media.Release{}, fmt.Errorf("FreeBSD guests are %s, not %q", machine.Arch, spec.Arch)
	case len(spec.Packages) > 0:
		return media.Release{}, errors.New("FreeBSD guests take no packages")
	case spec.DiskSize > maxDiskSize:
		return media.Release{}, fmt.Errorf("a disk of %d GiB is too large for these releases; the limit is %d GiB", spec.DiskSize>>30, maxDiskSize>>30)
	}
	return media.Catalogue[i], nil
}
