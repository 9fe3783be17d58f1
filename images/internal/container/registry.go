package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/fileio"
	"github.com/slowsince/slowsince/internal/image"
)

const listingFile = "listing.json"

// A listing is what a registry says of an image, but for its layers' content. It is cached by digest,
// since Docker Hub counts each manifest that it sends against a limit.
type listing struct {
	Manifest, Config []byte
	layer            func(v1.Hash) (v1.Layer, error)
}

func (l listing) RawManifest() ([]byte, error)        { return l.Manifest, nil }
func (l listing) RawConfigFile() ([]byte, error)      { return l.Config, nil }
func (l listing) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (l listing) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	return l.layer(digest)
}

// fromRegistry takes the manifest that a run has used, if there is one, since its tag may have moved.
func fromRegistry(ctx context.Context, ref name.Reference, req bootable.Request) (v1.Image, error) {
	used := req.Used.Media
	if i := slices.IndexFunc(used, func(m image.Medium) bool { return m.Name == manifestMedium }); i >= 0 {
		ref = ref.Context().Digest("sha256:" + used[i].SHA256)
	}
	registry, err := remote.NewPuller(remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("slowsince"), remote.WithTransport(persistent{impatient(silence), time.Second}))
	if err != nil {
		return nil, err
	}
	digest, err := resolve(ctx, registry, ref)
	if err != nil {
		return nil, explainRefusal(ref, err)
	}
	found, err := cachedListing(ctx, req.Cache, digest, func() (listing, error) {
		l, err := fetchListing(ctx, registry, digest)
		return l, explainRefusal(ref, err)
	})
	if err != nil {
		return nil, err
	}
	found.layer = func(h v1.Hash) (v1.Layer, error) { return registry.Layer(ctx, ref.Context().Digest(h.String())) }
	// A run records the image's own manifest, and not that of an index above it.
	own, err := partial.Digest(found)
	if err == nil {
		_, err = cachedListing(ctx, req.Cache, ref.Context().Digest(own.String()), func() (listing, error) {
			return found, nil
		})
	}
	if err != nil {
		return nil, err
	}
	return partial.CompressedToImage(found)
}

// resolve returns the digest that a tag stands for today. Docker Hub does not count a HEAD request.
func resolve(ctx context.Context, registry *remote.Puller, ref name.Reference) (name.Digest, error) {
	if digest, pinned := ref.(name.Digest); pinned {
		return digest, nil
	}
	head, err := registry.Head(ctx, ref)
	if err == nil {
		return ref.Context().Digest(head.Digest.String()), nil
	} else if _, unreachable := errors.AsType[net.Error](err); unreachable {
		return name.Digest{}, err
	}
	// A registry need not name the digest in a header, and only the answer to a GET has the reason for a refusal.
	whole, err := registry.Get(ctx, ref)
	if err != nil {
		return name.Digest{}, err
	}
	return ref.Context().Digest(whole.Digest.String()), nil
}

func fetchListing(ctx context.Context, registry *remote.Puller, digest name.Digest) (l listing, err error) {
	found, err := registry.Get(ctx, digest)
	if err != nil {
		return l, err
	}
	var img v1.Image
	if found.MediaType.IsIndex() {
		var index v1.ImageIndex
		if index, err = found.ImageIndex(); err == nil {
			img, err = fromIndex(index, 0)
		}
	} else {
		img, err = found.Image()
	}
	if err == nil {
		l.Manifest, err = img.RawManifest()
	}
	if err == nil {
		l.Config, err = img.RawConfigFile()
	}
	return l, err
}

func cachedListing(ctx context.Context, c *cache.Cache, digest name.Digest,
	fetch func() (listing, error)) (listing, error) {
	key := cache.Key{Kind: cache.Media, Label: "the manifest of " + digest.Context().Name(),
		Inputs: []string{digest.DigestStr()}}
	entry, err := c.Get(ctx, key, func(dir string) error {
		l, err := fetch()
		if err != nil {
			return err
		}
		return fileio.WriteJSON(filepath.Join(dir, listingFile), l)
	})
	if err != nil {
		return listing{}, err
	}
	defer entry.Close()
	var l listing
	if err = fileio.ReadJSON(entry.Path(listingFile), &l); err != nil {
		entry.Invalidate()
	}
	return l, err
}

// explainRefusal words an error that comes from a registry or the way to it, and leaves any other as it is.
func explainRefusal(ref name.Reference, err error) error {
	registry, repository := ref.Context().RegistryStr(), ref.Context().RepositoryStr()
	answer, answered := errors.AsType[*transport.Error](err)
	switch {
	case !inTransit(err):
		return err
	case !answered:
		return fmt.Errorf("cannot ask the registry %s: %w", registry, err)
	case answer.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the registry %s has no tag or digest %q in %s", registry, ref.Identifier(), repository)
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		// Registries give the same answer for a repository that does not exist.
		return fmt.Errorf(`the registry %s refuses access to %s; check the name, and log in with "docker login %[1]s"`,
			registry, repository)
	case answer.StatusCode == http.StatusTooManyRequests:
		return fmt.Errorf(`the registry %s has had too many requests (429); try again later, or raise its limit with `+
			`"docker login %[1]s"`, registry)
	}
	return fmt.Errorf("the registry %s answers: %.500s", registry, err.Error())
}

// inTransit reports whether an error lies with the registry or the network, and so says nothing about the image.
func inTransit(err error) bool {
	return errors.Is(err, errCut) || errors.As(err, new(*transport.Error)) || errors.As(err, new(*url.Error)) ||
		errors.As(err, new(*net.OpError))
}
