// Package container makes a guest of a container image, with no container engine
// and no root.
//
// The image's files become the folder /image of a disk. Outside it are a kernel and
// an sshd of Debian's, the same for every image, and each SSH session has /image as
// its root. The programs that our own scripts need are mounted at /.slowsince.
package container

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/fileio"
)

const (
	// recipeVersion goes up when the Go code changes what an image holds.
	recipeVersion = 2
	// digestVersion goes up only when that can change a time. Stored runs then refuse the image.
	digestVersion = 1
)

func get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
	src, err := open(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", req.Spec.Ref, err)
	}
	base, err := debian.GetBase(ctx, req)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %s %s %d",
		digestVersion, initScript, straceScript, src.id, base.Digest, req.Spec.DiskSize)))
	img, err := req.Cached(ctx, req.Spec.Ref, []string{digest, strconv.Itoa(recipeVersion)},
		func(dir string) error { return build(ctx, req, src, base, dir) })
	if err != nil {
		return nil, err
	}
	rootfs.Suit(img, architecture)
	img.Provenance.Digest, img.Provenance.Media = digest, src.media
	img.Reboot, img.Tools = rootfs.Reboot(toolsDir+"/busybox"), toolsDir+"/bin"
	img.Tree = bootable.Tree{
		Folders: []bootable.Folder{{OnDisk: "/image", Path: "/"}, {OnDisk: toolsDir, Path: toolsDir}},
		Setup:   toolsDir + "/busybox --install -s " + img.Tools}
	var found contents
	if err = fileio.ReadJSON(filepath.Join(filepath.Dir(img.Disk.Path), contentsFile), &found); err == nil {
		err = src.configure(img, req.Spec, found)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", req.Spec.Ref, err), img.Close())
	}
	return img, nil
}

// notes returns how the guest differs from a container of the same image.
func notes(kernel string, hasShell bool) []string {
	notes := []string{"it runs on Debian's Linux " + kernel + ", as every container image does"}
	if !hasShell {
		notes = append(notes, "it has no /bin/sh, so a static bash runs its scripts")
	}
	return notes
}
