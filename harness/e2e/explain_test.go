//go:build guests

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/image"
)

// The table has n blocks. Release a reads it once, and b once for each block.
// The sum makes the linear part stand out from the cost of starting Perl.
const rereadingMatrix = `
releases:
  - {name: a, image: debian/bookworm, setup: echo 1 > /etc/passes}
  - {name: b, image: debian/bookworm, setup: echo n > /etc/passes}
variants:
  - {name: once, only: [b], setup: echo 1 > /etc/passes}
workloads:
  - name: scan
    params: {n: 64}
    size: n
    setup: head -c $((n * 196608)) /dev/zero > /var/tmp/table
    run: |
      read -r passes < /etc/passes
      perl -e '$sum++ for 1 .. 500 * $ENV{n}; open F, "/var/tmp/table";
        for (1 .. shift) { sysseek F, 0, 0; 1 while sysread F, $block, 196608 }' $(($passes))
`

func TestExplainNamesTheGrowthAndTheCall(t *testing.T) {
	t.Parallel()
	dir := project(t, rereadingMatrix)
	command(t, dir, "run", "--out", "out").expect(0)
	page := command(t, dir, "explain", "out").expect(0).stdout.String()
	runtest.Says(t, page, "# scan n=64: a -> b", "n: linear on a (", "), quadratic on b (",
		"mostly system time", "are read (", "mostly on /var/tmp/table", "perl-base", "Both sides load the same programs",
		"The variant once removes ", "!Left out", "!cut short", "!could not be read")
	html, err := os.ReadFile(filepath.Join(dir, "out", "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	runtest.Says(t, string(html), "quadratic on b", "mostly on /var/tmp/table")
}

// TestFreeBSDExplain explains the founding case on each folder of sets or ISO
// in $SLOWSINCE_TEST_MEDIA, from 5.1 on.
func TestFreeBSDExplain(t *testing.T) {
	media := os.Getenv("SLOWSINCE_TEST_MEDIA")
	if media == "" {
		t.Skip(`FreeBSD's media are not at hand; "make test-freebsd MEDIA=folder" names some`)
	}
	found := false
	for _, spec := range images.Catalogue() {
		paths, _ := filepath.Glob(filepath.Join(media, spec.Version+"-RELEASE*"))
		if spec.Kind != image.FreeBSD || spec.Version == "5.0" || len(paths) == 0 {
			continue
		}
		found = true
		t.Run(spec.Version, func(t *testing.T) {
			dir := project(t, fmt.Sprintf("releases: [{name: stock, image: %s, media: %q}]%s", spec.Name(), paths[0], freebsdListing))
			command(t, dir, "run", "--out", "out").expect(0)
			page := command(t, dir, "explain", "out").expect(0).stdout.String()
			t.Log(page)
			runtest.Says(t, page, "users: quadratic on stock (", "), linear on stock+nss-files (", "mostly system time",
				"lseek (", "read (", "), mostly on /etc/spwd.db", "The extra calls can account", "libc.so", "!Left out", "!could not be read")
		})
	}
	if !found {
		t.Skipf("%s holds no release from 5.1 on, and 5.0 has no step to explain", media)
	}
}
