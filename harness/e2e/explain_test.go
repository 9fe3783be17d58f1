//go:build guests

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/runtest"
	"github.com/slowsince/slowsince/harness/internal/verdict"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/testkit"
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

func TestLongExplainNamesTheGrowthAndTheCall(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, rereadingMatrix)
	command(t, dir, "run", "--out", "out").expect(0)
	page := command(t, dir, "explain", "out").expect(0).stdout.String()
	runtest.Says(t, page, "# scan n=64: a -> b", "n: linear on a (", "), quadratic on b (",
		"mostly system time", "are read (", "mostly on /var/tmp/table", "perl-base",
		"Both sides load the same programs",
		"The variant once removes ", "!Left out", "!cut short", "!could not be read")
	html, err := os.ReadFile(filepath.Join(dir, "out", "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	runtest.Says(t, string(html), "quadratic on b", "mostly on /var/tmp/table")
}

// Three things differ from a to b, and only the module costs time.
const plantedMatrix = `
releases:
  - {name: a, image: debian/bookworm, files: {/etc/perl/Sum.pm: fast.pm, /etc/motd: old.txt}}
  - {name: b, image: debian/bookworm, files: {/etc/perl/Sum.pm: slow.pm, /etc/motd: new.txt, /etc/zone: new.txt}}
workloads:
  - {name: sum, run: "perl -MSum -e 'print Sum::upto(50000)'"}
`

func TestRunGoesOnToThePlantedFile(t *testing.T) {
	t.Parallel()
	dir := project(t, plantedMatrix)
	write(t, dir, "fast.pm", "sub Sum::upto { $_[0] * ($_[0] + 1) / 2 } 1;", 0o644)
	write(t, dir, "slow.pm", "sub Sum::upto { my $s; $s += $_ for 1 .. $_[0]; $s } 1;", 0o644)
	write(t, dir, "old.txt", "old", 0o644)
	write(t, dir, "new.txt", "new", 0o644)
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	last := strings.Join(strings.Fields(text[max(strings.LastIndex(text, "sum: a -> b is "), 0):]), " ")
	runtest.Says(t, last, "x slower", "The pushed /etc/perl/Sum.pm alone gives ", "!motd", "!zone")
}

func TestLongEqualReleasesHaveNoCulprit(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, `
releases: [{name: a, image: debian/bookworm}, {name: b, image: debian/bookworm, setup: "echo > /etc/motd"}]
workloads: [{name: sum, run: "perl -e '$s += $_ for 1 .. 200000'"}]`)
	if r := command(t, dir, "run", "--explain", "--json", "--out",
		"out").expect(0).result(); r.Steps[0].Change != verdict.Same {
		t.Fatalf("got %+v", r.Steps)
	}
	page := command(t, dir, "explain", "out", "--from", "a", "--to", "b").expect(0).stdout.String()
	runtest.Says(t, page, "a -> b is the same", "!alone gives", "!together give", "!The extra time",
		"!Left out: the profile")
}

// The demo's step, whose culprit is a package that the whole guest runs on.
func TestLongExplainNamesThePackageAndTheFunction(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, "releases: [debian/bullseye, debian/bookworm]\nworkloads: [{use: multi-uid-ls, params: {users: 500}}]")
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	runtest.Says(t, strings.Join(strings.Fields(text), " "), "libc6 2.31 -> 2.36 alone gives ", "ftello64")
}

// The return from each call runs with interrupts off, and would seem to be libc's.
// A timer that locks on to the loop would blame dd too, which takes the same time in both.
func TestLongExplainNamesTheKernel(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, `
releases: [debian/bullseye, debian/bookworm]
workloads: [{name: writes, run: "dd if=/dev/zero of=/dev/null bs=1 count=100000 status=none"}]`)
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	runtest.Says(t, strings.Join(strings.Fields(text), " "), "The kernel 5.10.0 -> 6.1.0 alone gives ", "!write (+")
	page := command(t, dir, "report", "out", "--format", "markdown").expect(0).stdout.String()
	runtest.Says(t, page, "both traces were cut short")
	e := testkit.Must(store.ReadExplanations(filepath.Join(dir, "out"))).Explanations[0]
	if grown := e.Profile.Files.Grown(); len(grown) != 1 || grown[0].File != evidence.KernelFile ||
		grown[0].Seconds[1] < 0.8*e.Profile.Seconds[1] {
		t.Errorf("want the kernel alone, with over 80%% of the time, in %+v", grown)
	}
}

