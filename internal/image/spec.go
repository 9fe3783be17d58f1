package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/slowsince/slowsince/internal/secret"
)

// A Spec says which image is wanted. Host paths in it are absolute.
//
// Each kind fills the fields that it needs. The methods look at the fields and
// not at the kind, so that a stored run can be read without any builder.
type Spec struct {
	Kind     string   `json:"kind"`
	Version  string   `json:"version,omitempty"` // bookworm, 5.2.1
	Arch     string   `json:"arch"`              // amd64 or i386
	Media    string   `json:"media,omitempty"`   // a URL or a host path; "" for the default
	Packages []string `json:"packages,omitempty"`
	DiskSize int64    `json:"disk_size,omitempty"` // bytes; 0 for the kind's default

	// Ref names an image that is in no catalogue, the same on every host. Path is
	// where it lies, if that is on this host.
	Ref  string `json:"ref,omitempty"`
	Path string `json:"path,omitempty"`

	// User, if set, stands in for a container image's own. IgnoreEntrypoint says that its entry point has no bearing
	// on the workloads.
	User             string `json:"user,omitempty"`
	IgnoreEntrypoint bool   `json:"ignore_entrypoint,omitempty"`

	Kernel *Kernel `json:"kernel,omitempty"`
	Disk   *Disk   `json:"disk,omitempty"`
}

// Name returns the image's name, such as debian/bookworm.
func (s Spec) Name() string { return cmp.Or(s.Ref, strings.TrimSuffix(s.Kind+"/"+s.Version, "/")) }

// OS returns OSLinux or OSFreeBSD. A kind that is not Linux is named after its system.
func (s Spec) OS() string {
	switch {
	case s.Disk != nil:
		return s.Disk.OS
	case s.Kind == OSFreeBSD:
		return OSFreeBSD
	}
	return OSLinux
}

// Portable returns s without its host paths. Local media are left to the
// image's provenance, which knows them by content.
func (s Spec) Portable() Spec {
	s.Path = ""
	if !strings.Contains(s.Media, "://") {
		s.Media = ""
	}
	if s.Kernel != nil {
		s.Kernel = &Kernel{SHA256: s.Kernel.SHA256, Append: s.Kernel.Append}
	}
	if s.Disk != nil {
		s.Disk = new(*s.Disk)
		s.Disk.Path, s.Disk.Key = "", ""
	}
	return s
}

// An Input is a host file, and the digest that it had when the plan was made.
type Input struct{ Path, SHA256 string }

// Check returns an error unless the file's digest is still the same.
func (in Input) Check(sha256 string) error {
	if sha256 != in.SHA256 {
		return fmt.Errorf("%s has changed since the matrix file was read (sha256 %.12s, now %.12s); start a new run",
			in.Path, in.SHA256, sha256)
	}
	return nil
}

// Inputs returns the host files whose digests s holds.
func (s Spec) Inputs() []Input {
	var inputs []Input
	if k := s.Kernel; k != nil && k.Path != "" {
		inputs = append(inputs, Input{k.Path, k.SHA256})
	}
	if d := s.Disk; d != nil {
		inputs = append(inputs, Input{d.Path, d.SHA256})
	}
	return inputs
}

// MarshalJSON leaves a mirror's login out. So it reaches no manifest, and a new password needs no new image.
func (s Spec) MarshalJSON() ([]byte, error) {
	type fields Spec // without this method
	s.Media = secret.URL(s.Media)
	return json.Marshal(fields(s))
}

// A Fact is one labelled line about an image. Its text may be empty.
type Fact struct{ Label, Text string }

// Facts returns what s says beyond its name, for its own user.
func (s Spec) Facts() []Fact {
	facts := []Fact{{"from", s.Path}, {"media", secret.URL(s.Media)}}
	if k := s.Kernel; k != nil {
		facts = append(facts, Fact{"kernel", k.Path}, Fact{"append", k.Append})
	}
	if d := s.Disk; d != nil {
		facts = append(facts, Fact{"disk", fmt.Sprintf("%s (%s, %s)", d.Path, d.OS, d.Bus)},
			Fact{"login", d.User + ", with " + d.Key})
	}
	return facts
}

// PublicFacts is Facts without host paths and passwords, for a page that is sent on.
func (s Spec) PublicFacts() []Fact {
	facts := []Fact{{"media", secret.URL(s.Portable().Media)}}
	if k := s.Kernel; k != nil {
		facts = append(facts, Fact{"kernel", strings.TrimSpace(cmp.Or(k.SHA256, "Debian's") + " " + k.Append)})
	}
	return facts
}

// KernelChanges returns what s does to the kernel, as text to follow its version.
func (s Spec) KernelChanges() string {
	text := ""
	if k := s.Kernel; k != nil && k.SHA256 != "" {
		text += fmt.Sprintf(", own build %.8s", k.SHA256)
	}
	if k := s.Kernel; k != nil && k.Append != "" {
		text += ", with " + k.Append
	}
	return text
}
