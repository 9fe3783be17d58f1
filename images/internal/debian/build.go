package debian

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
	"github.com/slowsince/slowsince/internal/qemu"
)

const defaultDiskSize = 2 << 30

// A builder makes one image in dir, with work as its scratch folder.
type builder struct {
	bootable.Request
	dir, work  string
	tree       *os.Root
	provenance image.Provenance
}

func build(ctx context.Context, req bootable.Request, dir string) error {
	b := &builder{Request: req, dir: dir, work: filepath.Join(dir, "work")}
	if err := b.fetch(ctx); err != nil {
		return err
	}
	defer b.tree.Close()
	req.Progress("build: disk")
	for _, step := range []func(context.Context) error{b.register, b.addKernel, b.addSystem, b.install} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	inputs, _ := json.Marshal(b.provenance)
	b.provenance.Digest = fmt.Sprintf("%x", sha256.Sum256(append(inputs, req.Spec.Arch+recipe()...)))
	return errors.Join(bootable.SaveProvenance(dir, b.provenance), os.RemoveAll(b.work))
}

func (b *builder) fetch(ctx context.Context) (err error) {
	b.Progress("download")
	if err := os.MkdirAll(filepath.Join(b.work, "kit"), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.work, "fetch.sh"), script("fetch.sh"), 0o644); err != nil {
		return err
	}
	var all []extraction
	all, b.provenance.Notes = extractions(b.Spec)
	for _, e := range all {
		served, err := fromMirrors(b.Spec.Media, func(s source) error { return e.fetch(ctx, b.work, s) })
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
	var files []string
	for _, e := range entries {
		files = append(files, filepath.Join(b.work, sub, e.Name()))
	}
	return files, err
}

func (b *builder) register(ctx context.Context) error {
	debs, err := b.packagesIn("debs")
	if err == nil {
		b.provenance.Packages, err = register(ctx, b.tree, debs, b.Spec.Packages)
	}
	return err
}

// addKernel puts the kernel and the initramfs both beside the disk, where QEMU
// boots them from, and in the guest's /boot.
func (b *builder) addKernel(ctx context.Context) error {
	debs, err := b.packagesIn("boot")
	if err != nil {
		return err
	}
	kit := &bootKit{dir: filepath.Join(b.work, "kit"), modules: map[string]string{}}
	kernel := filepath.Join(kit.dir, kernelFile)
	if own := b.Spec.Kernel; own != nil && own.Path != "" {
		b.provenance.Media = []image.Medium{{Name: "kernel", SHA256: own.SHA256}}
		b.provenance.Notes = append(b.provenance.Notes, "it runs on the user's own kernel")
		if isDeb(own.Path) {
			debs = append(debs, own.Path)
		} else {
			kernel = own.Path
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
		return errors.New("the kernel's package holds no /boot/vmlinuz-*")
	}
	vmlinuz, err := os.ReadFile(kernel)
	if err != nil {
		return err
	}
	if len(vmlinuz) < 0x206 || !bytes.Equal(vmlinuz[0x202:0x206], []byte("HdrS")) {
		return fmt.Errorf("%s is neither an x86 bzImage nor a linux-image package", kernel)
	}
	initrd, err := kit.initrd()
	if err != nil {
		return err
	}
	errs := []error{b.tree.WriteFile(toolDir+"/busybox", kit.busybox, 0o755)}
	for name, data := range map[string][]byte{kernelFile: vmlinuz, initrdFile: initrd} {
		errs = append(errs, os.WriteFile(filepath.Join(b.dir, name), data, 0o600),
			b.tree.WriteFile("boot/"+name+"-"+kit.release, data, 0o644),
			b.tree.Symlink(name+"-"+kit.release, "boot/"+name))
	}
	return errors.Join(errs...)
}

// addSystem adds our init, sshd's settings and the keys.
func (b *builder) addSystem(context.Context) error {
	_, user, userErr := ed25519.GenerateKey(nil)
	_, host, err := ed25519.GenerateKey(nil)
	if err = errors.Join(userErr, err); err != nil {
		return err
	}
	authorized, err := bootable.SaveKeys(b.dir, user, host)
	if err != nil {
		return err
	}
	hostKey, err := ssh.MarshalPrivateKey(host, "")
	if err != nil {
		return err
	}
	errs := []error{b.tree.MkdirAll("usr/sbin", 0o755)}
	for _, f := range []struct {
		name string
		data []byte
		mode os.FileMode
	}{
		{toolDir + "/init", script("init.sh"), 0o755},
		{toolDir + "/first-boot", script("first-boot.sh"), 0o755},
		{toolDir + "/mount.sh", script("mount.sh"), 0o644},
		{toolDir + "/sshd_config", script("sshd_config"), 0o644},
		{toolDir + "/authorized_keys", authorized, 0o644},
		{toolDir + "/host_key", pem.EncodeToMemory(hostKey), 0o600},
		{"usr/sbin/policy-rc.d", []byte("#!/bin/sh\nexit 101\n"), 0o755}, // packages start no services
		{"etc/hosts", []byte("127.0.0.1 localhost guest\n"), 0o644},
	} {
		errs = append(errs, b.tree.WriteFile(f.name, f.data, f.mode))
	}
	return errors.Join(errs...)
}

func (b *builder) install(ctx context.Context) error {
	raw := filepath.Join(b.work, "disk.raw")
	// fakeroot makes the files root's. The fixed hash seed gives a directory the
	// same order in every image. The features are named, since a new mke2fs
	// would choose some that an old kernel lacks. There is no journal, whose
	// commits would land in samples.
	mkfs := exec.Command("fakeroot", "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin; exec mke2fs "$@"`, "mke2fs",
		"-q", "-b", "4096", "-I", "256", "-i", "8192", "-m", "0",
		"-O", "none,ext_attr,dir_index,filetype,extent,flex_bg,sparse_super,large_file,huge_file,dir_nlink,extra_isize",
		"-E", "hash_seed=736c6f77-7369-6e63-6500-000000000001,root_owner=0:0",
		"-d", "tree", "disk.raw", fmt.Sprintf("%dk", cmp.Or(b.Spec.DiskSize, defaultDiskSize)>>10))
	mkfs.Dir = b.work
	if err := process.Run(ctx, mkfs); err != nil {
		if strings.Contains(err.Error(), "Could not allocate") {
			return fmt.Errorf("the packages do not fit on the guest's disk; raise machine.disk: %w", err)
		}
		return err
	}
	m := machine(b.Spec.Arch, b.dir)
	m.Memory, m.Append = 512<<20, m.Append+" slowsince_init=/"+toolDir+"/first-boot"
	b.Progress("build: first boot")
	err := qemu.Install(ctx, qemu.Config{Machine: m, Engine: qemu.TCG, Disk: qemu.Disk{Path: raw, Format: "raw"}, Log: b.Console},
		func(step string) { b.Progress("build: " + step) })
	if err != nil {
		return err
	}
	return qemu.Compact(ctx, raw, filepath.Join(b.dir, bootable.DiskFile))
}
