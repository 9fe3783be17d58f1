package container

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/slowsince/slowsince/images/internal/container/layers"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/qemu"
	"github.com/slowsince/slowsince/internal/testkit"
)

func imageFor(arch string) v1.Image {
	img := testkit.Must(random.Image(2000, 2))
	config := testkit.Must(img.ConfigFile())
	config.OS, config.Architecture = "linux", arch
	return testkit.Must(mutate.ConfigFile(img, config))
}

// indexOf takes images by their platform.
func indexOf(images map[string]v1.Image, order ...string) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, platform := range order {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: images[platform],
			Descriptor: v1.Descriptor{Platform: testkit.Must(v1.ParsePlatform(platform))}})
	}
	return index
}

// load finds an image and reads all of it.
func load(t *testing.T, spec image.Spec, used image.Provenance) (source, error) {
	c := testkit.Must(cache.Open(t.TempDir()))
	src, err := open(t.Context(), bootable.Request{Spec: spec, Used: used, Cache: c, Progress: func(string) {}})
	if err != nil {
		return src, err
	}
	scratch := testkit.Must(qemu.Scratch(t.TempDir()))
	defer scratch.Close()
	return src, src.unpack(t.Context(), layers.New(scratch), func(string) {})
}

// A fault answers a request in the place of the registry, which it may call on.
type fault func(w http.ResponseWriter, r *http.Request, registry http.Handler)

func newRegistry(t *testing.T, faults ...fault) (host string, push func(tag string, content remote.Taggable)) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/private/") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if len(faults) > 0 && strings.Contains(r.UserAgent(), "slowsince") {
			faults[0](w, r, store)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host = server.Listener.Addr().String()
	return host, func(tag string, content remote.Taggable) {
		if err := remote.Push(testkit.Must(name.NewTag(host+"/app:"+tag)), content); err != nil {
			t.Fatal(err)
		}
	}
}

func TestImagesAreFoundOrRefused(t *testing.T) {
	ours, arm := imageFor("amd64"), imageFor("arm64")
	platforms := map[string]v1.Image{"linux/amd64": ours, "linux/arm64": arm, "linux/amd64/v4": imageFor("amd64"),
		"unknown/unknown": imageFor("unknown")}
	multi := indexOf(platforms, "unknown/unknown", "linux/arm64", "linux/amd64/v4", "linux/amd64")
	host, push := newRegistry(t)
	push("one", ours)
	push("arm", arm)
	push("multi", multi)
	push("others", indexOf(platforms, "linux/arm64", "unknown/unknown"))

	dir := t.TempDir()
	at := func(file string) string { return filepath.Join(dir, file) }
	tagged := func(tag string) layout.Option { return layout.WithAnnotations(map[string]string{layoutTag: tag}) }
	oci, spoilt := testkit.Must(layout.Write(at("layout"), empty.Index)),
		testkit.Must(layout.Write(at("spoilt"), empty.Index))
	blob := func(i int) string {
		return at("spoilt/blobs/sha256/" + testkit.Must(testkit.Must(ours.Layers())[i].Digest()).Hex)
	}
	err := errors.Join(oci.AppendIndex(multi, tagged("multi")), oci.AppendImage(arm, tagged("arm")),
		spoilt.AppendImage(ours), os.WriteFile(blob(1), testkit.Must(os.ReadFile(blob(0))), 0o600),
		tarball.WriteToFile(at("one.tar"), testkit.Must(name.NewTag("app:1")), ours),
		tarball.MultiWriteToFile(at("two.tar"), map[name.Tag]v1.Image{
			testkit.Must(name.NewTag("docker.io/library/app:1")): ours, testkit.Must(name.NewTag("app:2")): arm}))
	whole := testkit.Must(os.ReadFile(at("one.tar")))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	testkit.Must(w.Write(whole))
	if err := errors.Join(err, w.Close(), os.WriteFile(at("one.tar.gz"), zipped.Bytes(), 0o600),
		os.WriteFile(at("short.tar"), whole[:len(whole)/2], 0o600)); err != nil {
		t.Fatal(err)
	}

	app := inRegistry + host + "/app"
	for ref, want := range map[string]string{
		app + ":one": "", app + ":multi": "", app + "@" + testkit.Must(multi.Digest()).String(): "",
		app + ":arm":                       `an image for "linux/arm64", and only linux/amd64`,
		app + ":others":                    `an image for "linux/arm64", and only linux/amd64`,
		app + ":none":                      `has no tag or digest "none" in app`,
		inRegistry + host + "/private/app": "docker login " + host,
		"oci:layout:multi":                 "",
		"oci:layout:arm":                   "linux/arm64",
		"oci:layout:none":                  `has no tag "none"; it has ["multi" "arm"]`,
		"oci:layout":                       "holds several images",
		"oci:spoilt":                       "layer 2 of 2 is damaged",
		"oci:one.tar":                      "not the folder of an OCI layout",
		"docker-archive:one.tar":           "", "docker-archive:one.tar.gz": "", "docker-archive:two.tar:app:1": "",
		"docker-archive:two.tar":   "holds several images",
		"docker-archive:short.tar": "not a whole archive",
		"docker-archive:layout":    "not a regular file",
	} {
		_, file, _ := split(ref)
		src, err := load(t, image.Spec{Ref: ref, Path: at(file)}, image.Provenance{})
		if want == "" && (err != nil || src.id != testkit.Must(ours.ConfigName()).Hex) ||
			want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got the image %.12s and %v, want %q", ref, src.id, err, want)
		}
	}
}

func TestARunKeepsItsImageWhenTheTagMoves(t *testing.T) {
	host, push := newRegistry(t)
	spec := image.Spec{Ref: inRegistry + host + "/app:latest"}
	push("latest", imageFor("amd64"))
	first := testkit.Must(load(t, spec, image.Provenance{}))
	push("latest", imageFor("amd64"))
	if testkit.Must(load(t, spec, image.Provenance{Media: first.media})).id != first.id ||
		testkit.Must(load(t, spec, image.Provenance{})).id == first.id {
		t.Error("the run's image and the tag's are mixed up")
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	response, err := (&http.Client{Transport: impatient(100 * time.Millisecond)}).Get(server.URL)
	if err == nil {
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
