// Package cli is the slowsince command: one file for each subcommand, and here
// the one place where errors become exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/internal/secret"
)

// The exit codes. Where several apply, the order is 2, 1, 3, 4.
const (
	exitOK          = 0
	exitFinding     = 1 // check: a new slowdown; bisect: the ends are the same
	exitUsage       = 2
	exitFailed      = 3
	exitUndecided   = 4
	exitInterrupted = 130
)

// An exit ends a command with a code, when the output has said it all.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

// failed marks err, unless it is nil, as a failure of the work. Any other error is a wrong call or file.
var failed = session.Failed

// version is set by the linker in release archives.
var version string

func toolVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Main runs the command and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	stdout, stderr = sanitize.NewLog(stdout), sanitize.NewLog(stderr)
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	code, said := errors.AsType[exit](err)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		code, err = exitInterrupted, errors.New("interrupted")
	case said:
		return int(code)
	case errors.As(err, new(session.WorkError)):
		code = exitFailed
	default:
		code = exitUsage
	}
	fmt.Fprintln(stderr, "slowsince:", sanitize.Text(secret.Mask(err.Error())))
	return int(code)
}

// terminalWidth returns the columns of w, or 0 if it is no terminal that can be drawn on.
func terminalWidth(w io.Writer) int {
	f, ok := sanitize.Unguarded(w).(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return 0
	}
	return width
}

func terminalOf(w io.Writer) doc.Terminal {
	width := terminalWidth(w)
	return doc.Terminal{Colour: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "slowsince",
		Short: "Find the release since which a workload is slow, and why",
		Long: `slowsince boots operating-system releases under QEMU, times the same workload in
each, and names the neighbouring pair between which the cost stepped.`,
		Example: `  slowsince init                  # write a starter matrix.yaml
  slowsince run --out results/a   # measure it
  slowsince explain results/a     # find out why`,
		Version:       toolVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see \"%s --help\")", err, cmd.CommandPath())
	})
	root.AddCommand(initCommand(), validateCommand(), compareCommand(), runCommand(), bisectCommand(), explainCommand(),
		shellCommand(), imagesCommand(), ciCommand(), doctorCommand())
	for _, cmd := range []*cobra.Command{reportCommand(), checkCommand(), historyCommand(), mergeCommand()} {
		cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		root.AddCommand(cmd)
	}
	return root
}
