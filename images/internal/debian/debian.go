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
	"runtime"
	"strings"

	"github.com/slowsince/slowsince/internal/cache"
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

// Versions returns the releases in the catalogue, oldest first.
func Versions() []string { return []string{"bullseye", "bookworm", "trixie"} }

// Get is an image.Builder.
func Get(ctx context.Context, req image.Request) (*image.Image, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("building a Debian guest needs a Linux host")
	}
	key, err := cacheKey(req.Spec)
	if err == nil && req.Refresh {
		err = req.Cache.Remove(ctx, key)
	}
	if err != nil {
		return nil, err
	}
	entry, err := req.Cache.Get(ctx, key, func(dir string) error { return build(ctx, req, dir) })
	if err != nil {
		return nil, err
	}
	img, err := image.Load(entry)
	if err != nil {
		return nil, err
	}
	img.Machine = machine(req.Spec.Arch, entry.Path(kernelFile), entry.Path(initrdFile))
	if k := req.Spec.Kernel; k != nil {
		img.Machine.Append = strings.TrimSpace(img.Machine.Append + " " + k.Append)
	}
	img.Ready = "slowsince: sshd is up"
	img.Reboot = "echo u > /proc/sysrq-trigger; sync; /" + toolDir + "/busybox reboot -f"
	img.GuestKernel, img.GuestInitrd = "/boot/"+kernelFile, "/boot/"+initrdFile
	return img, nil
}

func machine(arch, kernel, initrd string) qemu.Machine {
	cpu := "qemu64"
	if arch == "i386" {
		cpu = "qemu32,+nx"
	}
	return qemu.Machine{Arch: arch, Board: "pc", CPU: cpu, DiskBus: "virtio", NIC: "virtio-net-pci", RNG: true,
		Kernel: kernel, Initrd: initrd, Append: commandLine}
}

func cacheKey(spec image.Spec) (cache.Key, error) {
	label := fmt.Sprintf("%s %s", spec.Name(), spec.Arch)
	if len(spec.Packages) > 0 {
		label += " with " + strings.Join(spec.Packages, ", ")
	}
	kernel := ""
	if spec.Kernel != nil && spec.Kernel.Path != "" {
		kernel = spec.Kernel.SHA256
		label += " and its own kernel"
	}
	spec.Kernel = nil // neither its path nor its command line shapes the disk
	inputs, _ := json.Marshal(spec)
	version, err := qemu.Version()
	return cache.Key{Kind: cache.Images, Label: label, Inputs: []string{string(inputs), kernel, version, recipe()}}, err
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
