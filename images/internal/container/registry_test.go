package container

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
)

// cutAfter breaks the connection once it has sent that many bytes of a body.
type cutAfter struct {
	http.ResponseWriter
	left int
}

func (c *cutAfter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestTroubleOnTheWayIsNotDamage(t *testing.T) {
	img := imageFor("amd64")
	layer := testkit.Must(testkit.Must(img.Layers())[1].Digest()).Hex
	// Each answers the nth request for the second layer.
	type answer func(w http.ResponseWriter, r *http.Request, n int32, blob []byte)
	serve := func(w http.ResponseWriter, r *http.Request, blob []byte) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(blob))
	}
	for name, c := range map[string]struct {
		answer
		want string
	}{
		"cut again and again": {func(w http.ResponseWriter, r *http.Request, _ int32, blob []byte) {
			serve(&cutAfter{w, 300}, r, blob)
		}, ""},
		"cut once, without ranges": {func(w http.ResponseWriter, r *http.Request, n int32, blob []byte) {
			r.Header.Del("Range")
			serve(&cutAfter{w, int(n*n) * 1000}, r, blob)
		}, ""},
		"cut for good": {func(w http.ResponseWriter, r *http.Request, _ int32, blob []byte) {
			r.Header.Del("Range")
			serve(&cutAfter{w, 300}, r, blob)
		}, "cannot download layer 2 of 2: cannot ask the registry"},
		"busy once": {func(w http.ResponseWriter, r *http.Request, n int32, blob []byte) {
			if n > 1 {
				serve(w, r, blob)
				return
			}
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}, ""},
		"busy for good": {func(w http.ResponseWriter, _ *http.Request, _ int32, _ []byte) {
			w.WriteHeader(http.StatusTooManyRequests)
		}, "too many requests"},
		"other bytes": {func(w http.ResponseWriter, r *http.Request, _ int32, blob []byte) {
			serve(w, r, make([]byte, len(blob)))
		}, "layer 2 of 2 is damaged"},
	} {
		var asked atomic.Int32
		host, push := newRegistry(t, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			if !strings.HasSuffix(r.URL.Path, layer) {
				registry.ServeHTTP(w, r)
				return
			}
			whole := httptest.NewRecorder()
			registry.ServeHTTP(whole, httptest.NewRequest(http.MethodGet, r.URL.Path, nil))
			c.answer(w, r, asked.Add(1), whole.Body.Bytes())
		})
		push("1", img)
		t.Run(name, func(t *testing.T) {
			_, err := load(t, image.Spec{Ref: inRegistry + host + "/app:1"}, image.Provenance{})
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAKnownImageCostsNoManifest(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	host, push := newRegistry(t, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		mu.Lock()
		asked = append(asked, r.Method+" "+r.URL.Path)
		mu.Unlock()
		registry.ServeHTTP(w, r)
	})
	index := indexOf(map[string]v1.Image{"linux/amd64": imageFor("amd64")}, "linux/amd64")
	push("1", index)
	c := testkit.Must(cache.Open(t.TempDir()))
	find := func(suffix string, used []image.Medium) source {
		asked = nil
		return testkit.Must(open(t.Context(),
			bootable.Request{Spec: image.Spec{Ref: inRegistry + host + "/app" + suffix},
				Used: image.Provenance{Media: used}, Cache: c, Progress: func(string) {}}))
	}
	first := find(":1", nil)
	for _, again := range []struct {
		suffix string
		used   []image.Medium
		want   []string
	}{
		{":1", nil, []string{"GET /v2/", "HEAD /v2/app/manifests/1"}},
		{":1", first.media, nil},
		{"@" + testkit.Must(index.Digest()).String(), nil, nil},
	} {
		if got := find(again.suffix, again.used); !slices.Equal(got.media, first.media) ||
			!slices.Equal(asked, again.want) {
			t.Errorf("%s: got %v by asking %q", again.suffix, got.media, asked)
		}
	}
}
