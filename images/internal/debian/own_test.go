package debian

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pack makes a package in dir whose files hold their own names.
func pack(t *testing.T, dir, name, version, depends string, files ...string) string {
	tree, deb := t.TempDir(), filepath.Join(dir, name+"_"+version+".deb")
	write := func(name, text string) error {
		path := filepath.Join(tree, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	err := write("DEBIAN/control", fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: amd64\nDepends: %s\n",
		name, version, depends))
	for _, file := range files {
		err = errors.Join(err, write(file, file))
	}
	if err = errors.Join(err, exec.Command("dpkg-deb", "--build", tree, deb).Run()); err != nil {
		t.Fatal(err)
	}
	return deb
}

func TestAKernelInSeveralPackages(t *testing.T) {
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		t.Skip("needs dpkg-deb")
	}
	dir := t.TempDir()
	whole := pack(t, dir, "linux-image-6.1-amd64", "1", "kmod", "boot/vmlinuz-6.1-amd64")
	empty := pack(t, dir, "linux-image-7.0-amd64", "1", "linux-binary-7.0-amd64, linux-modules-7.0-amd64")
	binary := pack(t, dir, "linux-binary-7.0-amd64", "1", "kmod", "usr/lib/modules/7.0-amd64/vmlinuz")
	pack(t, dir, "linux-modules-7.0-amd64", "2", "kmod")
	for _, named := range []string{empty, binary} {
		_, err := otherParts(t.Context(), named)
		if err == nil || !strings.Contains(err.Error(), "download linux-modules-7.0-amd64, version 1,") {
			t.Errorf("%s without its modules: got %v", named, err)
		}
	}
	modules := pack(t, dir, "linux-modules-7.0-amd64", "1", "kmod")
	for named, want := range map[string][]string{whole: nil, empty: {binary, modules}, binary: {empty, modules}} {
		if got, err := otherParts(t.Context(), named); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", named, got, err)
		}
	}
	for deb, want := range map[string]string{whole: "6.1-amd64", binary: "7.0-amd64"} {
		kit := &bootKit{dir: t.TempDir()}
		if err := kit.take(t.Context(), deb); err != nil || kit.release != want {
			t.Errorf("%s: got the release %q, %v", deb, kit.release, err)
		}
	}
}

// The fall-back hangs on apt's wording, so that is checked against the real apt.
func TestAnExpiredSuiteCountsAsGone(t *testing.T) {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		t.Skip("needs mmdebstrap")
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/Release") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, "Codename: bullseye\nComponents: main\nArchitectures: amd64\nDate: Mon, "+
			"01 Jan 2024 00:00:00 UTC\n"+
			"Valid-Until: Mon, 08 Jan 2024 00:00:00 UTC\nSHA256:\n %064d 1 main/binary-amd64/Packages\n", 0)
	}))
	defer mirror.Close()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "fetch.sh"), script("fetch.sh"), 0o644); err != nil {
		t.Fatal(err)
	}
	from := source{mirror: "deb [trusted=yes] " + mirror.URL + " bullseye main"}
	err := extraction{suite: "bullseye", arch: "amd64", tree: "tree"}.fetch(t.Context(), dir, from, func(string) {})
	if err == nil || !strings.Contains(gone.FindString(err.Error()), "is expired") {
		t.Errorf("got %v", err)
	}
}
