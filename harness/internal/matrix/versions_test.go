package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/source"
	"github.com/slowsince/slowsince/internal/cache"
	"github.com/slowsince/slowsince/internal/testkit"
)

// versionsFile writes a matrix file, and beside it an installer and a stale copy of what that installs.
func versionsFile(t *testing.T, keys string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"m.yaml":     oneWorkload + "releases: [{image: debian/12, versions: {" + keys + "}, files: {/app: app}}]",
		"install.sh": "#!/bin/sh\nset -e; found=$(ls -A); echo \"$1 beside $found\" > \"$2\"",
		"app":        "stale",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "m.yaml")
}

func TestAVersionIsBuiltInAFolderOfItsOwn(t *testing.T) {
	p := testkit.Must(Load(t.Context(), versionsFile(t,
		`list: [1.10, "$(false);2"], build: './install.sh "$SLOWSINCE_VERSION" app; ./app || true'`)))
	equal(t, "names", p.ReleaseNames(), []string{"1.10", "$(false);2"})
	b := &source.Builder{Cache: testkit.Must(cache.Open(t.TempDir())), Progress: func(string, string) {}}
	defer b.Close()
	for _, r := range p.Releases {
		build := testkit.Must(b.Get(t.Context(), r))
		if build.Failure != nil {
			t.Fatal(build.Failure)
		}
		equal(t, "the build", string(testkit.Must(os.ReadFile(build.Files[0].Host))), r.Name+" beside install.sh\n")
	}
}

func TestVersionsFromACommand(t *testing.T) {
	for keys, want := range map[string]string{
		`command: 'printf "1.5\r\n1.5\n\n 1.6 \n"; ls install.sh'`: "[1.5 1.6 install.sh]",
		`command: 'echo no index >&2; exit 3'`:                     "the command failed with status 3\nno index",
		`command: 'ls missing | sort'`:                             "printed no version\nls:",
		`command: 'echo Name Version'`:                             `one version a line and nothing else`,
		`command: 'seq 5000'`:                                      "more than the limit",
		`command: 'sleep 600', timeout: 50ms`:                      "did not end within 50ms",
		`command: 'seq 2', list: [1]`:                              "exactly one",
		`list: [1, 1]`:                                             "duplicate release name",
	} {
		p, err := Load(t.Context(), versionsFile(t, "build: make, "+keys))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.ReleaseNames())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", keys, got)
		}
	}
}

func TestAPreviewRunsNoCommand(t *testing.T) {
	file := versionsFile(t, "build: make, command: touch ran")
	p := testkit.Must(Preview(t.Context(), file))
	if _, err := os.Stat(filepath.Join(filepath.Dir(file), "ran")); err == nil || len(p.Releases) != 1 {
		t.Errorf("the command ran, and gave %q", p.ReleaseNames())
	}
}
