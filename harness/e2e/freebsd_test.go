//go:build guests

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
)

const freebsdListing = `
workloads: [{use: multi-uid-ls}]
variants: [{name: nss-files, setup: "echo 'passwd: files' > /etc/nsswitch.conf"}]
`

// Only a boot turns a line of loader.conf into a kernel variable.
const freebsdReboot = `
clock: wall
samples: {min: 3, max: 3}
workloads: [{name: nap, run: 'sleep "$(kenv nap || echo 0)"'}]
variants: [{name: rebooted, setup: 'echo nap=\"3\" >> /boot/loader.conf', reboot: true}]
`

// TestFreeBSD installs and measures each ISO and each folder of sets in
// $SLOWSINCE_TEST_MEDIA. Split sets are served on loopback.
func TestFreeBSD(t *testing.T) {
	dir := os.Getenv("SLOWSINCE_TEST_MEDIA")
	if dir == "" {
		t.Skip(`FreeBSD's media are not at hand; "make test-freebsd MEDIA=folder" names some`)
	}
	mirror := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer mirror.Close()
	found := false
	for _, spec := range images.Catalogue() {
		if spec.Kind != image.FreeBSD {
			continue
		}
		var media string
		folder := spec.Version + "-RELEASE"
		iso := folder + "-" + spec.Arch
		for _, name := range []string{
			iso + "-disc1.iso", iso + "-miniinst.iso", "FreeBSD-" + iso + "-disc1.iso", "FreeBSD-" + iso + "-dvd1.iso", folder,
		} {
			path := filepath.Join(dir, name)
			info, err := os.Stat(path)
			if err != nil {
				continue
			}
			if media, found = path, true; info.IsDir() {
				// A download must be the official one, where its digests are known.
				if _, err := os.Stat(filepath.Join(path, "MANIFEST")); err != nil {
					media = mirror.URL
				}
			}
			t.Run(name, func(t *testing.T) { checkListing(t, spec.Version, runFreeBSD(t, spec, media, freebsdListing)) })
		}
		if media != "" {
			t.Run(spec.Version+"-reboot", func(t *testing.T) {
				r := runFreeBSD(t, spec, media, freebsdReboot)
				within(t, r, "", plan.Subject, 0, 1.5)
				within(t, r, "rebooted", plan.Subject, 2.9, 4.5)
			})
		}
	}
	if !found {
		t.Fatalf("%s holds no X.Y-RELEASE folder, and no ISO under its official name", dir)
	}
}

func runFreeBSD(t *testing.T, spec image.Spec, media, rest string) verdict.Result {
	dir := project(t, fmt.Sprintf("releases: [{image: %s, media: %q}]%s", spec.Name(), media, rest))
	r := command(t, dir, "run", "--json", "--out", "run").expect(0).result()
	run := testkit.Must(store.Open(filepath.Join(dir, "run")))
	for _, c := range r.Cells {
		for _, s := range run.Cell(c.CellID).Samples {
			if r.Clock.Repeatable() && c.Case == plan.Subject && s.Setup > 0 && s.Real > 1.1*(s.User+s.Sys) {
				t.Errorf("the writes of a set-up went on during its sample: %+v", s)
			}
		}
	}
	return r
}

// checkListing can demand figures, since the instruction clock is the same on every host.
func checkListing(t *testing.T, version string, r verdict.Result) {
	// 5.0 is quick with its own libc, and slow if its kernel is tested under a later one.
	known := map[string][2]float64{"5.0": {0, 10}, "5.2.1": {2.6, 3.2}, "6.2": {2.1, 2.7}}
	slow := cmp.Or(known[version], [2]float64{1, 10})
	within(t, r, "", plan.Subject, slow[0], slow[1])
	within(t, r, "", plan.Control, 0.005, 0.03)
	within(t, r, "nss-files", plan.Subject, 0.01, 0.06)
}

// within demands that a cell's median lie between two numbers of seconds.
func within(t *testing.T, r verdict.Result, variant string, kind plan.Case, low, high float64) {
	t.Helper()
	for _, c := range r.Cells {
		if c.Variant == variant && c.Case == kind && c.Median != nil {
			if t.Logf("%s %s %s: %.4f s", c.Workload, variant, kind, *c.Median); *c.Median < low || *c.Median > high {
				t.Errorf("want %g to %g s", low, high)
			}
			return
		}
	}
	t.Errorf("no %s timing for the variant %q in %+v", kind, variant, r.Cells)
}

func TestFoundingMatrixWithoutTheArchive(t *testing.T) {
	archive := httptest.NewServer(nil)
	archive.Close()
	c := command(t, "../..", "run", "--out", filepath.Join(t.TempDir(), "run"))
	emptyCache := t.TempDir()
	c.Env = append(c.Env, "SLOWSINCE_CACHE="+emptyCache, "SLOWSINCE_FREEBSD_ARCHIVE="+archive.URL)
	c.expect(3)
	said := c.stderr.String() + c.stdout.String()
	for _, want := range []string{archive.URL, filepath.Join(emptyCache, "media"), "5.0-RELEASE-i386-disc1.iso", "make demo"} {
		if !strings.Contains(said, want) {
			t.Errorf("the output lacks %q:\n%s", want, said)
		}
	}
}
