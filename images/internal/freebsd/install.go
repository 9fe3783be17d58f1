package freebsd

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/iso9660"
	"github.com/slowsince/slowsince/images/internal/freebsd/media"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/qemu"
)

// revision stands for what the code here, rather than the embedded files, does
// to an image. Raise it when that changes, so that cached images are made again.
const revision = 1

// installMemory has room for a current kernel and xz's largest dictionary.
const installMemory = 512 << 20

// An installation is all that shapes an image but its media.
type installation struct {
	release  media.Release
	diskSize int64
}

// recipe returns a digest of what the installation does.
func (in installation) recipe() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %s %d %q %q", revision,
		in.release.Version, in.release.Arch, in.diskSize,
		ownFiles(in.release, "both", "cd"), ownFiles(in.release, "both", "disk")))
	return hex.EncodeToString(sum[:])
}

// run fills the cache entry dir with an image made from m.
func (in installation) run(ctx context.Context, req bootable.Request, dir string, m *media.Media) error {
	cd, raw := filepath.Join(dir, "installer.iso"), filepath.Join(dir, "disk.raw")
	system, err := m.Load(ctx)
	if err != nil {
		return err
	}
	req.Progress("build: write the installer")
	err = in.prepare(dir, cd, raw, system)
	system.Close()
	if err != nil {
		return err
	}

	// Real time, since nothing is measured; emulated, since KVM can fail in these boot blocks.
	config := qemu.Config{Machine: machine(in.release.Arch, isEarly(in.release)), Engine: qemu.TCG,
		Disk: qemu.Disk{Path: raw, Format: "raw"}, Log: req.Console}
	config.Machine.Memory, config.Machine.CD = installMemory, cd
	req.Progress("build: boot the installer")
	if err := qemu.Install(ctx, config, func(step string) { req.Progress("build: " + step) }); err != nil {
		return err
	}
	if err := os.Remove(cd); err != nil {
		return err
	}
	if err := qemu.Compact(ctx, raw, filepath.Join(dir, bootable.DiskFile)); err != nil {
		return err
	}
	provenance := m.Provenance(system)
	provenance.Digest = in.contentDigest(system)
	return bootable.SaveProvenance(dir, provenance)
}

// prepare writes the keys, the installer's CD and the empty disk.
func (in installation) prepare(dir, cd, raw string, system *distset.System) error {
	// Inodes, fragments and the reserve take their share, and the guest needs some room.
	if least := system.Size*5/4 + 32<<20; in.diskSize < least {
		return fmt.Errorf("a disk of %d MiB is too small for this release, which needs %d MiB: "+
			`raise "disk" under "machine"`,
			in.diskSize>>20, least>>20+1)
	}
	k, err := newKeys(dir, in.release)
	if err != nil {
		return err
	}
	tree, err := installerTree(in.release, system, k)
	if err != nil {
		return err
	}
	if err := iso9660.Write(cd, tree, cdBoot); err != nil {
		return err
	}
	return writeDisk(raw, in.diskSize, system)
}

// contentDigest is the same for the same sets, wherever they came from.
func (in installation) contentDigest(system *distset.System) string {
	sum := sha256.New()
	fmt.Fprintln(sum, in.recipe())
	for _, set := range system.Sets {
		fmt.Fprintln(sum, set.Name, set.SHA256)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
