package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/provision/remote"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
)

func shellCommand() *cobra.Command {
	var file planFlags
	var series seriesFlags
	cmd := &cobra.Command{
		Use:   "shell RELEASE",
		Short: "Open a terminal in a throwaway guest with the workload set up",
		Long: `Open a root shell in a guest of one release, with a workload set up (by default the
first). All changes are lost when the shell ends.`,
		Example: `  slowsince shell 6.2 --variant nss-files
  echo 'uname -a' | slowsince shell bookworm -f examples/debian.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := file.load(cmd)
			if err != nil {
				return err
			}
			for _, u := range p.Units() {
				if u.Release == args[0] {
					series.workload = cmp.Or(series.workload, u.Workload)
				}
			}
			series.workload = cmp.Or(series.workload, p.Workloads[0].Name)
			rows, err := series.rows(p)
			if err != nil {
				return err
			}
			s := rows[len(rows)-1]
			if line := p.Line(s); !slices.Contains(line, args[0]) {
				return fmt.Errorf("%q is not a release that %s runs on; those are %s", args[0], s.Label(),
					strings.Join(line, ", "))
			}
			return shell(cmd, p, s.On(args[0]))
		},
	}
	file.add(cmd)
	series.add(cmd)
	return cmd
}

func shell(cmd *cobra.Command, p *plan.Plan, u plan.Unit) error {
	s, err := openSession(cmd, p, session.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	g, err := s.Shell(cmd.Context(), u)
	if err != nil {
		return err
	}
	defer g.Close()
	fmt.Fprintf(cmd.ErrOrStderr(), "%s is set up. \"sh -e %s\" runs it; \"exit\" discards the guest.\n",
		sanitize.Line(u.Label()), provision.ScriptPath(string(plan.Subject)))

	// What the user's own commands print may be any data, and passes as it is.
	t := remote.Terminal{In: os.Stdin,
		Out: sanitize.Unguarded(cmd.OutOrStdout()), Err: sanitize.Unguarded(cmd.ErrOrStderr())}
	if in := int(os.Stdin.Fd()); term.IsTerminal(in) {
		saved, err := term.MakeRaw(in)
		if err != nil {
			return failed(err)
		}
		defer func() { _ = term.Restore(in, saved) }() // nothing more can be done for the terminal
		t.Type = "xterm"                               // every guest knows it, unlike the host's own
		t.Columns, t.Rows, _ = term.GetSize(in)
		t.Resized = watchSize(in)
	}
	return failed(g.Interact(cmd.Context(), t))
}

// watchSize reports a terminal's new sizes until the process ends.
func watchSize(fd int) <-chan [2]int {
	signals, sizes := make(chan os.Signal, 1), make(chan [2]int)
	signal.Notify(signals, syscall.SIGWINCH)
	go func() {
		for range signals {
			if columns, rows, err := term.GetSize(fd); err == nil {
				sizes <- [2]int{columns, rows}
			}
		}
	}()
	return sizes
}
