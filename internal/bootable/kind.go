package bootable

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/slowsince/slowsince/internal/image"
)

// LinuxMemory is a guest's default memory. Linux turns transparent huge pages off unless
// 512 MiB are left after its own needs, and no ordinary machine runs like that.
const LinuxMemory = 1 << 30

// A Kind is one kind of image, with all its rules.
type Kind struct {
	Name      string              // the value of Spec.Kind
	Title     string              // completes "this release is"
	Catalogue []image.Spec        // the images that can be had by name, oldest first
	Prefixes  []string            // how the names of its other images begin
	Keys      []string            // the keys of a release that Read looks at
	Sections  map[string][]string // the keys of the mappings under those
	Memory    int64               // a guest's memory, unless the matrix file sets it
	Packages  bool                // whether it can install packages
	FixedSize bool                // whether its disk has a size of its own
	Needs     []Need              // what a Linux host must have to build it, beside QEMU

	// Read returns the image that a release asks for, and the release's default
	// name. The name is "" if the release is not of this kind.
	Read func(release Form) (spec image.Spec, name string)
	// Get makes an image, or finds it in the cache.
	Get func(context.Context, Request) (*Image, error)
}

// A Need is a program or a file that the host must have.
type Need struct {
	Name    string
	Or      string // another program that will do, if any
	Package string // Debian's
	// Check, if set, says what is wrong with one that is there.
	Check func() error
}

// A Form is a mapping in a matrix file. A mistake is reported at its key's line,
// and after the first one every key reads as absent.
type Form interface {
	Has(key string) bool
	// Require reports a missing key, and shows the example.
	Require(key, example string)
	// Refuse reports a mistake in a key, if that key is there.
	Refuse(key, format string, args ...any)
	// Text returns a value, or "" if the key is absent. Line insists on one line.
	Text(key string) string
	Line(key string) string
	// OneOf returns one of the choices. The first is the default.
	OneOf(key string, choices ...string) string
	// Path returns the absolute form of a host path that was written under key. It must exist.
	Path(key, written string) string
	// File returns a regular file on the host.
	File(key string) image.Input
	// Section returns the mapping under key, or nil if a single value is there.
	Section(key string) Form
}

// IsURL reports whether text is an address with one of the schemes.
func IsURL(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	return err == nil && slices.Contains(schemes, u.Scheme) && strings.Contains(text, "://") &&
		(u.Host != "" || u.Scheme == "file") && !strings.Contains(text, " ")
}

// ForbidKernel refuses the keys that choose a kernel, with advice on what to do instead.
func ForbidKernel(release Form, advice string) {
	for _, key := range []string{"kernel", "append"} {
		release.Refuse(key, "only a Debian image takes this key; %s", advice)
	}
}
