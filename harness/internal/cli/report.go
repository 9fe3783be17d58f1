package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/store"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Print a run's result again, in any format",
		Long: `Report computes the verdicts from a run's samples and prints them. It changes
nothing in the folder, and needs no QEMU.`,
		Example: `  slowsince report results/a
  slowsince report results/a --format markdown >> "$GITHUB_STEP_SUMMARY"
  slowsince report results/a --format benchfmt | benchstat -col /release -`,
		Args: runFolders(false),
	}
	format := formatFlag(cmd, "text", "json", "html", "markdown", "junit", "csv", "benchfmt")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := format()
		if err != nil {
			return err
		}
		run, err := store.Open(args[0])
		if err != nil {
			return err
		}
		write := map[string]func(io.Writer, *record.Run) error{
			"text": func(w io.Writer, run *record.Run) error { return report.Text(w, run, terminalOf(w)) },
			"json": report.JSON, "html": report.HTML, "markdown": report.Markdown,
			"junit": report.JUnit, "csv": report.CSV, "benchfmt": report.Benchfmt,
		}[name]
		return failed(write(cmd.OutOrStdout(), run))
	}
	return cmd
}
