// Package image is the contract between the harness and the kinds of guest:
// what is asked for, and what comes back. All that differs between operating
// systems reaches the harness as data in an Image.
package image

import (
	"context"
	"io"

	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/qemu"
)

// The kinds of image.
const (
	Debian  = "debian"
	FreeBSD = "freebsd"
	OwnDisk = "disk"
)

// The systems that the agent runs on; the values of $SLOWSINCE_OS.
const (
	OSLinux   = "linux"
	OSFreeBSD = "freebsd"
)

// A Spec says which image is wanted. Host paths in it are absolute.
// It is part of the run folder's format.
type Spec struct {
	Kind     string   `json:"kind"`
	Version  string   `json:"version,omitempty"` // bookworm, 5.2.1
	Arch     string   `json:"arch"`              // amd64 or i386
	Media    string   `json:"media,omitempty"`   // a URL, or for FreeBSD a host path; "" for the default
	Packages []string `json:"packages,omitempty"`
	DiskSize int64    `json:"disk_size,omitempty"` // bytes; 0 for the kind's default

	Kernel *Kernel `json:"kernel,omitempty"` // Debian only
	Disk   *Disk   `json:"disk,omitempty"`   // OwnDisk only
}

// Name returns the catalogue's name for the image, such as debian/bookworm.
func (s Spec) Name() string {
	if s.Kind == OwnDisk {
		return s.Kind
	}
	return s.Kind + "/" + s.Version
}

// OS returns OSLinux or OSFreeBSD.
func (s Spec) OS() string {
	switch s.Kind {
	case OwnDisk:
		return s.Disk.OS
	case FreeBSD:
		return OSFreeBSD
	}
	return OSLinux
}

// A Kernel is the user's own Linux kernel, or command line, for a Debian tree.
type Kernel struct {
	Path   string `json:"path,omitempty"` // a bzImage or a linux-image .deb; "" keeps Debian's
	SHA256 string `json:"sha256,omitempty"`
	Append string `json:"append,omitempty"` // added to the command line
}

// A Disk is the user's own bootable disk. It is never written to.
type Disk struct {
	Path    string `json:"path"` // qcow2 or raw, told by its content
	SHA256  string `json:"sha256"`
	OS      string `json:"os"`
	User    string `json:"user"`               // root, or a user who may sudo without a password
	Key     string `json:"key"`                // path of the private key
	HostKey string `json:"host_key,omitempty"` // in authorized_keys form; "" pins the first one seen
	Bus     string `json:"bus"`                // ide or virtio, for the disk and the network card
}

// A Request is a Spec and the means to build it.
type Request struct {
	Spec     Spec
	Cache    *cache.Cache
	Refresh  bool               // build again even if it is cached
	Console  io.Writer          // takes the console of a guest that installs itself; may be nil
	Progress func(stage string) // such as "download base 12/30" or "build: newfs"; never nil
}

// A Builder makes, or finds in the cache, images of one kind.
type Builder func(context.Context, Request) (*Image, error)

// An Image is a bootable disk and all that the harness must know to use it.
type Image struct {
	ID         string       // changes whenever the disk's content may have
	Disk       qemu.Disk    // read-only
	Machine    qemu.Machine // but for Memory and CPUs, which the matrix file sets
	Login      Login
	Provenance Provenance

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

	// Close lets the cache prune the image again. It is never nil.
	Close func() error
}

// A Login is how to reach a guest's sshd.
type Login struct {
	User    string
	Key     []byte // the private key, PEM
	HostKey []byte // in authorized_keys form; empty pins the first one seen
	Legacy  bool   // also offer the algorithms of OpenSSH 3.5
}

// Provenance says what an image was made from. It holds no keys, and is the
// same on every host that had the same inputs. It is part of the run folder's format.
type Provenance struct {
	Digest   string            `json:"digest"` // SHA-256 over all that follows that shapes the guest
	Media    []Medium          `json:"media,omitempty"`
	Packages map[string]string `json:"packages,omitempty"` // name to version
	Notes    []string          `json:"notes,omitempty"`    // what a reader of the result should know
}

// A Medium is one input of an image: an ISO, a dist set, a kernel, a disk.
type Medium struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	// Published is whether the content matches a digest that its makers, or a
	// third party named in the catalogue, published.
	Published bool `json:"published"`
}
