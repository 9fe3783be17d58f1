package cli

import (
	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/store"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Print a run's result again, in any format",
		Long: `Report computes the verdicts from a run's samples and prints them. It changes
nothing in the folder, and needs no QEMU.`,
		Example: `  slowsince report results/a
  slowsince report results/a --format markdown >> "$GITHUB_STEP_SUMMARY"
  slowsince report results/tonight --baseline results/last-night --format junit
  slowsince report results/a --format benchfmt | benchstat -col /release -`,
		Args: runFolders(false),
	}
	format, judge := formatFlag(cmd, report.Formats...), baselineFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := format()
		if err != nil {
			return err
		}
		run, err := store.Open(args[0])
		if err != nil {
			return err
		}
		r, err := judge(run)
		if err != nil {
			return err
		}
		return show(cmd, r, name)
	}
	return cmd
}
