// Package image says which image a release runs on and what it was made from.
// It is plain data, and part of the run folder's format.
package image

import "strings"

// The values of Spec.Kind.
const (
	Debian    = "debian"
	FreeBSD   = "freebsd"
	OwnDisk   = "disk"
	Container = "container"
)

// The systems that the agent runs on; the values of $SLOWSINCE_OS.
const (
	OSLinux   = "linux"
	OSFreeBSD = "freebsd"
)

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
	Config   *Config           `json:"config,omitempty"`   // of a container image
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

// A Config is how a container image says that its commands are to be run.
type Config struct {
	User       string   `json:"user,omitempty"` // as the image or the release names it; "" for root
	Entrypoint []string `json:"entrypoint,omitempty"`
	// Scripts has the SHA-256 of each word of Entrypoint that is a script in the image.
	Scripts map[string]string `json:"scripts,omitempty"`
	Cmd     []string          `json:"cmd,omitempty"`
	WorkDir string            `json:"workdir,omitempty"`
	Env     map[string]string `json:"env,omitempty"` // with secrets hidden
}

// The variables through which scripts learn of a container image's Config.
const (
	UserVariable       = "SLOWSINCE_USER"       // UID:GID
	GroupsVariable     = "SLOWSINCE_GROUPS"     // the user's other GIDs, parted by commas
	EntrypointVariable = "SLOWSINCE_ENTRYPOINT" // a program that takes arguments as "docker run IMAGE" does
)

// Variables returns the values of NAME=VALUE pairs by name.
func Variables(env []string) map[string]string {
	all := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}
