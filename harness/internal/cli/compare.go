package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/matrix/needs"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/internal/seq"
)

func compareCommand() *cobra.Command {
	var c matrix.Comparison
	var flags runFlags
	var hyperfine hyperfineFlags
	cmd := &cobra.Command{
		Use:   "compare [--on IMAGE]... COMMAND...",
		Short: "Compare commands, or one command on several images, without a matrix file",
		Long: `Compare commands, or one command on several images, without a matrix file. Each is
compared with the one before it. The commands run in a guest, which gets the files under
this folder that they name. The result is an ordinary run, so explain works on it.

The exit code is 0 if everything was measured, whatever it shows, and 3 if something failed.`,
		Example: `  slowsince compare ./old ./new
  slowsince compare 'sort data.txt' 'sort -g data.txt'
  slowsince compare -L level 1,6,9 'gzip -{level} < data.txt | wc -c'
  slowsince compare --against HEAD --build make './out/app data.csv'
  slowsince compare --on debian/11 --on debian/12 'ls -lR /usr/share'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.Say = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), sanitize.Line(text)) }
			if err := hyperfine.fill(&c, args); err != nil {
				return err
			}
			p, err := c.Plan(cmd.Context())
			if err != nil {
				return err
			}
			run, err := flags.run(cmd, p, nil)
			if err != nil {
				return err
			}
			failures := report.New(run).Failed()
			for _, text := range advice(cmd.Context(), run, failures) {
				c.Say(text)
			}
			if len(failures) > 0 {
				return exit(exitFailed)
			}
			return nil
		},
	}
	flags.add(cmd)
	hyperfine.add(cmd, &c)
	cmd.Flags().StringVar(&c.Clock, "clock", "", "the `CLOCK`: instructions (the default) or wall")
	cmd.Flags().StringVar(&c.Against, "against", "", "compare the work tree with the commit `REF`")
	cmd.Flags().StringVar(&c.Build, "build", "", "with --against, the `SCRIPT` that builds each side on this host")
	cmd.Flags().StringArrayVar(&c.Images, "on", nil, "an `IMAGE` to run on (default: "+matrix.DefaultImage+")")
	cmd.Flags().StringArrayVar(&c.Files, "file", nil,
		"push a file or a folder that no command names, as `[GUEST=]HOST`")
	cmd.Flags().StringSliceVar(&c.Packages, "package", nil, "install the Debian package `NAME`")
	cmd.Flags().StringVar(&c.Threshold, "threshold", "",
		"the smallest change worth reporting, as a `PERCENTAGE` (default: 5%)")
	cmd.Flags().BoolVar(&c.OutputMayDiffer, "output-may-differ", false,
		"let commands that print different things be the same, or faster")
	return cmd
}

var (
	commandNotFound = regexp.MustCompile(`(?m)([^\s:']+)'?: (?:command )?not found$`)
	fileNotFound    = regexp.MustCompile(`(?i)no such file|cannot find module|no module named|can(no|')t open`)
)

// advice names the flags that could give failed commands what they lacked.
func advice(ctx context.Context, run *record.Run, failures []plan.CellID) (lines []string) {
	const push = "The guest has only those files under this folder that a command names. " +
		"Push others with --file PATH or --file GUEST=HOST, and add Debian's libraries with --package."
	for _, id := range failures {
		f := run.Cell(id).Failure
		if f == nil || f.Fault != record.CommandFault {
			continue
		}
		m := commandNotFound.FindStringSubmatch(f.Stderr)
		switch {
		case m == nil && !fileNotFound.MatchString(f.Stderr):
		case m == nil || strings.Contains(m[1], "/"):
			lines = append(lines, push)
		default:
			lines = append(lines, missingCommand(m[1], needs.PackageOnHost(ctx, m[1])))
		}
	}
	return seq.Distinct(lines)
}

func missingCommand(name, itsPackage string) string {
	if itsPackage != "" {
		return fmt.Sprintf("The guest lacks %s. On a Debian image, add --package %s.", name, itsPackage)
	}
	return fmt.Sprintf(`The guest lacks %s. Add its package with --package ("apt-file search bin/%[1]s" finds it), `+
		"or your own program with --file /usr/local/bin/%[1]s=PATH.", name)
}
