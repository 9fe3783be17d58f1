// Package owndisk makes a guest of the user's own disk image, which is never
// written to.
package owndisk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// Get is an image.Builder.
func Get(_ context.Context, req image.Request) (*image.Image, error) {
	d := req.Spec.Disk
	format, err := formatOf(d.Path)
	if err != nil {
		return nil, err
	}
	key, err := os.ReadFile(d.Key)
	if err != nil {
		return nil, fmt.Errorf("cannot read the SSH key: %w", err)
	}
	img := &image.Image{
		ID:      d.SHA256,
		Disk:    qemu.Disk{Path: d.Path, Format: format},
		Machine: qemu.Machine{Arch: req.Spec.Arch, Board: "pc", CPU: "max", DiskBus: d.Bus, NIC: "e1000"},
		Login:   image.Login{User: d.User, Key: key, HostKey: []byte(d.HostKey)},
		Provenance: image.Provenance{Digest: d.SHA256, Media: []image.Medium{{Name: "disk", SHA256: d.SHA256}},
			Notes: []string{"it is the user's own disk"}},
		Reboot: "sync; reboot",
		Close:  func() error { return nil },
	}
	if d.Bus == "virtio" {
		img.Machine.NIC, img.Machine.RNG = "virtio-net-pci", true
	}
	if d.OS == image.OSFreeBSD {
		// As for the catalogue's releases: 5.x hangs with ACPI, loses its clock
		// with an APIC, and miscalibrates the TSC on a busy host.
		img.Machine.Board, img.Machine.CPU = "pc,acpi=off", "qemu32,-apic"
		img.WallSetup, img.Login.Legacy = "sysctl kern.timecounter.hardware=i8254", true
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
		return "", fmt.Errorf("%s is neither qcow2 nor a raw disk with a boot sector; convert it with \"qemu-img convert -O qcow2\"", path)
	}
	return "raw", nil
}
