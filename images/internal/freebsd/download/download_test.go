package download

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const content = "0123456789abcdefghij"

// net/http reads the proxy settings once, and never applies them to loopback.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "proxied ", r.URL)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

// A rig is a client, a file, and a server that answers by a script.
type rig struct {
	*Client
	url  *url.URL
	path string

	mu     sync.Mutex
	ranges []string // of each request
}

// newRig's server uses each handler once, and the last from then on.
func newRig(t *testing.T, script ...http.HandlerFunc) *rig {
	r := &rig{Client: New(2 * time.Second), path: filepath.Join(t.TempDir(), "file")}
	r.http.RetryWaitMin, r.http.RetryWaitMax = time.Millisecond, time.Millisecond
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		handler := script[min(len(r.ranges), len(script)-1)]
		r.ranges = append(r.ranges, req.Header.Get("Range"))
		r.mu.Unlock()
		handler(w, req)
	}))
	t.Cleanup(server.Close)
	r.url, _ = url.Parse(server.URL + "/file")
	return r
}

func (r *rig) asked() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ranges)
}

func (r *rig) fetch(ctx context.Context) (string, error) {
	err := r.Fetch(ctx, r.url, r.path, int64(len(content)))
	data, _ := os.ReadFile(r.path)
	return string(data), err
}

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func whole(w http.ResponseWriter, _ *http.Request)  { fmt.Fprint(w, content) }
func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

// cut promises the whole file and sends n bytes.
func cut(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content[:n])
		w.(http.Flusher).Flush()
	}
}

func TestFetchGetsThrough(t *testing.T) {
	type script = []http.HandlerFunc
	for name, c := range map[string]struct {
		kept   string
		script script
		ranges []string
	}{
		"at once":               {"", script{serve}, []string{""}},
		"busy server":           {"", script{status(503, ""), status(429, "0"), serve}, []string{"", "", ""}},
		"broken transfer":       {"", script{cut(7), serve}, []string{"", "bytes=7-"}},
		"earlier run":           {content[:4], script{serve}, []string{"bytes=4-"}},
		"server without ranges": {"xxxx", script{whole}, []string{"bytes=4-"}},
		"kept too much":         {content + "x", script{serve}, []string{"bytes=21-", ""}},
		"progress earns retries": {"", script{cut(1), cut(2), cut(3), cut(4), cut(5), serve},
			[]string{"", "bytes=1-", "bytes=2-", "bytes=3-", "bytes=4-", "bytes=5-"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.script...)
			if err := os.WriteFile(r.path, []byte(c.kept), 0o600); err != nil {
				t.Fatal(err)
			}
			if got, err := r.fetch(t.Context()); got != content || err != nil || !slices.Equal(r.asked(), c.ranges) {
				t.Errorf("got %q, %v after the requests %q", got, err, r.asked())
			}
		})
	}
}

func TestStalledTransferIsResumed(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) { cut(7)(w, req); silent(w, req) }, serve)
	r.stall = 300 * time.Millisecond
	if got, err := r.fetch(t.Context()); got != content || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFetchGivesUp(t *testing.T) {
	for want, c := range map[string]struct {
		handler  http.HandlerFunc
		requests int
	}{
		"503 Service Unavailable": {status(503, ""), attempts},
		"429 Too Many Requests":   {status(429, "3600"), attempts},
		"403 Forbidden":           {status(403, ""), 1},
		"broke off after 3 bytes": {cut(3), 2},
	} {
		r := newRig(t, c.handler)
		_, err := r.fetch(t.Context())
		if !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), want) || len(r.asked()) != c.requests {
			t.Errorf("got %v after %d requests, want %q after %d", err, len(r.asked()), want, c.requests)
		}
	}
}

func TestSilentHostIsWaitedForOnce(t *testing.T) {
	r := newRig(t, silent)
	r.Client, r.url.User = New(100*time.Millisecond), url.UserPassword("me", "secret")
	for range 3 {
		_, err := r.fetch(t.Context())
		if err == nil || !strings.Contains(err.Error(), r.url.Host+"/file: the server does not answer") ||
			strings.Contains(err.Error(), "secret") {
			t.Fatalf("got %v", err)
		}
	}
	if n := len(r.asked()); n > 1 {
		t.Errorf("asked %d times", n)
	}
}

func TestMissingFileIsNotAskedForAgain(t *testing.T) {
	r := newRig(t, http.NotFound)
	if _, err := r.fetch(t.Context()); !errors.Is(err, fs.ErrNotExist) || len(r.asked()) != 1 {
		t.Errorf("got %v after %d requests", err, len(r.asked()))
	}
}

func TestBodyIsTakenAsItIsUpToTheLimit(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, req.UserAgent())
	})
	if got, err := r.fetch(t.Context()); got != userAgent[:len(content)+1] || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestInterruptIsNoFaultOfTheServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) { cancel(); silent(w, req) }, serve)
	if _, err := r.fetch(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := r.fetch(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestProxyComesFromTheEnvironment(t *testing.T) {
	r := newRig(t, serve)
	r.url = &url.URL{Scheme: "http", Host: "a.invalid"}
	if got, err := r.fetch(t.Context()); !strings.HasPrefix(got, "proxied http://a.inv") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusedFileDoesNotCountAgainstItsHost(t *testing.T) {
	r := newRig(t, status(403, ""), serve)
	if _, err := r.fetch(t.Context()); err == nil {
		t.Fatal("a refusal passes for the file")
	}
	if got, err := r.fetch(t.Context()); got != content {
		t.Errorf("got %q, %v", got, err)
	}
}
