package debian

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/slowsince/slowsince/images/internal/rootfs"
	"github.com/slowsince/slowsince/internal/image"
	"github.com/slowsince/slowsince/internal/process"
)

const cloudKernel = "linux-image-cloud-amd64"

// archive is where a release goes when it leaves the main mirrors.
const archive = "http://archive.debian.org/debian"

// An extraction is one run of mmdebstrap. It unpacks the packages into tree, keeps
// them in debs, and puts the kernel's and busybox's packages in boot.
type extraction struct {
	suite, arch   string
	tree          string
	include       []string
	kernelPackage string
	busybox       bool
}

// extractions returns what to fetch for an image, and a note for its provenance.
func extractions(spec image.Spec) ([]extraction, []string) {
	system := extraction{suite: spec.Version, arch: spec.Arch, tree: "tree", busybox: true,
		include: append([]string{"?essential", "mawk", "openssh-server", "strace"}, spec.Packages...)}
	if spec.Version == "bookworm" {
		system.include = append(system.include, "usr-is-merged") // or apt picks usrmerge, and all of Perl
	}
	switch {
	case spec.Kernel != nil && isDeb(spec.Kernel.Path):
	case spec.Arch == "amd64":
		system.kernelPackage = cloudKernel
	case spec.Version != "trixie":
		system.kernelPackage = "linux-image-686-pae"
	default:
		// mmdebstrap wants something to unpack; this package is tiny and needs no other.
		kernel := extraction{suite: "bookworm", arch: "i386", tree: "unused", include: []string{"sensible-utils"},
			kernelPackage: "linux-image-686-pae"}
		if spec.Kernel != nil && spec.Kernel.Path != "" { // only its modules are used
			return []extraction{system, kernel}, nil
		}
		return []extraction{system, kernel}, []string{"trixie has no i386 kernel, so it runs on bookworm's"}
	}
	return []extraction{system}, nil
}

// A source is where packages come from.
type source struct {
	mirror     string // "" for mmdebstrap's default
	noSecurity bool   // leave the default's security updates out
	note       string // for the provenance
}

// fallbacks follow a release as it is retired. Its security updates go first,
// and their index can outlive the files.
var fallbacks = []source{
	{},
	{noSecurity: true, note: "it has no security updates, since Debian's mirror no longer serves them"},
	{mirror: archive, note: "it comes from Debian's archive, without security updates"},
}

// gone matches apt's words for a mirror that answers, but lacks the suite or a file, or no longer signs the suite.
var gone = regexp.MustCompile(`(does not have|no longer has) a Release file|404 +Not Found|Release file .* is expired`)

// fromMirrors tries the user's mirror alone, or else each fallback for as long
// as something is gone. It returns the source that served.
func fromMirrors(own string, try func(source) error) (source, error) {
	sources := fallbacks
	if own != "" {
		sources = []source{{mirror: own}}
	}
	var errs []error
	for _, s := range sources {
		err := try(s)
		if err == nil {
			return s, nil
		}
		if errs = append(errs, err); !gone.MatchString(err.Error()) {
			break
		}
	}
	return source{}, errors.Join(errs...)
}

func (e extraction) fetch(ctx context.Context, dir string, from source, progress func(string)) error {
	// An earlier try may have left packages of other versions.
	errs := []error{os.RemoveAll(filepath.Join(dir, e.tree))}
	if e.busybox {
		for _, sub := range []string{"debs", "boot"} {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, sub)), os.Mkdir(filepath.Join(dir, sub), 0o755))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	merged, debs, busybox := "bin sbin lib", "debs", ""
	if e.arch == "amd64" {
		merged += " lib64"
	}
	if e.busybox {
		busybox = "yes"
	} else {
		debs = "unused"
	}
	args := []string{"-c", rootfs.Preamble + `exec "$@"`, "sh", "mmdebstrap",
		// Left to find the keyring itself, mmdebstrap needs gpg, and finds none on Ubuntu without it.
		"--keyring=" + keyring,
		"--verbose", "--mode=chrootless", "--variant=extract", "--format=directory", "--architectures=" + e.arch,
		// Newer versions refuse chrootless mode to root, for fear of maintainer
		// scripts. This variant runs none.
		"--skip=check/chrootless",
		`--aptopt=Acquire::Retries "2"`, `--aptopt=Acquire::http::Timeout "15"`,
		`--setup-hook=sh fetch.sh setup "$1"`, `--extract-hook=sh fetch.sh extract "$1"`}
	if from.noSecurity {
		args = append(args, `--setup-hook=sed -i '/-security /d' "$1/etc/apt/sources.list"`)
	}
	for _, name := range e.include {
		args = append(args, "--include="+name)
	}
	args = append(args, e.suite, e.tree)
	if from.mirror != "" {
		args = append(args, from.mirror)
	}
	cmd := exec.Command("/bin/sh", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TMPDIR="+dir, "MERGED_DIRS="+merged, "DEBS="+debs,
		"KERNEL_PACKAGE="+e.kernelPackage, "WITH_BUSYBOX="+busybox)
	log := process.NewTail(16 << 10)
	cmd.Stdout = io.MultiWriter(log, &fetchWatcher{progress: progress})
	cmd.Stderr = cmd.Stdout
	if err := process.Run(ctx, cmd); err != nil {
		if ctx.Err() != nil {
			return err
		}
		if noRoom.MatchString(log.String()) {
			return fmt.Errorf("fetching %s/%s: %w", e.suite, e.arch, syscall.ENOSPC)
		}
		return fmt.Errorf("mmdebstrap could not fetch %s/%s:\n%s", e.suite, e.arch, complaints(log.String()))
	}
	return nil
}

var (
	noRoom    = regexp.MustCompile(`No space left|enough free space`)
	complaint = regexp.MustCompile(`(?m)^(E: |W: Failed|.*: not found$|.* Depends: ).*$`)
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
		text += "\nThe host lacks this release's signing key: " + newerKeyring + "."
	}
	return text
}

// A fetchWatcher turns mmdebstrap's log into stages.
type fetchWatcher struct {
	progress func(stage string)
	line     []byte
	total    string // the number of packages, once apt has said it
}

var (
	toInstall = regexp.MustCompile(`^\d+ upgraded, (\d+) newly installed`)
	getting   = regexp.MustCompile(`^Get:(\d+) `)
)

func (w *fetchWatcher) Write(p []byte) (int, error) {
	for _, b := range p {
		if b != '\n' {
			w.line = append(w.line, b)
			continue
		}
		if m := toInstall.FindSubmatch(w.line); m != nil {
			w.total = string(m[1])
		} else if m := getting.FindSubmatch(w.line); m != nil && w.total != "" {
			w.progress(fmt.Sprintf("download packages %s/%s", m[1], w.total))
		} else if bytes.HasPrefix(w.line, []byte("I: extracting archives")) {
			w.progress("build: unpack the packages")
		} else if bytes.HasPrefix(w.line, []byte("I: running --extract-hook")) {
			w.progress("download the kernel")
		}
		w.line = w.line[:0]
	}
	return len(p), nil
}
