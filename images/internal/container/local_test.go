package container

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
)

func TestEachLayerOfAnArchiveHasItsOwnCompression(t *testing.T) {
	img := imageFor("amd64")
	for plain := range 2 {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		add := func(name string, data []byte) {
			if err := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))}); err != nil {
				t.Fatal(err)
			}
			testkit.Must(w.Write(data))
		}
		add("manifest.json", []byte(`[{"Config": "config", "Layers": ["a", "b"]}]`))
		add("config", testkit.Must(img.RawConfigFile()))
		for i, layer := range testkit.Must(img.Layers()) {
			content := layer.Compressed
			if i == plain {
				content = layer.Uncompressed
			}
			add("ab"[i:i+1], testkit.Must(io.ReadAll(testkit.Must(content()))))
		}
		path := filepath.Join(t.TempDir(), "saved.tar")
		if err := errors.Join(w.Close(), os.WriteFile(path, archive.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := load(t, image.Spec{Ref: inArchive + "saved.tar", Path: path}, image.Provenance{}); err != nil {
			t.Errorf("with layer %d plain: %v", plain+1, err)
		}
	}
}

func TestALayoutNeverPicksSilently(t *testing.T) {
	old, next := imageFor("amd64"), imageFor("amd64")
	type entry struct {
		v1.Image
		name string
	}
	named := []entry{{old, "docker.io/library/old:latest"}, {next, "docker.io/library/new:latest"}}
	digest := testkit.Must(next.Digest()).String()
	for _, c := range []struct {
		entries      []entry
		tag, refusal string
	}{
		{named, "", `several images; put a colon and one of these after its path: ["docker.io/library/old:latest"`},
		{named, "latest", "several images"},
		{named, "new:latest", ""},
		{[]entry{{old, ""}, {next, ""}}, "latest", digest},
		{[]entry{{old, ""}, {next, ""}}, digest, ""},
		{[]entry{{next, "a:latest"}, {next, "b:latest"}}, "", ""},
	} {
		folder := testkit.Must(layout.Write(t.TempDir(), empty.Index))
		for _, e := range c.entries {
			notes := layout.WithAnnotations(map[string]string{layoutTag: "latest", layoutName: e.name})
			if err := folder.AppendImage(e.Image, notes); err != nil {
				t.Fatal(err)
			}
		}
		src, err := load(t, image.Spec{Ref: inLayout + "x:" + c.tag, Path: string(folder)}, image.Provenance{})
		if c.refusal == "" && (err != nil || src.id != testkit.Must(next.ConfigName()).Hex) ||
			c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%q: got the image %.12s and %v, want %q", c.tag, src.id, err, c.refusal)
		}
	}
}
