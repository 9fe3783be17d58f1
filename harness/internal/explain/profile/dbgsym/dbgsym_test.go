package dbgsym

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/profile/symbols"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/testkit"
)

const inMain, inDebug, replaced = "aa11111111111111", "bb22222222222222", "cc33333333333333"

// makeArchives lays out a mirror and its twin for debug symbols, each with one package.
const makeArchives = `
archive() { # FOLDER SUITE PACKAGE BUILD_ID
	ids=$3/usr/lib/debug/.build-id lists=$1/dists/$2 packages=main/binary-amd64/Packages
	mkdir -p "$3/DEBIAN" "$ids/${4%${4#??}}" "$1/pool" "$lists/main/binary-amd64"
	echo "static void hidden_$4(void) {} void shown(void) { hidden_$4(); }" |
		gcc -xc - -shared -nostdlib -Wl,--build-id=0x$4 -o "$ids/${4%${4#??}}/${4#??}.debug"
	printf 'Package: %s\nVersion: 1:2.0-1\nArchitecture: amd64\nMaintainer: m\nDescription: d\nBuild-Ids: 00 %s\n' \
		"$3" "$4" | tee "$lists/$packages" >"$3/DEBIAN/control"
	dpkg-deb --build "$3" "$1/pool/$3.deb"
	sum() { sha256sum <"$1" | cut -c-64; }
	printf 'Filename: pool/%s.deb\nSize: %s\nSHA256: %s\n' \
		"$3" "$(wc -c <"$1/pool/$3.deb")" "$(sum "$1/pool/$3.deb")" >>"$lists/$packages"
	printf 'Suite: %s\nDate: %s\nArchitectures: amd64\nComponents: main\nSHA256:\n %s %s %s\n' \
		"$2" "$(date -uR)" "$(sum "$lists/$packages")" "$(wc -c <"$lists/$packages")" $packages >"$lists/Release"
}
umask 022
archive debian sid libc-dbg ` + inMain + `
archive debian-debug sid-debug tool-dbgsym ` + inDebug

func TestSymbolsComeFromTheMirrorOrItsTwin(t *testing.T) {
	for _, tool := range []string{"apt-get", "dpkg-deb", "gcc"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("needs", tool)
		}
	}
	dir := t.TempDir()
	build := exec.Command("sh", "-ec", makeArchives)
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	archive := Archive{Mirror: server.URL + "/debian/", Suite: "sid", Arch: "amd64"}
	c := testkit.Must(cache.Open(t.TempDir()))
	expect := func(found int, complaint string, ids ...string) {
		t.Helper()
		tables, err := archive.Tables(t.Context(), c, ids)
		if len(tables) != found || (err == nil) != (complaint == "") ||
			err != nil && !strings.Contains(err.Error(), complaint) {
			t.Fatalf("for %s: %d tables, and the error %v", ids, len(tables), err)
		}
		for id, table := range tables {
			if !slices.ContainsFunc(table.Symbols, func(s symbols.Symbol) bool { return s.Names[0] == "hidden_"+id }) {
				t.Errorf("%s has the symbols %v", id, table.Symbols)
			}
		}
	}
	// The host's own settings, such as a proxy, stay out of the test.
	settings := filepath.Join(dir, "host.conf")
	configure := func(text string) {
		if err := os.WriteFile(settings, []byte(`Dir::Etc::Parts "`+t.TempDir()+`"; `+text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("APT_CONFIG", settings)
	t.Setenv("no_proxy", "127.0.0.1")
	configure("")
	expect(0, "is not signed", inMain)

	configure(`Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";`)
	expect(2, "has none for this build", inMain, inDebug, replaced)
	server.Close()
	expect(2, "", inMain, inDebug)
	expect(1, "apt: ", inMain, replaced)
	archive.Suite = "sid main\ndeb x"
	expect(0, "no release of Debian", inMain)
}

func TestOnlyTheImagesOwnHostIsAsked(t *testing.T) {
	for mirror, want := range map[string]string{
		"http://own/debian": "http://own/debian s; http://own/debian-debug s-debug",
		"":                  "M s; M-security s-security; M-debug s-debug; M-security-debug s-security-debug",
	} {
		lists := Archive{Mirror: mirror, Suite: "s"}.sources(cmp.Or(mirror, "M"))
		if got := strings.Join(slices.Concat(lists[:]...), "; "); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheDefaultMirrorIsMmdebstraps(t *testing.T) {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		t.Skip("needs mmdebstrap")
	}
	mirror, err := defaultMirror(t.Context())
	if err != nil || !strings.HasPrefix(mirror, "http") || !strings.HasSuffix(mirror, "/debian") {
		t.Errorf("got %q, %v", mirror, err)
	}
}
