// Package debian builds Debian guests without root. mmdebstrap fetches and
// unpacks the packages on the host, and the guest's first boot configures them.
package debian

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

//go:embed scripts
var scripts embed.FS

// recipeVersion goes up when the Go code changes what an image holds.
const recipeVersion = 1

const (
	kernelFile = "vmlinuz"
	initrdFile = "initrd.img"
	toolDir    = "usr/lib/slowsince" // in the guest

	// commandLine takes from the kernel what differs from boot to boot. panic=-1
	// ends QEMU at once, and without tsc=reliable a watchdog timer wakes twice a second.
	commandLine = "console=ttyS0 quiet panic=-1 nokaslr norandmaps tsc=reliable no_timer_check cryptomgr.notests"
)

func get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("building a Debian guest needs a Linux host")
	}
	label, inputs, err := cacheKey(req.Spec)
	if err != nil {
		return nil, err
	}
	img, err := req.Cached(ctx, label, inputs, func(dir string) error { return build(ctx, req, dir) })
	if err != nil {
		return nil, err
	}
	img.Machine = machine(req.Spec.Arch, filepath.Dir(img.Disk.Path))
	if k := req.Spec.Kernel; k != nil {
		img.Machine.Append = strings.TrimSpace(img.Machine.Append + " " + k.Append)
	}
	img.Ready = "slowsince: sshd is up"
	img.Reboot = "echo u > /proc/sysrq-trigger; sync; /" + toolDir + "/busybox reboot -f"
	img.GuestKernel, img.GuestInitrd = "/boot/"+kernelFile, "/boot/"+initrdFile
	return img, nil
}

// machine boots the kernel and the initramfs that are in dir.
func machine(arch, dir string) qemu.Machine {
	cpu := "qemu64"
	if arch == "i386" {
		cpu = "qemu32,+nx"
	}
	return qemu.Machine{Arch: arch, Board: "pc", CPU: cpu, DiskBus: "virtio", NIC: "virtio-net-pci", RNG: true,
		Kernel: filepath.Join(dir, kernelFile), Initrd: filepath.Join(dir, initrdFile), Append: commandLine}
}

func cacheKey(spec image.Spec) (label string, inputs []string, err error) {
	label = fmt.Sprintf("%s %s", spec.Name(), spec.Arch)
	if len(spec.Packages) > 0 {
		label += " with " + strings.Join(spec.Packages, ", ")
	}
	kernel := ""
	if spec.Kernel != nil && spec.Kernel.Path != "" {
		kernel = spec.Kernel.SHA256
		label += " and its own kernel"
	}
	spec.Kernel = nil // neither its path nor its command line shapes the disk
	text, _ := json.Marshal(spec)
	version, err := qemu.Version()
	return label, []string{string(text), kernel, version, recipe()}, err
}

// recipe is a digest of how images are made.
func recipe() string {
	sum := sha256.New()
	names, _ := fs.Glob(scripts, "scripts/*")
	for _, name := range names {
		sum.Write(script(strings.TrimPrefix(name, "scripts/")))
	}
	return fmt.Sprintf("%d-%x", recipeVersion, sum.Sum(nil))
}

func script(name string) []byte {
	data, err := scripts.ReadFile("scripts/" + name)
	if err != nil {
		panic(err) // a wrong name in this package
	}
	return data
}
