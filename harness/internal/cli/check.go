package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Fail if a run shows a slowdown that is not known",
		Long: `Check is the gate for CI. Its exit code is

  0  no slowdown but the known ones
  1  a new slowdown or drift, or a cell slower than in the baseline
  2  a wrong call, or runs that cannot be compared
  3  the run has failed cells
  4  undecided, or the run was interrupted`,
		Example: `  slowsince check results/tonight
  slowsince check results/tonight --baseline results/last-night
  slowsince check results/tonight -f matrix.yaml   # after adding to its known list`,
		Args: runFolders(false),
	}
	baselineDir := cmd.Flags().String("baseline", "", "also compare each cell with the earlier run in `DIR`")
	file := cmd.Flags().StringP("file", "f", "", "take the known steps from this matrix `FILE`, not from the run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := store.Open(args[0])
		if err != nil {
			return err
		}
		// An empty value, as from an unset variable, is an error and not a weaker check.
		var baseline *record.Run
		if cmd.Flags().Changed("baseline") {
			if *baselineDir == "" {
				return errors.New("--baseline needs a run folder")
			}
			if baseline, err = store.Open(*baselineDir); err != nil {
				return err
			}
		}
		if cmd.Flags().Changed("file") {
			p, err := matrix.Load(cmd.Context(), *file)
			if err != nil {
				return err
			}
			run.Plan.Known = p.Known
		}
		status, err := report.Check(cmd.OutOrStdout(), run, baseline, terminalOf(cmd.OutOrStdout()))
		if err != nil {
			return err
		}
		if status == gate.Pass {
			return nil
		}
		return exit(map[gate.Status]int{gate.Slowdown: exitFinding, gate.Failed: exitFailed, gate.Undecided: exitUndecided}[status])
	}
	return cmd
}
