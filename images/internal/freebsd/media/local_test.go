package media

import (
	"crypto/md5"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset"
	"github.com/slowsince/slowsince/images/internal/freebsd/distset/settest"
	"github.com/slowsince/slowsince/images/internal/freebsd/download"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/image"
)

// newFinder returns a finder of 6.2 with an empty cache.
func newFinder(t *testing.T, archive ...string) Finder {
	c, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Finder{Release: Release{Version: "6.2", Arch: "i386"}, Cache: c, Archive: archive,
		Client: newClient(), Progress: func(string) {}}
}

func newClient() *download.Client { return download.New(2 * time.Second) }

// obtain finds and reads media, as an install does.
func obtain(t *testing.T, f Finder, where string) (image.Provenance, error) {
	m, err := f.Find(t.Context(), where)
	if err != nil {
		return image.Provenance{}, err
	}
	system, err := m.Load(t.Context())
	if err != nil {
		return image.Provenance{}, err
	}
	defer system.Close()
	return m.Provenance(system), nil
}

func mustObtain(t *testing.T, f Finder, where string) image.Provenance {
	t.Helper()
	p, err := obtain(t, f, where)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func idOf(t *testing.T, f Finder, where string) string {
	t.Helper()
	m, err := f.Find(t.Context(), where)
	if err != nil {
		t.Fatal(err)
	}
	return m.ID
}

func TestLocalMediaAreFound(t *testing.T) {
	sets := settest.Release("6.2")
	nested := sets.Under("6.2-RELEASE")
	iso := nested.ISO(t, "6.2")
	amd64 := settest.Release("6.2", settest.File(distset.KernelPath, settest.Kernel("6.2-RELEASE", elf.EM_X86_64)))
	for name, c := range map[string]struct {
		files settest.Files
		where string // "" puts the files in the cache's media folder
	}{
		"folder of sets":       {sets, "."},
		"folder of releases":   {nested, "."},
		"copy of the archive":  {nested.Under("i386"), "."},
		"ISO":                  {settest.Files{"disc": iso}, "disc"},
		"ISO with sets at top": {settest.Files{"disc": sets.ISO(t, "6.2")}, "disc"},
		"folder with an ISO":   {settest.Files{"a.iso": iso}, "."},
		"dropped sets":         {nested, ""},
		"dropped ISO of any name": {settest.Files{"a.iso": []byte("junk"), "b.iso": sets.ISO(t, "5.4"),
			"c.ISO": iso}, ""},
		"dropped ISOs": {settest.Files{
			"6.2-RELEASE-amd64-disc1.iso":   amd64.ISO(t, "6.2"),
			"6.2-RELEASE-i386-bootonly.iso": settest.Files{}.ISO(t, "6.2"),
			"6.2-RELEASE-i386-disc1.iso":    iso,
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f, where := newFinder(t), ""
			if c.where == "" {
				c.files.Write(t, f.folder(dropFolder))
			} else {
				where = filepath.Join(c.files.Write(t, t.TempDir()), c.where)
			}
			if p := mustObtain(t, f, where); p.Media[len(p.Media)-1].Name != "generic" {
				t.Errorf("got %+v", p)
			}
		})
	}
}

func TestBadLocalMediaAreRefused(t *testing.T) {
	const name = "6.2-RELEASE-i386-disc1.iso"
	good := settest.Release("6.2").ISO(t, "6.2")
	short := settest.Release("6.2")
	short["base/base.ab"] = short["base/base.ab"][:10]
	amd64 := settest.Release("6.2", settest.File(distset.KernelPath, settest.Kernel("6.2-RELEASE", elf.EM_X86_64)))
	for want, files := range map[string]settest.Files{
		"the disc is FreeBSD 5.4-RELEASE, not 6.2-RELEASE": {name: settest.Release("5.4").ISO(t, "5.4")},
		"the sets are for amd64":                           {name: amd64.ISO(t, "6.2")},
		"the disc has no dist sets":                        {name: settest.Files{}.ISO(t, "6.2")},
		"the image is cut short":                           {name: good[:40_000]},
		"an HTML page, not an ISO":                         {name: []byte("<html>404</html>")},
		"not an ISO 9660 image":                            {name: nil},
		"base/base.ab is short":                            {name: short.ISO(t, "6.2")},
		"the sets are those of FreeBSD 6.1-RELEASE":        settest.Release("6.1").Under("6.2-RELEASE"),
		"6.2-RELEASE has no base/base.inf":                 {"6.2-RELEASE/base.aa": nil},
	} {
		// The finder has no archive: what the user put there is never passed over.
		f := newFinder(t)
		dir := files.Write(t, f.folder(dropFolder))
		_, err := obtain(t, f, "")
		settest.WantError(t, err, dir, want)
	}
	f, dir := newFinder(t), t.TempDir()
	_, err := obtain(t, f, dir)
	settest.WantError(t, err, dir, "holds no base/base.inf")
	_, err = obtain(t, f, filepath.Join(dir, "none"))
	settest.WantError(t, err, "none do not exist")
}

func TestISOIsMarkedUnlessItsDigestWasPublished(t *testing.T) {
	iso := settest.Release("6.2").ISO(t, "6.2")
	path := filepath.Join(settest.Files{"a.iso": iso}.Write(t, t.TempDir()), "a.iso")
	f := newFinder(t)
	f.Release.Published = []Digest{{Of: "disc1.iso", MD5: strings.Repeat("0", 32)}}
	if p := mustObtain(t, f, path); p.Media[0].Published || len(p.Notes) != 1 ||
		!strings.Contains(p.Notes[0], "matches no published digest") {
		t.Errorf("got %+v", p)
	}
	f.Release.Published[0].MD5 = fmt.Sprintf("%x", md5.Sum(iso))
	if p := mustObtain(t, f, path); !p.Media[0].Published || !p.Media[1].Published || p.Notes != nil {
		t.Errorf("got %+v", p)
	}
}

func TestLocalMediaAreKnownByContentAndReadOnce(t *testing.T) {
	t.Parallel() // it waits for its files to settle
	f := newFinder(t)
	var stages []string
	f.Progress = func(stage string) { stages = append(stages, stage) }
	sets := settest.Release("6.2")
	dir := sets.Write(t, t.TempDir())
	id := idOf(t, f, sets.Write(t, t.TempDir()))
	time.Sleep(3100 * time.Millisecond) // until the file's times are trusted
	if idOf(t, f, dir) != id {
		t.Error("a copy has another ID")
	}
	if stages = nil; idOf(t, f, dir) != id || stages != nil {
		t.Errorf("unchanged media went through %q", stages)
	}

	piece := filepath.Join(dir, "base", "base.aa")
	before, err := os.Stat(piece)
	if err != nil {
		t.Fatal(err)
	}
	sets["base/base.aa"][0] ^= 1
	settest.Files{"base/base.aa": sets["base/base.aa"]}.Write(t, dir)
	if err := os.Chtimes(piece, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	if idOf(t, f, dir) == id {
		t.Error("a change that kept the size and the time went unseen")
	}
}

func TestCatalogueIsWellFormed(t *testing.T) {
	wellFormed := regexp.MustCompile(`^([0-9a-f]{32}/|/[0-9a-f]{64})$`)
	digests := 0
	for _, version := range Versions {
		for _, arch := range Archs(version) {
			r := Lookup(version, arch)
			if digests += len(r.Published); r.SecondHand != (version == "5.0" || version == "5.1") {
				t.Errorf("%s: the digests are from %s, and SecondHand is %v", version, r.Credit, r.SecondHand)
			}
			for _, d := range r.Published {
				if !wellFormed.MatchString(d.MD5+"/"+d.SHA256) || r.Credit == "" {
					t.Errorf("%s: %+v by %q", version, d, r.Credit)
				}
			}
		}
	}
	want := strings.Count(manifests, "\n") - strings.Count(manifests, "#")
	for _, r := range announced {
		want += len(r.Published)
	}
	if digests != want {
		t.Errorf("%d of the %d digests belong to a release", digests, want)
	}
}
