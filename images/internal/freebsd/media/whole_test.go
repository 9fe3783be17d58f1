package media

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/images/internal/freebsd/distset/settest"
)

func wholeFinder(t *testing.T, version string, archive ...string) Finder {
	f := newFinder(t, archive...)
	f.Release = Lookup(version, "amd64")
	return f
}

func TestWholeSetsAreFoundOnTheHost(t *testing.T) {
	sets := settest.WholeRelease("15.1", settest.File("./usr/lib/debug/bin/ls.debug", "no ELF"))
	iso := sets.Under("usr/freebsd-dist").ISO(t, "15.1")
	twoCPUs := sets.Under("amd64/15.1-RELEASE")
	maps.Copy(twoCPUs, settest.Files{"15.1-RELEASE/base.txz": nil})
	windows := maps.Clone(sets)
	windows["MANIFEST"] = append([]byte("\ufeff"), bytes.ReplaceAll(sets["MANIFEST"], []byte("\n"), []byte("\r\n"))...)
	for name, files := range map[string]settest.Files{
		"folder of sets": sets, "folder of releases": sets.Under("15.1-RELEASE"), "two CPUs": twoCPUs,
		"saved on Windows": windows, "ISO": {"FreeBSD-15.1-RELEASE-amd64-dvd1.iso": iso},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustObtain(t, wholeFinder(t, "15.1"), files.Write(t, t.TempDir()))
			if last := p.Media[len(p.Media)-1]; last.Name != "base-dbg" || last.Published || len(p.Notes) != 1 ||
				!strings.Contains(p.Notes[0], "differ from the digests published by the FreeBSD Project") {
				t.Errorf("got %+v", p)
			}
		})
	}
}

func TestBadWholeSetsAreRefused(t *testing.T) {
	with := func(name string, content []byte) settest.Files {
		files := settest.WholeRelease("14.3")
		if files[name] = content; content == nil {
			delete(files, name)
		}
		return files
	}
	packagesOnly := settest.Files{"usr/freebsd-dist/MANIFEST": nil}.ISO(t, "14.3")
	for want, files := range map[string]settest.Files{
		"MANIFEST: file does not exist":             with("MANIFEST", nil),
		"MANIFEST is an HTML page":                  with("MANIFEST", []byte("<html>")),
		"MANIFEST is damaged":                       with("MANIFEST", []byte("base.txz")),
		"kernel.txz: file does not exist":           with("kernel.txz", nil),
		"base.txz is damaged or cut short":          with("base.txz", []byte("x")),
		"base-dbg.txz is damaged":                   with("base-dbg.txz", []byte("x")),
		"those of FreeBSD 14.2-RELEASE, not 14.3":   settest.WholeRelease("14.2"),
		"they are on FreeBSD-14.3-RELEASE-amd64-di": {"a.iso": packagesOnly},
	} {
		_, err := obtain(t, wholeFinder(t, "14.3"), files.Write(t, t.TempDir()))
		settest.WantError(t, err, want)
	}
}

func TestDownloadIsHeldToTheOfficialManifest(t *testing.T) {
	sets := settest.WholeRelease("14.3")
	m := newMirror(t, sets.Under("14.3-RELEASE"))
	f := wholeFinder(t, "14.3", m.URL)
	_, err := obtain(t, f, "")
	settest.WantError(t, err, "the one published is e38b5cf756d6")
	wantEmptyCache(t, f)

	for i, d := range f.Release.Published {
		f.Release.Published[i].SHA256 = fmt.Sprintf("%x", sha256.Sum256(sets[d.Of+".txz"]))
	}
	if p := mustObtain(t, f, ""); len(p.Media) != 2 || !p.Media[1].Published || p.Notes != nil {
		t.Errorf("got %+v", p)
	}
}

func TestLaterReleaseIsFoundInTheArchiveByItsManifest(t *testing.T) {
	site, archive := newMirror(t, nil), newMirror(t, settest.WholeRelease("16.0").Under("16.0-RELEASE"))
	f := wholeFinder(t, "16.0", site.URL, archive.URL)
	if p := mustObtain(t, f, ""); len(p.Notes) != 1 || !strings.Contains(p.Notes[0], "No published digest") {
		t.Errorf("got %+v", p)
	}
	if pins, _ := filepath.Glob(filepath.Join(f.folder(pinFolder), "16.0-RELEASE-*")); len(pins) != 1 {
		t.Errorf("the pins are %q", pins)
	}
	servers := f.Release.Archive()
	if !strings.Contains(servers[0], "//download.") || !strings.HasSuffix(servers[1], "/old-releases/amd64") {
		t.Errorf("the servers are %q", servers)
	}
}

func TestArchs(t *testing.T) {
	for version, want := range map[string][]string{
		"6.4": {"i386"}, "7.0": {"amd64", "i386"}, "14.5": {"amd64", "i386"}, "15.1": {"amd64"}, "16.0": {"amd64"},
		"4.11": nil, "9.4": nil, "15": nil, "15.01": nil, "15.1/..": nil, "": nil,
	} {
		if got := Archs(version); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", version, got, want)
		}
	}
}
