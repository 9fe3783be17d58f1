// Package freebsd installs FreeBSD from a release's dist sets, with none of its own
// installers and no host program but QEMU. It writes a boot CD from the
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
	largeDiskSize   = 4 << 30   // from 9.0 on, where the system itself may take half of the default
	maxDiskSize     = 128 << 30 // what IDE's 28-bit sector numbers reach

	// mediaVariable names a folder or an ISO for the releases that have no "media".
	mediaVariable = "SLOWSINCE_FREEBSD_MEDIA"
	// archiveVariable names mirrors, separated by spaces, to use in place of the public ones.
	archiveVariable = "SLOWSINCE_FREEBSD_ARCHIVE"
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
		Archive: strings.Fields(os.Getenv(archiveVariable))}
	if len(finder.Archive) == 0 {
		finder.Archive = release.Archive()
	}
	m, err := finder.Find(ctx, cmp.Or(req.Spec.Media, os.Getenv(mediaVariable)))
	if err != nil {
		return nil, err
	}
	in := installation{release, cmp.Or(req.Spec.DiskSize, defaultDiskSize)}
	if release.Major() >= 9 {
		in.diskSize = cmp.Or(req.Spec.DiskSize, largeDiskSize)
	}
	inputs := []string{m.ID, in.recipe(), qemuVersion}
	img, err := req.Cached(ctx, req.Spec.Name(), inputs, func(dir string) error { return in.run(ctx, req, dir, m) })
	if err != nil {
		return nil, err
	}
	Suit(img, release.Arch, isEarly(release))
	img.Ready, img.Reboot = "Starting sshd", "reboot"
	return img, nil
}

func lookUp(spec image.Spec) (media.Release, error) {
	var err error
	switch archs := media.Archs(spec.Version); {
	case archs == nil:
		err = fmt.Errorf("FreeBSD %q is not in the catalogue, which has %s",
			spec.Version, strings.Join(media.Versions, ", "))
	case !slices.Contains(archs, spec.Arch):
		err = fmt.Errorf("FreeBSD %s guests are %s, not %q", spec.Version, strings.Join(archs, " or "), spec.Arch)
	case len(spec.Packages) > 0:
		err = errors.New("FreeBSD guests take no packages")
	case spec.DiskSize > maxDiskSize:
		err = fmt.Errorf("a disk of %d GiB is too large for FreeBSD guests; the limit is %d GiB",
			spec.DiskSize>>30, maxDiskSize>>30)
	}
	return media.Lookup(spec.Version, spec.Arch), err
}
