package debian

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cavaliergopher/cpio"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/fileio"
)

// drivers are the modules that reach the disk and the network. ext4 asks for
// crc32c by name at mount time, which its dependencies do not show.
var drivers = []string{"virtio_pci", "virtio_blk", "virtio_net", "virtio_rng", "crc32c_generic", "ext4"}

// moduleFile matches the modules that drivers may need. A kernel package has
// thousands of others.
var moduleFile = regexp.MustCompile(`/kernel/(?:drivers/(?:virtio|block|net|char/hw_random)|fs|fs/(?:ext4|jbd2)|` +
	`crypto|lib|lib/\w+|net/core)/([\w-]+)\.ko(\.xz|\.zst)?$`)

// kernelFile matches the two places where a package may have the kernel, and gives its release.
var kernelFile = regexp.MustCompile(`^/boot/vmlinuz-(.+)$|^(?:/usr)?/lib/modules/([^/]+)/vmlinuz(?:\.unsigned)?$`)

func isDeb(file string) bool { return fileio.StartsWith(file, "!<arch>\n") }

// A bootKit is what a guest boots from, gathered out of packages.
type bootKit struct {
	dir     string // the kernel and the modules are kept in files here
	release string // as uname -r prints it
	busybox []byte
	modules map[string]string // name to file
}

func (k *bootKit) take(ctx context.Context, deb string) error {
	return eachMember(ctx, deb, "--fsys-tarfile", func(name string, h *tar.Header, body io.Reader) (err error) {
		if h.Typeflag != tar.TypeReg {
			return nil
		}
		if m := kernelFile.FindStringSubmatch(name); m != nil {
			k.release = m[1] + m[2]
			return fileio.Create(filepath.Join(k.dir, rootfs.KernelFile), body)
		}
		if m := moduleFile.FindStringSubmatch(name); m != nil {
			file := filepath.Join(k.dir, path.Base(name))
			k.modules[strings.ReplaceAll(m[1], "-", "_")] = file
			return fileio.Create(file, body)
		}
		if strings.HasSuffix(name, "/bin/busybox") {
			k.busybox, err = io.ReadAll(body)
		}
		return err
	})
}

// readModule returns a module without its compression.
func readModule(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	switch path.Ext(file) {
	case ".xz":
		r, err := xz.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	case ".zst":
		return zstd.DecodeTo(nil, data)
	}
	return data, nil
}

func dependencies(module []byte) ([]string, error) {
	f, err := elf.NewFile(bytes.NewReader(module))
	if err != nil {
		return nil, err
	}
	section := f.Section(".modinfo")
	if section == nil {
		return nil, errors.New("it has no .modinfo")
	}
	info, err := section.Data()
	for entry := range strings.SplitSeq(string(info), "\x00") {
		if list, ok := strings.CutPrefix(entry, "depends="); ok && list != "" {
			return strings.Split(strings.ReplaceAll(list, "-", "_"), ","), err
		}
	}
	return nil, err
}

// initrd returns an initramfs whose modules sort in the order they load in.
func (k *bootKit) initrd() ([]byte, error) {
	var buf bytes.Buffer
	w := cpio.NewWriter(&buf)
	var errs []error
	add := func(name string, mode cpio.FileMode, data []byte) {
		err := w.WriteHeader(&cpio.Header{Name: name, Mode: mode, Size: int64(len(data))})
		if err == nil {
			_, err = w.Write(data)
		}
		errs = append(errs, err)
	}
	for _, dir := range []string{"dev", "root", "modules"} {
		add(dir, cpio.TypeDir|0o755, nil)
	}
	add("init", cpio.TypeReg|0o755, script("initrd-init.sh"))
	add("busybox", cpio.TypeReg|0o755, k.busybox)

	seen, loaded := map[string]bool{}, 0
	var load func(name string)
	load = func(name string) {
		file, ok := k.modules[name]
		if !ok || seen[name] { // one that is missing is built in
			return
		}
		seen[name] = true
		module, err := readModule(file)
		var needs []string
		if err == nil {
			needs, err = dependencies(module)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("module %s: %w", name, err))
		}
		for _, need := range needs {
			load(need)
		}
		loaded++
		add(fmt.Sprintf("modules/%02d-%s.ko", loaded, name), cpio.TypeReg|0o644, module)
	}
	for _, name := range drivers {
		load(name)
	}
	err := errors.Join(append(errs, w.Close())...)
	return buf.Bytes(), err
}
