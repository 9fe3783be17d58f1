package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/slowsince/slowsince/internal/image"
)

// silence is how long a registry may send nothing.
const silence = 30 * time.Second

// fromRegistry asks for the manifest that a run has used, if there is one, since its tag may have moved.
func fromRegistry(ctx context.Context, text string, used image.Provenance) (v1.Image, error) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(used.Media, func(m image.Medium) bool { return m.Name == manifestMedium }); i >= 0 {
		ref = ref.Context().Digest("sha256:" + used.Media[i].SHA256)
	}
	found, err := remote.Get(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("slowsince"), remote.WithTransport(impatient(silence)))
	if err != nil {
		return nil, explainRefusal(ref, err)
	}
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	return fromIndex(index, 0)
}

func explainRefusal(ref name.Reference, err error) error {
	registry, repository := ref.Context().RegistryStr(), ref.Context().RepositoryStr()
	answer, answered := errors.AsType[*transport.Error](err)
	switch {
	case !answered:
		return fmt.Errorf("cannot ask the registry %s: %w", registry, err)
	case answer.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the registry %s has no tag or digest %q in %s", registry, ref.Identifier(), repository)
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		// Registries give the same answer for a repository that does not exist.
		return fmt.Errorf("the registry %s refuses access to %s; check the name, and log in with \"docker login %[1]s\"", registry, repository)
	}
	return fmt.Errorf("the registry %s answers: %.500s", registry, err.Error())
}

// impatient returns a transport that gives up on a silent server, also in the middle of a layer.
func impatient(limit time.Duration) http.RoundTripper {
	dialer := &net.Dialer{Timeout: limit}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, limit}, nil
	}}
}

type watchedConn struct {
	net.Conn
	limit time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.limit)) // a closed connection fails the read as well
	return c.Conn.Read(p)
}

// Write renews the deadline too: the read of a kept connection began before its next request.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
