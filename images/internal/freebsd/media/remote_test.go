package media

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset/settest"
)

// A mirror is an archive on loopback.
type mirror struct {
	*httptest.Server
	mu    sync.Mutex
	files settest.Files
	cut   string // from this file on, transfers break off and the server is down
	down  bool
	asked []string // each path, with any range
}

const pieceB = "6.2-RELEASE/base/base.ab"

func archiveOf(extra ...settest.Member) settest.Files {
	return settest.Release("6.2", extra...).Under("6.2-RELEASE")
}

func newMirror(t *testing.T, files settest.Files) *mirror {
	m := &mirror{files: files}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := r.URL.Path[1:]
	m.asked = append(m.asked, strings.TrimSpace(name+" "+r.Header.Get("Range")))
	switch data, ok := m.files[name]; {
	case m.down:
		w.WriteHeader(http.StatusBadGateway)
	case !ok:
		http.NotFound(w, r)
	case name == m.cut:
		m.down = true
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write(data[:300])
	default:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// reset makes the mirror serve files, and returns what it was asked until now.
func (m *mirror) reset(files settest.Files, cut string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	asked := m.asked
	m.files, m.cut, m.down, m.asked = files, cut, false, nil
	return asked
}

func wantEmptyCache(t *testing.T, f Finder) {
	t.Helper()
	if items, err := f.Cache.List(); err != nil || len(items) > 0 || exists(f.folder(pinFolder)) {
		t.Errorf("the cache holds %+v (%v), or a pin", items, err)
	}
}

func prune(t *testing.T, f Finder) {
	items, err := f.Cache.List()
	for _, item := range items {
		_, dropErr := f.Cache.Drop(item)
		err = errors.Join(err, dropErr)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachFileIsDownloadedOnce(t *testing.T) {
	m, spare := newMirror(t, archiveOf()), newMirror(t, archiveOf())
	f := newFinder(t, m.URL, spare.URL)
	var stages []string
	f.Progress = func(stage string) { stages = append(stages, stage) }
	p := mustObtain(t, f, "")
	mustObtain(t, f, "")
	if asked := m.reset(nil, ""); len(asked) != len(archiveOf()) || spare.reset(nil, "") != nil {
		t.Errorf("asked for %q, or asked the second mirror", asked)
	}
	if !strings.Contains(strings.Join(stages, "\n"), "download base 2/") || len(p.Notes) != 1 || p.Media[0].Published {
		t.Errorf("got %+v through %q", p, stages)
	}

	id := idOf(t, f, "")
	prune(t, f)
	if idOf(t, f, "") != id || m.reset(nil, "") != nil {
		t.Error("finding an installed image's media needs the downloads or the network")
	}
}

func TestMirrorURLMayNameAnyLevel(t *testing.T) {
	files := archiveOf().Under("i386")
	maps.Copy(files, settest.Release("6.2").Under("mine"))
	m := newMirror(t, files)
	for _, path := range []string{"", "/i386/", "/i386/6.2-RELEASE", "/mine"} {
		mustObtain(t, newFinder(t), m.URL+path)
	}
	for path, want := range map[string]string{"/x": "/x/6.2-RELEASE/base/base.inf is missing (404",
		"/a.iso": "is an ISO, not a mirror"} {
		_, err := obtain(t, newFinder(t), m.URL+path)
		settest.WantError(t, err, want)
	}
	_, err := obtain(t, newFinder(t), strings.Replace(m.URL, "http", "ftp", 1))
	settest.WantError(t, err, "not an http or https URL")
}

func TestSecondMirrorStandsIn(t *testing.T) {
	for name, spoil := range map[string]func(*mirror){
		"down":          func(m *mirror) { m.Close() },
		"lost midway":   func(m *mirror) { m.cut = pieceB },
		"damaged piece": func(m *mirror) { m.files[pieceB][0] ^= 1 },
		"missing piece": func(m *mirror) { delete(m.files, pieceB) },
	} {
		t.Run(name, func(t *testing.T) {
			first := newMirror(t, archiveOf())
			first.mu.Lock()
			spoil(first)
			first.mu.Unlock()
			mustObtain(t, newFinder(t, first.URL, newMirror(t, archiveOf()).URL), "")
		})
	}
}

func TestUnreachableArchiveSaysWhatToDo(t *testing.T) {
	first, second := newMirror(t, nil), newMirror(t, nil)
	first.Close()
	second.Close()
	f := newFinder(t, first.URL, second.URL)
	_, err := obtain(t, f, "")
	settest.WantError(t, err, "cannot reach "+first.URL, "cannot reach "+second.URL, f.folder(dropFolder),
		"6.2-RELEASE-i386-disc1.iso", "base.inf", "make demo")
	wantEmptyCache(t, f)
}

func TestNextRunGoesOnFromALostConnection(t *testing.T) {
	m := newMirror(t, nil)
	m.reset(archiveOf(), pieceB)
	f := newFinder(t, m.URL)
	_, err := obtain(t, f, "")
	settest.WantError(t, err, "cannot reach")

	m.reset(archiveOf(), "")
	f.Client = newClient()
	mustObtain(t, f, "")
	if asked := m.reset(nil, ""); asked[2] != pieceB+" bytes=300-" {
		t.Errorf("asked for %q", asked)
	}
	if items, _ := f.Cache.List(); len(items) != 1 || !items[0].Whole {
		t.Errorf("the cache holds %+v", items)
	}
}

func TestKeptPiecesOfOtherContentAreReplaced(t *testing.T) {
	f := newFinder(t, newMirror(t, archiveOf()).URL)
	ctx, interrupt := context.WithCancel(t.Context())
	f.Progress = func(stage string) {
		if strings.HasPrefix(stage, "download base 3/") {
			interrupt()
		}
	}
	if _, err := f.Find(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	kept, _ := filepath.Glob(filepath.Join(f.Cache.Dir(), "*", "*", "base", "base.a?"))
	if len(kept) != 2 {
		t.Fatalf("kept %q", kept)
	}
	settest.Files{"base.aa": []byte("wrong start"), "base.ab": make([]byte, 1000)}.Write(t, filepath.Dir(kept[0]))
	mustObtain(t, f, "")
}

func TestBadDownloadLeavesNothing(t *testing.T) {
	with := func(content []byte) settest.Files {
		files := archiveOf()
		if files[pieceB] = content; content == nil {
			delete(files, pieceB)
		}
		return files
	}
	for want, files := range map[string]settest.Files{
		"base.ab is short":             with([]byte("abc")),
		"base.ab is damaged":           with(make([]byte, 1000)),
		"base.ab is longer":            with(make([]byte, 1<<20)),
		"base.ab is missing":           with(nil),
		"base.ab is an HTML page":      with([]byte("<html>Blocked</html>")),
		"leads out of the system":      archiveOf(settest.File("../x", "")),
		"those of FreeBSD 6.1-RELEASE": settest.Release("6.1").Under("6.2-RELEASE"),
	} {
		m := newMirror(t, files)
		f := newFinder(t, m.URL)
		_, err := obtain(t, f, "")
		settest.WantError(t, err, m.URL, want)
		wantEmptyCache(t, f)
	}
}

func TestChangeSinceFirstUseIsRefusedUntilAccepted(t *testing.T) {
	m := newMirror(t, archiveOf())
	f := newFinder(t)
	id := idOf(t, f, m.URL)
	prune(t, f)
	m.reset(archiveOf(settest.File("bin/new", "")), "")
	_, err := obtain(t, f, m.URL)
	pins, _ := filepath.Glob(filepath.Join(f.folder(pinFolder), "*"))
	settest.WantError(t, err, "base set has changed since its first download", "delete "+pins[0])

	if err := os.Remove(pins[0]); err != nil {
		t.Fatal(err)
	}
	if mustObtain(t, f, m.URL); idOf(t, f, m.URL) == id {
		t.Error("the accepted media have the old ID")
	}
}

func TestDownloadMustMatchAPublishedDigest(t *testing.T) {
	m := newMirror(t, archiveOf())
	f := newFinder(t, m.URL)
	f.Release.Credit, f.Release.Published = "its makers", []Digest{{Of: "base", SHA256: "0123"}}
	_, err := obtain(t, f, "")
	settest.WantError(t, err, "the one published is 0123 (by its makers)")
	wantEmptyCache(t, f)

	f.Release.Published[0].SHA256 = mustObtain(t, newFinder(t), m.URL).Media[0].SHA256
	if p := mustObtain(t, f, ""); !p.Media[0].Published || p.Media[1].Published {
		t.Errorf("got %+v", p)
	}
}

func TestRottenCopyIsDownloadedAgain(t *testing.T) {
	f := newFinder(t, newMirror(t, archiveOf()).URL)
	want := mustObtain(t, f, "")
	dirs, _ := filepath.Glob(filepath.Join(f.Cache.Dir(), "*", "*", "base"))
	settest.Files{"base.ab": make([]byte, 1000)}.Write(t, dirs[0])
	if got := mustObtain(t, f, ""); !slices.Equal(got.Media, want.Media) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestASecondHandDigestOnlyGivesANote(t *testing.T) {
	f := newFinder(t, newMirror(t, archiveOf()).URL)
	f.Release.Credit, f.Release.SecondHand = "a stranger", true
	f.Release.Published = []Digest{{Of: "base", SHA256: "0123"}}
	if p := mustObtain(t, f, ""); p.Media[0].Published ||
		!strings.Contains(strings.Join(p.Notes, " "), "differ from the digests published by a stranger") {
		t.Errorf("got %+v", p)
	}
}
