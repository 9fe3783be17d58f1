package container

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/slowsince/slowsince/images/internal/container/layers"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/seq"
)

const (
	architecture = "amd64"
	// The names of the digests in an image's provenance. An archive has no manifest of its own.
	manifestMedium = "image manifest"
	configMedium   = "image configuration"
	maxNesting     = 4 // of indexes
)

// A source is an image that has been found, and whose layers are not yet read.
type source struct {
	v1.Image
	ref    name.Reference // nil unless it is in a registry
	config *v1.ConfigFile
	id     string // the digest of the configuration, which has those of the layers
	media  []image.Medium
}

func open(ctx context.Context, req bootable.Request) (s source, err error) {
	transport, place, tag := split(req.Spec.Ref)
	switch transport {
	case inRegistry:
		req.Progress("look the image up")
		if s.ref, err = name.ParseReference(place); err == nil {
			s.Image, err = fromRegistry(ctx, s.ref, req)
		}
	case inArchive:
		s.Image, err = fromArchive(req.Spec.Path, tag)
	default:
		s.Image, err = fromLayout(req.Spec.Path, tag)
	}
	if err == nil && transport != inArchive {
		err = s.readManifest()
	}
	if err == nil {
		err = s.readConfig()
	}
	return s, err
}

func (s *source) readManifest() error {
	manifest, err := s.Manifest()
	if err != nil {
		return err
	}
	size := seq.Sum(manifest.Layers, func(layer v1.Descriptor) float64 { return float64(layer.Size) })
	if size > layers.MaxBytes {
		return fmt.Errorf("%w: its layers hold %.0f GiB, and the limit is %d GiB", layers.ErrTooLarge, size/(1<<30),
			layers.MaxBytes>>30)
	}
	digest, err := s.Digest()
	s.media = append(s.media, image.Medium{Name: manifestMedium, SHA256: digest.Hex})
	return err
}

func (s *source) readConfig() error {
	raw, err := s.RawConfigFile()
	if err != nil {
		return err
	}
	if s.config, err = v1.ParseConfigFile(bytes.NewReader(raw)); err != nil {
		return fmt.Errorf("its configuration is damaged: %w", err)
	}
	if s.config.OS != "linux" || s.config.Architecture != architecture {
		return wrongPlatform(s.config.OS + "/" + s.config.Architecture)
	}
	s.id = fmt.Sprintf("%x", sha256.Sum256(raw))
	s.media = append(s.media, image.Medium{Name: configMedium, SHA256: s.id})
	return nil
}

func wrongPlatform(found ...string) error {
	return fmt.Errorf("it is an image for %.300q, and only linux/%s can be run", strings.Join(found, ", "),
		architecture)
}

// forPlatform returns the image for our guests among some entries of an index.
// Of several for amd64, the one that asks for the least of the CPU comes first.
func forPlatform(index v1.ImageIndex, entries []v1.Descriptor, depth int) (v1.Image, error) {
	variant := func(d v1.Descriptor) string { return cmp.Or(d.Platform, &v1.Platform{}).Variant }
	entries = slices.SortedStableFunc(slices.Values(entries), func(a, b v1.Descriptor) int {
		return cmp.Compare(variant(a), variant(b))
	})
	var others []string
	for _, d := range entries {
		switch p := d.Platform; {
		case p != nil && p.OS == "unknown": // an attestation
		case p != nil && (p.OS != "linux" || p.Architecture != architecture):
			others = append(others, p.String())
		case d.MediaType.IsImage():
			return index.Image(d.Digest)
		case d.MediaType.IsIndex() && depth < maxNesting:
			inner, err := index.ImageIndex(d.Digest)
			if err != nil {
				return nil, err
			}
			return fromIndex(inner, depth+1)
		}
	}
	if others == nil {
		return nil, errors.New("its index lists no image")
	}
	return nil, wrongPlatform(others...)
}

func fromIndex(index v1.ImageIndex, depth int) (v1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	return forPlatform(index, manifest.Manifests, depth)
}
