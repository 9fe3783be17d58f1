package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/provision/container"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/images"
	"github.com/slowsince/slowsince/internal/bootable"
	"github.com/slowsince/slowsince/internal/qemu"
)

var qemuNeeds = []bootable.Need{
	{Name: qemu.Program("i386"), Package: "qemu-system-x86"},
	{Name: qemu.Program("amd64"), Package: "qemu-system-x86"},
	{Name: "qemu-img", Package: "qemu-utils"},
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
			found := examine()
			lines, missing := found.lines, found.missing
			if packagesOnly {
				fmt.Fprintln(cmd.OutOrStdout(), strings.Join(missing, " "))
				return nil
			}
			cacheLine, usable := examineCache()
			lines = append(append(lines, cacheLine), examineProcessor(cmd.Context())...)
			if len(missing) > 0 {
				lines = append(lines, "", "To get what is missing: "+installAdvice(missing))
			}
			fmt.Fprintln(cmd.OutOrStdout(), sanitize.Text(strings.Join(lines, "\n")))
			if len(missing) > 0 || !usable || found.unusable {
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

// An examination is what has been found out about the host.
type examination struct {
	lines    []string
	missing  []string // Debian packages
	unusable bool     // something is there but will not do
}

func examine() examination {
	var e examination
	for _, need := range qemuNeeds {
		e.check(need, "")
	}
	if version, err := qemu.Version(); err == nil {
		e.note("QEMU "+version, qemu.CheckEmulator(qemu.CPUModels[0]))
	} else if len(e.missing) == 0 {
		e.note("", err)
	}
	for _, need := range container.Needs() {
		e.check(need, ", for containers on the real processor")
	}
	seen := map[string]bool{}
	for _, kind := range images.Kinds() {
		if len(kind.Needs) > 0 && runtime.GOOS != "linux" {
			e.lines = append(e.lines, "note     a release that is "+kind.Title+" needs a Linux host")
			continue
		}
		for _, need := range kind.Needs {
			if !seen[need.Name] {
				e.check(need, ", for "+kind.Title+" guests")
			}
			seen[need.Name] = true
		}
	}
	return e
}

// note adds a line on something that is there: its name, or why it will not do.
func (e *examination) note(name string, problem error) {
	if problem != nil {
		e.lines, e.unusable = append(e.lines, "problem  "+problem.Error()), true
	} else {
		e.lines = append(e.lines, "ok       "+name)
	}
}

func (e *examination) check(need bootable.Need, purpose string) {
	switch {
	case !present(need.Name) && (need.Or == "" || !present(need.Or)):
		if e.lines = append(e.lines, "missing  "+need.Name+purpose); !slices.Contains(e.missing, need.Package) {
			e.missing = append(e.missing, need.Package)
		}
	case need.Check != nil:
		e.note(need.Name, need.Check())
	default:
		e.note(need.Name, nil)
	}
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

// examineProcessor says how the real processor can be asked. A host on which it cannot still counts.
func examineProcessor(ctx context.Context) []string {
	accelerator := "there is no KVM or HVF, so kernels and FreeBSD are not timed on the real processor"
	if engine := qemu.Accelerator("amd64"); engine != "" && qemu.Crawls(ctx, engine) {
		accelerator = fmt.Sprintf("%s is slower than the emulator here, and will not be used", engine)
	} else if engine != "" {
		accelerator = fmt.Sprintf("%s will run guests on the real processor if a trial boot works", engine)
	}
	lines := []string{"note     " + accelerator}
	c, err := session.OpenCache()
	if err != nil {
		return lines // which examineCache reports
	}
	host, err := container.Open(ctx, c)
	if err != nil {
		return append(lines, "note     the host engine will not be used: "+err.Error())
	}
	defer host.Close()
	if lines = append(lines, "ok       containers start, for the host engine"); host.OnlyRoot() != "" {
		lines = append(lines, "note     "+host.OnlyRoot())
	}
	return lines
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
