package container

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/slowsince/slowsince/images/internal/container/layers"
	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

var (
	//go:embed scripts/init.sh
	initScript []byte
	//go:embed scripts/strace.sh
	straceScript []byte
)

const (
	toolsDir = "/.slowsince" // both inside the image and outside it
	// spareShell is bash and not busybox, whose shell runs its own gzip or grep in
	// place of the image's, so that the wrong program would be timed.
	spareShell   = toolsDir + "/sh"
	contentsFile = "contents.json" // in the cache entry
	freeRoom     = 2 << 30         // on the disk, beyond the image's files
)

func build(ctx context.Context, req bootable.Request, src source, base *debian.Base, dir string) error {
	scratch, err := qemu.Scratch(dir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	tree := layers.New(scratch)
	if err = src.unpack(ctx, tree, req.Progress); err == nil {
		err = complete(tree, src.workDir())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", req.Spec.Ref, err)
	}
	found := src.contents(tree)
	tree.MoveInto("image")
	err = errors.Join(fileio.WriteJSON(filepath.Join(dir, contentsFile), found), addBase(tree, base, dir),
		tree.WriteFile(entrypointPath, src.entrypointScript(), 0o755))
	if err != nil {
		return err
	}
	req.Progress("build: disk")
	if err := writeDisk(ctx, tree, cmp.Or(req.Spec.DiskSize, tree.DiskBytes()+freeRoom), dir); err != nil {
		return err
	}
	return bootable.SaveProvenance(dir,
		image.Provenance{Packages: base.Packages, Notes: notes(base.Kernel, found.HasShell)})
}

// complete adds what a container engine would, and the folders that the harness uses.
func complete(tree *layers.Tree, workDir string) error {
	var errs []error
	for _, name := range []string{"/proc", "/sys", "/dev", toolsDir} {
		errs = append(errs, tree.MountPoint(name))
	}
	return errors.Join(append(errs, tree.EnsureFolder("/tmp", 0o1777), tree.EnsureFolder("/var/tmp", 0o1777),
		tree.EnsureFolder("/root", 0o700), tree.EnsureFolder(workDir, 0o755),
		tree.WriteFile("/etc/hosts", []byte(rootfs.Hosts), 0o644))...)
}

// addBase puts around the image what boots it and lets us in. The kernel and the keys' other half go to dir.
func addBase(tree *layers.Tree, base *debian.Base, dir string) error {
	libraries, err := os.ReadDir(base.Path("lib"))
	errs := []error{err}
	read := func(name string) []byte {
		data, err := os.ReadFile(base.Path(name))
		errs = append(errs, err)
		return data
	}
	places := [][2]string{{"bin/sshd", "/usr/sbin/sshd"}, {"bin/strace", toolsDir + "/strace"},
		{"bin/bash-static", spareShell}, {"bin/busybox", toolsDir + "/busybox"},
		{"mount.sh", rootfs.ToolDir + "/mount.sh"}, {"sshd_config", rootfs.ToolDir + "/sshd_config"}}
	for _, library := range libraries {
		places = append(places, [2]string{"lib/" + library.Name(), toolsDir + "/lib/" + library.Name()})
	}
	for _, place := range places {
		data := read(place[0])
		errs = append(errs, tree.WriteFile(place[1], data, 0o755))
	}
	for _, name := range []string{rootfs.KernelFile, rootfs.InitrdFile} {
		data := read(name)
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	for _, name := range []string{"proc", "sys", "dev", "run/sshd"} {
		errs = append(errs, tree.EnsureFolder(name, 0o755))
	}
	return errors.Join(append(errs,
		rootfs.AddKeys(tree, dir),
		tree.WriteFile(rootfs.ToolDir+"/init", initScript, 0o755),
		tree.WriteFile(toolsDir+"/bin/strace", straceScript, 0o755),
		tree.WriteFile("etc/passwd",
			[]byte("root:*:0:0::/:"+spareShell+"\nsshd:*:100:65534::/run/sshd:/bin/false\n"), 0o644),
		tree.WriteFile("etc/group", []byte("root:*:0:\ntty:*:5:\n"), 0o644),
		tree.Symlink(toolsDir+"/busybox", rootfs.ToolDir+"/busybox"),
		tree.Symlink(toolsDir+"/lib", "lib64"),
		tree.Symlink(toolsDir+"/lib", "usr/lib/x86_64-linux-gnu"))...)
}

func writeDisk(ctx context.Context, tree *layers.Tree, size int64, dir string) error {
	work := filepath.Join(dir, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		return err
	}
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(tree.WriteTar(w)) }()
	raw, err := rootfs.Format(ctx, work, size, archive)
	if err == nil {
		err = os.RemoveAll(filepath.Join(work, "tree")) // before the next copy takes its room
	}
	if err == nil {
		err = qemu.Compact(ctx, raw, filepath.Join(dir, bootable.DiskFile))
	}
	if err != nil {
		return err
	}
	return os.Remove(work)
}
