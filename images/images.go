// Package images turns a release's media into a bootable guest. It is the one
// door to the kinds of image, and serves only the slowsince command.
package images

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/slowsince/slowsince/images/internal/container"
	"github.com/slowsince/slowsince/images/internal/debian"
	"github.com/slowsince/slowsince/images/internal/disk"
	"github.com/slowsince/slowsince/images/internal/freebsd"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
)

var kinds = []bootable.Kind{disk.Kind(), debian.Kind(), freebsd.Kind(), container.Kind()}

// Kinds returns the kinds of image, in the order in which they are asked whether a release is theirs.
func Kinds() []bootable.Kind { return kinds }

// Catalogue returns the images that can be had by name, each kind oldest first,
// with their default architecture.
func Catalogue() []image.Spec {
	var specs []image.Spec
	for _, kind := range kinds {
		specs = append(specs, kind.Catalogue...)
	}
	return specs
}

// Get returns an image from the cache, building it first if need be.
func Get(ctx context.Context, req bootable.Request) (*bootable.Image, error) {
	for _, kind := range kinds {
		if kind.Name == req.Spec.Kind {
			return getNamingStage(ctx, kind, req)
		}
	}
	return nil, fmt.Errorf("unknown kind of image %q", req.Spec.Kind)
}

// getNamingStage says where a build failed, since the programs that it runs may say little.
func getNamingStage(ctx context.Context, kind bootable.Kind, req bootable.Request) (*bootable.Image, error) {
	var last atomic.Pointer[string]
	progress := req.Progress
	req.Progress = func(stage string) {
		last.Store(&stage)
		progress(stage)
	}
	img, err := kind.Get(ctx, req)
	if _, named := errors.AsType[*qemu.GuestError](err); err != nil && !named && last.Load() != nil &&
		ctx.Err() == nil {
		err = fmt.Errorf("at the stage %q: %w", *last.Load(), err)
	}
	return img, err
}
