package cli

import (
	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/report/history"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history DIR...",
		Short: "Follow each cell over many runs, and name the run in which it moved",
		Example: `  slowsince history results/*/
  slowsince history results/*/ --format html > history.html`,
		Args: runFolders(true),
	}
	format := formatFlag(cmd, "text", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := format()
		if err != nil {
			return err
		}
		h, err := history.Read(args)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if name == "html" {
			return failed(h.HTML(out))
		}
		return failed(h.Text(out, terminalOf(out)))
	}
	return cmd
}
