package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Fail if a run shows a slowdown that is not known",
		Long: `Check is the gate for CI. Its exit code is

  0  there is no slowdown but the known ones
  1  there is a new slowdown or drift, a cell is slower than in the baseline,
     or peak memory grew by more than memory_threshold
  2  the call is wrong, or the two runs cannot be compared
  3  the run has failed cells
  4  a verdict is undecided, the run was interrupted, or nothing was compared`,
		Example: `  slowsince check results/tonight
  slowsince check results/tonight --baseline results/last-night --json
  slowsince check results/tonight -f matrix.yaml   # after adding to its known list`,
		Args: runFolders(false),
	}
	judge := baselineFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the answer and its reasons as JSON")
	file := cmd.Flags().StringP("file", "f", "", "take the known steps from this matrix `FILE`, not from the run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := store.Open(args[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("file") {
			p, err := matrix.Preview(cmd.Context(), *file)
			if err != nil {
				return err
			}
			run.Plan.Known = p.Known
		}
		r, err := judge(run)
		if err != nil {
			return err
		}
		check, err := r.Check()
		if err != nil {
			return err
		}
		if out := cmd.OutOrStdout(); *asJSON {
			err = check.JSON(out)
		} else {
			err = check.Text(out, terminalOf(out))
		}
		return cmp.Or(failed(err), exitOf(check.Status))
	}
	return cmd
}

func exitOf(status gate.Status) error {
	return map[gate.Status]error{
		gate.Slowdown: exit(exitFinding), gate.Failed: exit(exitFailed), gate.Undecided: exit(exitUndecided),
	}[status]
}
