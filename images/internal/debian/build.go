package debian

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/seq"
)

const defaultDiskSize = 2 << 30

// A builder makes one image in dir, with work as its scratch folder.
type builder struct {
	bootable.Request
	dir, work  string
	tree       *os.Root
	own        []string // copies of the files of the user's kernel
	provenance image.Provenance
}

func newBuilder(req bootable.Request, dir string) *builder {
	return &builder{Request: req, dir: dir, work: filepath.Join(dir, "work"),
		provenance: image.Provenance{Packages: map[string]string{}}}
}

func (b *builder) build(ctx context.Context, own []image.Input) error {
	if err := b.copyOwnKernel(own); err != nil {
		return err
	}
	var all []extraction
	all, b.provenance.Notes = extractions(b.Spec)
	if err := b.fetch(ctx, all); err != nil {
		return err
	}
	defer b.tree.Close()
	b.Progress("build: disk")
	for _, step := range []func(context.Context) error{b.register, b.addKernel, b.addSystem, b.install} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	inputs, _ := json.Marshal(b.provenance)
	b.provenance.Digest = fmt.Sprintf("%x", sha256.Sum256(append(inputs, b.Spec.Arch+recipe()...)))
	return errors.Join(bootable.SaveProvenance(b.dir, b.provenance), os.RemoveAll(b.work))
}

func (b *builder) fetch(ctx context.Context, all []extraction) (err error) {
	b.Progress("download")
	if err := os.MkdirAll(filepath.Join(b.work, "kit"), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.work, "fetch.sh"), script("fetch.sh"), 0o644); err != nil {
		return err
	}
	for _, e := range all {
		served, err := fromMirrors(b.Spec.Media, func(s source) error { return e.fetch(ctx, b.work, s, b.Progress) })
		if err != nil {
			return err
		}
		if served.note != "" && !slices.Contains(b.provenance.Notes, served.note) {
			b.provenance.Notes = append(b.provenance.Notes, served.note)
		}
	}
	b.tree, err = os.OpenRoot(filepath.Join(b.work, "tree"))
	return err
}

func (b *builder) packagesIn(sub string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(b.work, sub))
	return seq.Map(entries, func(e os.DirEntry) string { return filepath.Join(b.work, sub, e.Name()) }), err
}

// addKernel puts the kernel and the initramfs both beside the disk, where QEMU
// boots them from, and in the guest's /boot.
func (b *builder) addKernel(ctx context.Context) error {
	debs, err := b.packagesIn("boot")
	if err != nil {
		return err
	}
	kit := &bootKit{dir: filepath.Join(b.work, "kit"), modules: map[string]string{}}
	kernel := filepath.Join(kit.dir, rootfs.KernelFile)
	if len(b.own) > 0 {
		b.provenance.Notes = append(b.provenance.Notes, "it runs on the user's own kernel")
		if isDeb(b.own[0]) {
			debs = append(debs, b.own...)
		} else {
			kernel = b.own[0]
		}
	}
	for _, deb := range debs {
		files, err := controlFiles(ctx, deb)
		if err == nil {
			err = kit.take(ctx, deb)
		}
		if err != nil {
			return err
		}
		b.provenance.Packages[field(files["control"], "Package")] = field(files["control"], "Version")
	}
	if kit.release == "" {
		return errors.New("the kernel's package holds no vmlinuz; take one whose name has the kernel's version in it")
	}
	vmlinuz, err := os.ReadFile(kernel)
	if err != nil {
		return err
	}
	if len(vmlinuz) < 0x206 || !bytes.Equal(vmlinuz[0x202:0x206], []byte("HdrS")) {
		return fmt.Errorf("%s is neither an x86 bzImage nor a linux-image package", filepath.Base(kernel))
	}
	initrd, err := kit.initrd()
	if err != nil {
		return err
	}
	errs := []error{b.tree.WriteFile(rootfs.ToolDir+"/busybox", kit.busybox, 0o755)}
	for name, data := range map[string][]byte{rootfs.KernelFile: vmlinuz, rootfs.InitrdFile: initrd} {
		errs = append(errs, os.WriteFile(filepath.Join(b.dir, name), data, 0o600),
			b.tree.WriteFile("boot/"+name+"-"+kit.release, data, 0o644),
			b.tree.Symlink(name+"-"+kit.release, "boot/"+name))
	}
	return errors.Join(errs...)
}

// addSystem adds our init, sshd's settings and the keys.
func (b *builder) addSystem(context.Context) error {
	return errors.Join(
		rootfs.AddKeys(b.tree, b.dir),
		b.tree.WriteFile(rootfs.ToolDir+"/init", script("init.sh"), 0o755),
		b.tree.WriteFile(rootfs.ToolDir+"/first-boot", script("first-boot.sh"), 0o755),
		b.tree.WriteFile(rootfs.ToolDir+"/mount.sh", script("mount.sh"), 0o644),
		b.tree.WriteFile(rootfs.ToolDir+"/sshd_config", script("sshd_config"), 0o644),
		b.tree.MkdirAll("usr/sbin", 0o755),
		b.tree.WriteFile("usr/sbin/policy-rc.d", []byte("#!/bin/sh\nexit 101\n"), 0o755), // packages start no services
		b.tree.WriteFile("etc/hosts", []byte(rootfs.Hosts), 0o644))
}

func (b *builder) install(ctx context.Context) error {
	raw, err := rootfs.Format(ctx, b.work, cmp.Or(b.Spec.DiskSize, defaultDiskSize), nil)
	if err != nil {
		return err
	}
	m := rootfs.Machine(b.Spec.Arch, b.dir)
	m.Memory, m.Append = 512<<20, m.Append+" slowsince_init=/"+rootfs.ToolDir+"/first-boot"
	b.Progress("build: first boot")
	config := qemu.Config{Machine: m, Engine: qemu.TCG, Disk: qemu.Disk{Path: raw, Format: "raw"}, Log: b.Console}
	configured := 0
	config.OnLine = func(line string) {
		if strings.HasPrefix(line, "Setting up ") {
			configured++
			b.Progress(fmt.Sprintf("build: configure %d/%d", configured, max(len(b.provenance.Packages), configured)))
		}
	}
	if err := qemu.Install(ctx, config, func(step string) { b.Progress("build: " + step) }); err != nil {
		return err
	}
	return qemu.Compact(ctx, raw, filepath.Join(b.dir, bootable.DiskFile))
}
