package cli

import (
	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
)

func compareCommand() *cobra.Command {
	var c matrix.Comparison
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "compare [--on IMAGE]... COMMAND...",
		Short: "Compare commands, or one command on several images, without a matrix file",
		Long: `Compare commands, or one command on several images, without a matrix file. Each is
compared with the one before it. The commands run in a guest, which has only the files
and packages that you name. The result is an ordinary run, so explain works on it.

The exit code is 0 if everything was measured, whatever it shows, and 3 if something failed.`,
		Example: `  slowsince compare --setup 'seq 100000 > /tmp/n' 'sort /tmp/n' 'sort -g /tmp/n'
  slowsince compare --on debian/11 --on debian/12 'ls -lR /usr/share'
  slowsince compare --file /opt/old=./old --file /opt/new=./new /opt/old /opt/new`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.Commands = args
			p, err := c.Plan(cmd.Context())
			if err != nil {
				return err
			}
			return flags.measureAll(cmd, p, nil)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&c.Clock, "clock", "", "the `CLOCK`: instructions (the default) or wall")
	cmd.Flags().StringArrayVar(&c.Images, "on", nil, "an `IMAGE` to run on (default: "+matrix.DefaultImage+")")
	cmd.Flags().StringArrayVar(&c.Files, "file", nil, "push a file or a folder, as `GUEST=HOST`")
	cmd.Flags().StringSliceVar(&c.Packages, "package", nil, "install the Debian package `NAME`")
	cmd.Flags().StringVar(&c.Setup, "setup", "", "a `SCRIPT` to run once, untimed")
	cmd.Flags().StringVar(&c.Prepare, "prepare", "", "a `SCRIPT` to run before each sample, untimed")
	cmd.Flags().StringVar(&c.Threshold, "threshold", "", "the smallest change worth reporting, as a `PERCENTAGE` (default: 5%)")
	return cmd
}
