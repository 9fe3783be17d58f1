// Package debian builds Debian guests without root. mmdebstrap fetches and
// unpacks the packages on the host, and the guest's first boot configures them.
package debian

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

//go:embed scripts
var scripts embed.FS

// recipeVersion goes up when the Go code changes what an image holds.
const recipeVersion = 1

func get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
	if err := checkHost(); err != nil {
		return nil, err
	}
	own, err := ownKernel(ctx, req)
	if err != nil {
		return nil, err
	}
	label, inputs, err := cacheKey(req.Spec, own)
	if err != nil {
		return nil, err
	}
	img, err := req.Cached(ctx, label, inputs, func(dir string) error { return newBuilder(req, dir).build(ctx, own) })
	if err != nil {
		return nil, err
	}
	rootfs.Suit(img, req.Spec.Arch)
	if k := req.Spec.Kernel; k != nil {
		img.Machine.Append = strings.TrimSpace(img.Machine.Append + " " + k.Append)
	}
	img.Reboot = rootfs.Reboot("/" + rootfs.ToolDir + "/busybox")
	img.Tree.Folders = []bootable.Folder{{OnDisk: "/", Path: "/"}}
	img.GuestKernel, img.GuestInitrd = "/boot/"+rootfs.KernelFile, "/boot/"+rootfs.InitrdFile
	return img, nil
}

func cacheKey(spec image.Spec, own []image.Input) (label string, inputs []string, err error) {
	label = fmt.Sprintf("%s %s", spec.Name(), spec.Arch)
	if len(spec.Packages) > 0 {
		label += " with " + strings.Join(spec.Packages, ", ")
	}
	kernel := ""
	for _, file := range own {
		kernel += file.SHA256
	}
	if kernel != "" {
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
