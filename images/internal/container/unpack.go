package container

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"

	"github.com/slowsince/slowsince/images/internal/container/layers"
)

// unpack lays the image's layers over one another.
func (s source) unpack(ctx context.Context, tree *layers.Tree, progress func(string)) error {
	all, err := s.Layers()
	if err != nil {
		return fmt.Errorf("cannot list its layers: %w", err)
	}
	digests := s.config.RootFS.DiffIDs
	if len(all) != len(digests) {
		return fmt.Errorf("it is damaged: it has %d layers, and its configuration lists %d", len(all), len(digests))
	}
	m := &meter{ctx: ctx, progress: progress}
	for i, layer := range all {
		m.stage = fmt.Sprintf("unpack layer %d/%d", i+1, len(all))
		progress(m.stage)
		err := m.apply(tree, layer, digests[i])
		_, host := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, layers.ErrTooLarge):
			return err
		case inTransit(err):
			digest, _ := layer.Digest() // it is in the manifest
			err = explainRefusal(s.ref.Context().Digest(digest.String()), err)
			return fmt.Errorf("cannot download layer %d of %d: %w", i+1, len(all), err)
		case host:
			return fmt.Errorf("cannot read layer %d of %d: %w", i+1, len(all), err)
		default:
			return fmt.Errorf("layer %d of %d is damaged: %w", i+1, len(all), err)
		}
	}
	return nil
}

// A meter reads an image's layers. It stops at the limit or on an interrupt, and shows progress.
type meter struct {
	ctx      context.Context
	progress func(stage string)
	stage    string
	layer    io.Reader
	total    int64
}

func (m *meter) Read(p []byte) (int, error) {
	const step = 100 << 20
	n, err := m.layer.Read(p)
	before := m.total
	if m.total += int64(n); m.total > layers.MaxBytes {
		return n, fmt.Errorf("%w: its layers hold more than %d GiB", layers.ErrTooLarge, layers.MaxBytes>>30)
	}
	if m.total/step > before/step {
		m.progress(fmt.Sprintf("%s, %d MiB so far", m.stage, m.total/step*step>>20))
	}
	return n, cmp.Or(err, context.Cause(m.ctx))
}

// asStored has the library tell a layer's compression from its first bytes. Left to itself, it takes
// all layers of an archive for plain if the first one is.
type asStored struct{ v1.Layer }

func (l asStored) Compressed() (io.ReadCloser, error) { return l.Uncompressed() }

// apply checks the layer against the configuration's digest. The library checks
// only what comes from a registry, and the cache knows an image by its configuration.
func (m *meter) apply(tree *layers.Tree, layer v1.Layer, want v1.Hash) error {
	layer, _ = partial.CompressedToLayer(asStored{layer}) // it cannot fail
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	sum := sha256.New()
	m.layer = io.TeeReader(content, sum)
	buffered := bufio.NewReaderSize(m, 256<<10)
	if err := tree.Apply(buffered); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, buffered); err != nil { // the padding after the last member
		return err
	}
	if got := fmt.Sprintf("sha256:%x", sum.Sum(nil)); got != want.String() {
		return fmt.Errorf("its digest is %.19s, where the image's configuration has %.19s", got, want.String())
	}
	return nil
}