// Two images without a package manager. The program, its library and a note all
// differ, and only the library is slower.
const libraryImages = `
edit() { rm -rf bundle; umoci unpack --rootless --image "layout:$1" bundle; (cd bundle/rootfs; sh -ec "$3"); umoci repack --image "layout:$2" bundle; }
umoci init --layout layout
umoci new --image layout:empty
for v in 1 2; do
	echo "void check_sum(void) { for (volatile int i = 0; i < $v * 2000000; i++) {} }" > sum.c
	echo "void check_sum(void); int version = $v; int main(void) { for (volatile int i = 0; i < 5000000; i++) {} check_sum(); }" > app.c
	musl-gcc -O1 -shared -fPIC -Wl,-soname,libsum.so.1 -o libsum.so.1.$v sum.c
	musl-gcc -O1 -o app app.c libsum.so.1.$v
	edit empty v$v "mkdir -p bin lib etc; echo $v > etc/note; cp -L /lib/ld-musl-x86_64.so.1 ../../libsum.so.1.$v lib
		ln -s libsum.so.1.$v lib/libsum.so.1; echo /lib > etc/ld-musl-x86_64.path; cp ../../app bin"
done`

func TestLongExplainNamesAContainersLibrary(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, `
releases: [{name: v1, image: "oci:./layout:v1"}, {name: v2, image: "oci:./layout:v2"}]
workloads: [{name: app, run: "read -r note < /etc/note; /bin/app"}]`)
	shell(t, dir, libraryImages)
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	t.Log(text)
	runtest.Says(t, strings.Join(strings.Fields(text), " "), "The file /lib/libsum.so.1.2 alone gives ", "check_sum")
}

func TestLongExplainNamesTheServerThatGrew(t *testing.T) {
	long(t)
	t.Parallel()
	dir := project(t, `
releases:
  - {name: a, image: debian/bookworm, setup: echo 1000000 > /etc/bytes}
  - {name: b, image: debian/bookworm, setup: echo 20000000 > /etc/bytes}
workloads:
  - name: ask
    setup: |
      mkfifo q r
      cp /usr/bin/perl /usr/local/bin/keeper
      keeper -e 'vec($kept, shift, 8) = 1; for (;;) { open Q, "q"; <Q>; open R, ">r"; print R "ok\n"; close R }' $(cat /etc/bytes) &
    run: echo go > q; read x < r; perl -e '$s += $_ for 1 .. 100000'`)
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	runtest.Says(t, strings.Join(strings.Fields(text), " "), "The release's setup alone gives ",
		"The process that grew is keeper (a server)")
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
			dir := project(t, fmt.Sprintf("releases: [{name: stock, image: %s, media: %q}]%s", spec.Name(), paths[0],
				freebsdListing))
			command(t, dir, "run", "--out", "out").expect(0)
			page := command(t, dir, "explain", "out").expect(0).stdout.String()
			t.Log(page)
			runtest.Says(t, page, "users: quadratic on stock (", "), linear on stock+nss-files (", "mostly system time",
				"lseek (", "read (", "), mostly on /etc/spwd.db", "The extra calls can account", "!Left out", "!could not be read")
			if spec.Version == "5.1" { // its ls is static and stripped
				runtest.Says(t, page, "unnamed code in ls", "!libc.so")
			} else {
				runtest.Says(t, page, "getpw", "libc.so")
			}
		})
	}
	if !found {
		t.Skipf("%s holds no release from 5.1 on, and 5.0 has no step to explain", media)
	}
}

// The ls of 5.0 and 5.1 has no names, so the function must come from 6.2.
func TestFreeBSDFoundingStepNamesItsFunction(t *testing.T) {
	media := os.Getenv("SLOWSINCE_TEST_MEDIA")
	for _, release := range []string{"5.0", "5.1", "6.2"} {
		if found, _ := filepath.Glob(filepath.Join(media, release+"-RELEASE*")); media == "" || len(found) == 0 {
			t.Skipf(`FreeBSD %s is not at hand; "make test-freebsd MEDIA=folder" names its media`, release)
		}
	}
	t.Setenv("SLOWSINCE_FREEBSD_MEDIA", media)
	dir := project(t, "releases: [freebsd/5.0, freebsd/5.1, freebsd/6.2]"+freebsdListing)
	text := command(t, dir, "run", "--explain", "--out", "out").expect(0).stdout.String()
	runtest.Says(t, strings.Join(strings.Fields(text), " "), "that the variant nss-files saves on 6.2 is under ",
		"getpwuid",
		"The variant nss-files removes the difference")
}
