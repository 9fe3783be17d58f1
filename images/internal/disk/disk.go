// Package disk makes a guest of the user's own disk image, which is never
// written to.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/slowsince/slowsince/images/internal/freebsd"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

func get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
	d := req.Spec.Disk
	format, err := formatOf(d.Path)
	if err != nil {
		return nil, err
	}
	// The digest stands for the disk in the snapshots' keys, so it must still be true.
	seen, err := os.Stat(d.Path)
	if err != nil {
		return nil, err
	}
	sum, err := req.Cache.Digest(ctx, func() { req.Progress("hash the disk") }, d.Path)
	if err == nil {
		err = image.Input{Path: d.Path, SHA256: d.SHA256}.Check(sum.SHA256)
	}
	if err != nil {
		return nil, err
	}
	key, err := os.ReadFile(d.Key)
	if err != nil {
		return nil, fmt.Errorf("cannot read the SSH key: %w", err)
	}
	img := &bootable.Image{
		ID:      d.SHA256,
		Disk:    qemu.Disk{Path: d.Path, Format: format, Seen: seen},
		Machine: qemu.Machine{Arch: req.Spec.Arch, Board: "pc", CPU: "max", NIC: "e1000"},
		Login:   image.Login{User: d.User, Key: key, HostKey: []byte(d.HostKey)},
		Provenance: image.Provenance{Digest: d.SHA256, Media: []image.Medium{{Name: "disk", SHA256: d.SHA256}},
			Notes: []string{"it is the user's own disk"}},
		Reboot: "sync; reboot",
		Close:  func() error { return nil },
	}
	if d.OS == image.OSFreeBSD {
		freebsd.Suit(img, req.Spec.Arch, req.Spec.Arch == "i386") // the early machine boots every i386 release
	}
	if img.Machine.DiskBus = d.Bus; d.Bus == "virtio" {
		img.Machine.NIC, img.Machine.RNG = "virtio-net-pci", true
	}
	return img, nil
}

// formatOf tells qcow2 from raw. A backing file is refused, since the disk's
// digest would not cover it.
func formatOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var header [512]byte
	if _, err := io.ReadFull(f, header[:]); err != nil {
		return "", errors.Join(fmt.Errorf("%s is too short for a disk", path), err)
	}
	switch {
	case string(header[:4]) == "QFI\xfb" && [8]byte(header[8:16]) != [8]byte{}:
		return "", fmt.Errorf("%s has a backing file; flatten it with \"qemu-img convert -O qcow2\"", path)
	case string(header[:4]) == "QFI\xfb":
		return "qcow2", nil
	case header[510] != 0x55 || header[511] != 0xaa:
		return "", fmt.Errorf("%s is neither qcow2 nor a raw disk with a boot sector; "+
			"convert it with \"qemu-img convert -O qcow2\"", path)
	}
	return "raw", nil
}
