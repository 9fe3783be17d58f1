package debian

import (
	"strings"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/secret"
)

// releases are those of the catalogue, oldest first.
var releases = []struct{ name, number string }{{"bullseye", "11"}, {"bookworm", "12"}, {"trixie", "13"}}

// Kind returns the rules of Debian images.
func Kind() bootable.Kind {
	kind := bootable.Kind{Name: image.Debian, Title: "Debian",
		Keys:   []string{"image", "arch", "media", "kernel", "append"},
		Memory: bootable.LinuxMemory, Packages: true, Needs: Needs(), Read: read, Get: get}
	for _, r := range releases {
		kind.Catalogue = append(kind.Catalogue, image.Spec{Kind: image.Debian, Version: r.name, Arch: "amd64"})
	}
	return kind
}

// codeName understands debian/bookworm, debian/12 and debian:12. It returns "" for anything else.
func codeName(text string) string {
	text = strings.Replace(strings.ToLower(strings.TrimSpace(text)), ":", "/", 1)
	for _, r := range releases {
		if text == "debian/"+r.name || text == "debian/"+r.number {
			return r.name
		}
	}
	return ""
}

func read(release bootable.Form) (image.Spec, string) {
	spec := image.Spec{Kind: image.Debian, Version: codeName(release.Line("image"))}
	if spec.Version == "" {
		return image.Spec{}, ""
	}
	spec.Arch, spec.Media = release.OneOf("arch", "amd64", "i386"), ReadMirror(release)
	if file, arguments := release.File("kernel"), release.Line("append"); file.Path != "" || arguments != "" {
		spec.Kernel = &image.Kernel{Path: file.Path, SHA256: file.SHA256, Append: arguments}
	}
	return spec, spec.Version
}

// ReadMirror returns the Debian mirror that a release names, or "".
func ReadMirror(release bootable.Form) string {
	mirror := release.Line("media")
	if !bootable.IsURL(mirror, "http", "https", "file") {
		release.Refuse("media", "expected the http, https or file URL of a Debian mirror, found %.120q",
			secret.URL(mirror))
	}
	return mirror
}
