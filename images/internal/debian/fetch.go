package debian

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/tether"
)

// archive is where a release goes when it leaves the main mirrors.
const archive = "http://archive.debian.org/debian"

// An order is one run of mmdebstrap. It unpacks the packages into tree, keeps
// them in debs, and puts the kernel's and busybox's packages in boot.
type order struct {
	suite, arch   string
	tree          string
	include       []string
	kernelPackage string
	busybox       bool
}

// orders returns what to fetch for an image, and a note for its provenance.
func orders(spec image.Spec) ([]order, []string) {
	system := order{suite: spec.Version, arch: spec.Arch, tree: "tree", busybox: true,
		include: append([]string{"?essential", "mawk", "openssh-server", "strace"}, spec.Packages...)}
	if spec.Version == "bookworm" {
		system.include = append(system.include, "usr-is-merged") // or apt picks usrmerge, and all of Perl
	}
	switch {
	case spec.Kernel != nil && isDeb(spec.Kernel.Path):
	case spec.Arch == "amd64":
		system.kernelPackage = "linux-image-cloud-amd64"
	case spec.Version != "trixie":
		system.kernelPackage = "linux-image-686-pae"
	default:
		// mmdebstrap wants something to unpack; this package is tiny and needs no other.
		kernel := order{suite: "bookworm", arch: "i386", tree: "unused", include: []string{"sensible-utils"}, kernelPackage: "linux-image-686-pae"}
		return []order{system, kernel}, []string{"trixie has no i386 kernel, so it runs on bookworm's"}
	}
	return []order{system}, nil
}

// noRelease matches apt's words for a mirror that answers but lacks the suite.
var noRelease = regexp.MustCompile(`(does not have|no longer has) a Release file`)

// fromMirrors tries the user's mirror alone, or else mmdebstrap's default
// ("") and then, if the release is not there, the archive.
func fromMirrors(own string, try func(mirror string) error) error {
	err := try(own)
	if err == nil || own != "" || !noRelease.MatchString(err.Error()) {
		return err
	}
	if second := try(archive); second != nil {
		return fmt.Errorf("not on Debian's main mirrors, and %s failed too: %w", archive, second)
	}
	return nil
}

func (o order) fetch(ctx context.Context, dir, mirror string) error {
	if err := os.RemoveAll(filepath.Join(dir, o.tree)); err != nil {
		return err
	}
	merged, debs, busybox := "bin sbin lib", "debs", ""
	if o.arch == "amd64" {
		merged += " lib64"
	}
	if o.busybox {
		busybox = "yes"
	} else {
		debs = "unused"
	}
	args := []string{"-c", `umask 022; exec "$@"`, "sh", "mmdebstrap",
		"--verbose", "--mode=chrootless", "--variant=extract", "--format=directory", "--architectures=" + o.arch,
		// Newer versions refuse chrootless mode to root, for fear of maintainer
		// scripts. This variant runs none.
		"--skip=check/chrootless",
		`--aptopt=Acquire::Retries "2"`, `--aptopt=Acquire::http::Timeout "15"`,
		`--setup-hook=sh fetch.sh setup "$1"`, `--extract-hook=sh fetch.sh extract "$1"`}
	for _, name := range o.include {
		args = append(args, "--include="+name)
	}
	args = append(args, o.suite, o.tree)
	if mirror != "" {
		args = append(args, mirror)
	}
	cmd := exec.Command("/bin/sh", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir, "MERGED_DIRS="+merged, "DEBS="+debs,
		"KERNEL_PACKAGE="+o.kernelPackage, "WITH_BUSYBOX="+busybox)
	log := tether.NewTail(16 << 10)
	cmd.Stdout, cmd.Stderr = log, log
	if err := tether.Run(ctx, cmd); err != nil {
		if ctx.Err() != nil {
			return err
		}
		if noRoom.MatchString(log.String()) {
			return fmt.Errorf("fetching %s/%s: %w", o.suite, o.arch, syscall.ENOSPC)
		}
		return fmt.Errorf("mmdebstrap could not fetch %s/%s:\n%s", o.suite, o.arch, complaints(log.String()))
	}
	return nil
}

var (
	noRoom    = regexp.MustCompile(`No space left|enough free space`)
	complaint = regexp.MustCompile(`(?m)^(E: |Err:|W: Failed|.*: not found$|.* Depends: ).*$`)
	// echo is mmdebstrap saying that apt failed, with apt's whole command line.
	echo = regexp.MustCompile(`^E: (mmdebstrap failed to run|apt download failed|setup failed)`)
)

// complaints picks the lines of mmdebstrap's log that name the cause.
func complaints(log string) string {
	lines := slices.DeleteFunc(complaint.FindAllString(log, 8), echo.MatchString)
	if len(lines) == 0 {
		return log[max(len(log)-1000, 0):]
	}
	text := strings.Join(lines, "\n")
	if strings.Contains(log, "NO_PUBKEY") {
		text += "\nThe host lacks this release's signing key: install a newer debian-archive-keyring."
	}
	return text
}
