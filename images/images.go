// Package images turns a release's media into a bootable guest. It is the one
// door to the kinds of image, and serves only the slowsince command.
package images

import (
	"context"
	"fmt"

	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/images/internal/freebsd"
	"github.com/slowsince/slowsince/images/internal/owndisk"
	"github.com/slowsince/slowsince/internal/image"
)

var builders = map[string]image.Builder{
	image.Debian:  debian.Get,
	image.FreeBSD: freebsd.Get,
	image.OwnDisk: owndisk.Get,
}

// Catalogue returns the images that can be had by name, each kind oldest first,
// with their default architecture.
func Catalogue() []image.Spec {
	var specs []image.Spec
	for _, version := range debian.Versions() {
		specs = append(specs, image.Spec{Kind: image.Debian, Version: version, Arch: "amd64"})
	}
	for _, version := range freebsd.Versions() {
		specs = append(specs, image.Spec{Kind: image.FreeBSD, Version: version, Arch: "i386"})
	}
	return specs
}

// Get returns an image from the cache, building it first if need be.
func Get(ctx context.Context, req image.Request) (*image.Image, error) {
	build, ok := builders[req.Spec.Kind]
	if !ok {
		return nil, fmt.Errorf("unknown kind of image %q", req.Spec.Kind)
	}
	return build(ctx, req)
}
