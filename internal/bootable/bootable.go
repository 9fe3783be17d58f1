// Package bootable is the contract between the harness and the kinds of image:
// what is asked for, and what comes back. All that differs between operating
// systems reaches the harness as data in an Image.
package bootable

import (
	"io"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

// A Request is a Spec and the means to build it.
type Request struct {
	Spec     image.Spec
	Cache    *cache.Cache
	Refresh  bool               // build again even if it is cached
	Used     image.Provenance   // if a run is being continued, what it used; a kind fetches the same if it can
	Console  io.Writer          // takes the console of a guest that installs itself; may be nil
	Progress func(stage string) // such as "download base 12/30" or "build: newfs"; never nil
}

// An Image is a bootable disk and all that the harness must know to use it.
type Image struct {
	ID         string       // changes whenever the disk's content may have
	Disk       qemu.Disk    // read-only
	Machine    qemu.Machine // but for Memory and CPUs, which the matrix file sets
	Login      image.Login
	Provenance image.Provenance

	// Ready is part of a line that the console prints once the network is up.
	// If it is empty, sshd is tried from power-on.
	Ready string
	// WallSetup is a script to run after each boot under the wall clock.
	WallSetup string
	// Reboot is a script that shuts the guest down cleanly and resets it.
	Reboot string
	// GuestKernel and GuestInitrd, for a directly booted kernel, are the guest's
	// own copies. A reboot starts from these, so that replacing them has effect.
	GuestKernel, GuestInitrd string

	// Shell runs every script. It is /bin/sh unless the image has none.
	Shell string
	// Tools, if set, is a folder of the programs that our own scripts need, for
	// an image that may lack them. Users' scripts do not have it on their PATH.
	Tools string
	// Env, as NAME=VALUE, overrides the environment of users' scripts, and WorkDir
	// is where they start, if not in /root.
	Env     []string
	WorkDir string

	// Tree says how the disk's files make a container. It is empty unless we have formatted the disk.
	Tree Tree

	// Close lets the cache prune the image again. It is never nil.
	Close func() error
}

// A Tree is an image's files without its kernel.
type Tree struct {
	Folders []Folder // the root first
	Setup   string   // a script that does what the image's init would have done for our own scripts
}

// A Folder of the disk has a path of its own in a container.
type Folder struct{ OnDisk, Path string }

// WithKernelOf returns a copy that boots the other's kernel and initramfs. Its ID
// stands for both, so that the two kernels never share a snapshot.
func (img Image) WithKernelOf(other *Image) *Image {
	img.ID += " " + other.ID
	img.Machine.Kernel, img.Machine.Initrd = other.Machine.Kernel, other.Machine.Initrd
	return &img
}
