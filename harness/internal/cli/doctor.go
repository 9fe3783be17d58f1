package cli

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/internal/qemu"
)

// needs are the programs and files that guests take, with Debian's package for each.
var needs = []struct {
	name, pkg  string
	debianOnly bool
}{
	{"qemu-system-i386", "qemu-system-x86", false},
	{"qemu-system-x86_64", "qemu-system-x86", false},
	{"qemu-img", "qemu-utils", false},
	{"mmdebstrap", "mmdebstrap", true},
	{"dpkg-deb", "dpkg", true},
	{"fakeroot", "fakeroot", true},
	{"mke2fs", "e2fsprogs", true},
	{"/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring", true},
}

const comfortableRoom = 3 << 30 // three Debian images while they are being built

func doctorCommand() *cobra.Command {
	var packagesOnly bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this host lacks, and how to get it",
		Long:  "Say what this host lacks, and how to get it. The exit code is 3 if something is missing.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			lines, missing := examine()
			if packagesOnly {
				fmt.Fprintln(cmd.OutOrStdout(), strings.Join(missing, " "))
				return nil
			}
			cacheLine, usable := examineCache()
			lines = append(lines, cacheLine, examineAccelerator())
			if len(missing) > 0 {
				lines = append(lines, "", "To get what is missing: "+installAdvice(missing))
			}
			fmt.Fprintln(cmd.OutOrStdout(), sanitize.Text(strings.Join(lines, "\n")))
			if len(missing) > 0 || !usable {
				return exit(exitFailed)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&packagesOnly, "packages", false, "print only the Debian packages that are missing")
	return cmd
}

func present(name string) bool {
	if _, err := exec.LookPath(name); err == nil {
		return true
	}
	if !strings.HasPrefix(name, "/") {
		name = "/sbin/" + name // not on a user's PATH
	}
	_, err := os.Stat(name)
	return err == nil
}

func examine() (lines, missing []string) {
	for _, n := range needs {
		switch {
		case n.debianOnly && runtime.GOOS != "linux":
		case present(n.name):
			lines = append(lines, "ok       "+n.name)
		case n.debianOnly:
			lines, missing = append(lines, "missing  "+n.name+", for Debian guests"), append(missing, n.pkg)
		default:
			lines, missing = append(lines, "missing  "+n.name), append(missing, n.pkg)
		}
	}
	if version, err := qemu.Version(); err == nil {
		lines = append(lines, "ok       QEMU "+version)
	}
	if runtime.GOOS != "linux" {
		lines = append(lines, "note     Debian guests need a Linux host")
	}
	return lines, slices.Compact(missing)
}

func examineCache() (line string, usable bool) {
	c, err := session.OpenCache()
	var disk syscall.Statfs_t
	if err == nil {
		err = syscall.Statfs(c.Dir(), &disk)
	}
	if err != nil {
		return "problem  " + err.Error(), false
	}
	state, free := "ok       ", int64(disk.Bavail*uint64(disk.Bsize))
	if free < comfortableRoom {
		state = "low      "
	}
	return fmt.Sprintf("%scache in %s, %s free", state, c.Dir(), megabytes(free)), true
}

func examineAccelerator() string {
	if engine := qemu.Accelerator("amd64"); engine != "" {
		return fmt.Sprintf("note     the wall clock will use %s if a trial boot works", engine)
	}
	return "note     there is no KVM or HVF, so the wall clock will use emulation"
}

func installAdvice(packages []string) string {
	switch {
	case runtime.GOOS == "darwin":
		return "brew install qemu"
	case present("apt-get"):
		return "sudo apt-get install --no-install-recommends " + strings.Join(packages, " ")
	}
	return "install your system's packages for " + strings.Join(packages, ", ") + " (these are Debian's names)"
}
