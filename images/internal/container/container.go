// Package container makes a guest of a container image, with no container engine
// and no root.
//
// The image's files become the folder /image of a disk. Outside it are a kernel and
// an sshd of Debian's, the same for every image, and each SSH session has /image as
// its root. The programs that our own scripts need are mounted at /.slowsince.
package container

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/bootable"
)

// recipeVersion goes up when the Go code changes what an image holds.
const recipeVersion = 1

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
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %s %s %d", recipeVersion, initScript, straceScript, src.id, base.Digest, req.Spec.DiskSize)))
	img, err := req.Cached(ctx, req.Spec.Ref, []string{digest}, func(dir string) error { return build(ctx, req, src, base, dir) })
	if err != nil {
		return nil, err
	}
	rootfs.Suit(img, architecture)
	img.Provenance.Digest, img.Provenance.Media = digest, src.media
	img.Reboot, img.Tools = rootfs.Reboot(toolsDir+"/busybox"), toolsDir+"/bin"
	img.Tree = bootable.Tree{Folders: []bootable.Folder{{OnDisk: "/image", Path: "/"}, {OnDisk: toolsDir, Path: toolsDir}},
		Setup: toolsDir + "/busybox --install -s " + img.Tools}
	img.Env, img.WorkDir = src.env(), src.workDir()
	if _, err := os.Stat(filepath.Join(filepath.Dir(img.Disk.Path), noShellFile)); !errors.Is(err, os.ErrNotExist) {
		// Without SHELL, bash looks root up, and a static program would load the image's libraries for that.
		img.Shell, img.Env = spareShell, append(img.Env, "SHELL="+spareShell)
	}
	return img, nil
}

// env returns those of the image's variables that a process can be given.
func (s source) env() []string {
	return slices.DeleteFunc(slices.Clone(s.config.Config.Env), func(pair string) bool {
		return strings.Index(pair, "=") < 1 || strings.ContainsRune(pair, 0)
	})
}

func (s source) workDir() string { return path.Join("/", s.config.Config.WorkingDir) }

// notes returns how the guest differs from a container of the same image.
func (s source) notes(kernel string, hasShell bool) []string {
	notes := []string{"it runs on Debian's Linux " + kernel + ", as every container image does"}
	if user, _, _ := strings.Cut(cmp.Or(s.config.Config.User, "root"), ":"); user != "root" && user != "0" {
		notes = append(notes, fmt.Sprintf("its commands run as root, not as the image's user %.64q", user))
	}
	if !hasShell {
		notes = append(notes, "it has no /bin/sh, so a static bash runs its scripts")
	}
	return notes
}
