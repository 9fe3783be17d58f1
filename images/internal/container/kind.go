package container

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
)

// Where an image may be, as skopeo spells it.
const (
	inRegistry = "docker://"
	inArchive  = "docker-archive:"
	inLayout   = "oci:"
)

// Kind returns the rules of container images.
func Kind() bootable.Kind {
	return bootable.Kind{Name: image.Container, Title: "a container image",
		Keys:     []string{"image", "arch", "media", "user", "entrypoint"},
		Prefixes: []string{inRegistry, inArchive, inLayout}, Memory: bootable.LinuxMemory, Needs: debian.Needs(),
		Read: read, Get: get}
}

// split returns a reference's transport, and what follows it. For an archive or a
// layout that is a path and a tag, and the path ends at its first colon, as for skopeo.
func split(ref string) (transport, place, tag string) {
	if place, ok := strings.CutPrefix(ref, inRegistry); ok {
		return inRegistry, place, ""
	}
	for _, transport := range []string{inArchive, inLayout} {
		if rest, ok := strings.CutPrefix(ref, transport); ok {
			place, tag, _ = strings.Cut(rest, ":")
			return transport, place, tag
		}
	}
	return "", "", ""
}

func read(release bootable.Form) (spec image.Spec, defaultName string) {
	written := strings.TrimSpace(release.Line("image"))
	transport, place, tag := split(written)
	if transport == "" {
		return image.Spec{}, ""
	}
	spec = image.Spec{Kind: image.Container, Ref: written, Arch: release.OneOf("arch", architecture),
		Media: debian.ReadMirror(release)}
	spec.User = release.Line("user")
	spec.IgnoreEntrypoint = release.OneOf("entrypoint", "compare", "ignore") == "ignore"
	bootable.ForbidKernel(release, "all container images run on one kernel")
	switch {
	case transport == inRegistry:
		defaultName = readReference(release, place)
	case place == "":
		release.Refuse("image", "a path must follow %q", transport)
	default:
		spec.Path = release.Path("image", place)
		file := strings.ReplaceAll(filepath.Base(spec.Path), ":", "-")
		spec.Ref = strings.TrimSuffix(transport+file+":"+tag, ":")
		defaultName = cmp.Or(tag[strings.LastIndex(tag, ":")+1:],
			strings.TrimSuffix(strings.TrimSuffix(file, ".gz"), ".tar"))
	}
	return spec, cmp.Or(defaultName, written)
}

// readReference checks the name of an image in a registry, and returns its tag,
// else the start of its digest, else the repository's last name.
func readReference(release bootable.Form, text string) string {
	if _, err := name.ParseReference(text); err != nil {
		release.Refuse("image", "expected an image such as docker://python:3.12-slim or "+
			"docker://HOST/NAME@sha256:DIGEST, in lower case, found %.120q", text)
		return ""
	}
	tagged, digest, _ := strings.Cut(text, "@sha256:")
	repository, tag, _ := strings.Cut(tagged[strings.LastIndex(tagged, "/")+1:], ":")
	return cmp.Or(tag, digest[:min(len(digest), 12)], repository)
}
