package debian

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/secret"
)

// A Base is the least of Debian that boots and lets us in, for images that bring
// neither a kernel nor an sshd. Nothing in it needs configuring, so making one
// boots nothing.
//
// Its entry holds the kernel and the initramfs; bin/ with sshd, strace, and static
// builds of busybox and bash; lib/ with their libraries; and sshd_config and mount.sh.
type Base struct {
	*cache.Entry `json:"-"`
	Digest       string
	Kernel       string            // as uname -r prints it
	Packages     map[string]string // the kernel's and busybox's versions
}

const baseFile = "base.json"

// GetBase returns the base from the cache, making it first if need be. Of the
// request's Spec only the mirror counts.
func GetBase(ctx context.Context, req bootable.Request) (*Base, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	req.Spec = image.Spec{Kind: image.Debian, Version: "bookworm", Arch: "amd64", Media: req.Spec.Media}
	entry, err := req.Entry(ctx, "the kernel for container images",
		[]string{req.Spec.Name(), secret.URL(req.Spec.Media), recipe()},
		func(dir string) error { return buildBase(ctx, req, dir) })
	if err != nil {
		return nil, err
	}
	base := &Base{Entry: entry}
	if err := fileio.ReadJSON(entry.Path(baseFile), base); err != nil {
		entry.Invalidate()
		return nil, errors.Join(err, entry.Close())
	}
	return base, nil
}

func buildBase(ctx context.Context, req bootable.Request, dir string) error {
	b := newBuilder(req, dir)
	err := b.fetch(ctx, []extraction{{suite: req.Spec.Version, arch: req.Spec.Arch, tree: "tree", busybox: true,
		include: []string{"openssh-server", "strace", "bash-static", "usr-is-merged"}, kernelPackage: cloudKernel}})
	if err != nil {
		return err
	}
	defer b.tree.Close()
	b.Progress("build: the kernel and sshd")
	for _, sub := range []string{"boot", rootfs.ToolDir} {
		err = errors.Join(err, b.tree.MkdirAll(sub, 0o755))
	}
	if err = errors.Join(err, b.addKernel(ctx), os.Mkdir(filepath.Join(dir, "bin"), 0o700),
		os.Mkdir(filepath.Join(dir, "lib"), 0o700),
		os.WriteFile(filepath.Join(dir, "mount.sh"), script("mount.sh"), 0o600),
		os.WriteFile(filepath.Join(dir, "sshd_config"), script("sshd_config"), 0o600)); err != nil {
		return err
	}
	for _, program := range []string{"usr/sbin/sshd", "usr/bin/strace", "usr/bin/bash-static",
		rootfs.ToolDir + "/busybox"} {
		if err := b.copyWithLibraries(program, "bin"); err != nil {
			return err
		}
	}
	kernel, err := b.tree.Readlink("boot/" + rootfs.KernelFile)
	if err = errors.Join(err, os.RemoveAll(b.work)); err != nil {
		return err
	}
	digest, err := digestFolder(os.DirFS(dir))
	if err != nil {
		return err
	}
	return fileio.WriteJSON(filepath.Join(dir, baseFile), Base{Digest: digest,
		Kernel: strings.TrimPrefix(kernel, rootfs.KernelFile+"-"), Packages: b.provenance.Packages})
}

// copyWithLibraries copies a program of the tree to a folder of the entry, and all that it links to lib.
func (b *builder) copyWithLibraries(name, folder string) error {
	to := filepath.Join(b.dir, folder, path.Base(name))
	if _, err := os.Stat(to); err == nil {
		return nil
	}
	from, err := b.tree.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	program, err := elf.NewFile(from)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	libraries, err := program.ImportedLibraries()
	err = errors.Join(err, fileio.Create(to, from))
	for _, library := range libraries {
		err = errors.Join(err, b.copyWithLibraries("usr/lib/x86_64-linux-gnu/"+library, "lib"))
	}
	return err
}

func digestFolder(folder fs.FS) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
