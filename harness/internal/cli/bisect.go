package cli

import (
	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/session"
)

var bisectExits = map[record.Outcome]int{
	record.Narrowed: exitOK, record.SameEnds: exitFinding, record.EndFailed: exitFailed,
	record.Range: exitUndecided, record.Undecided: exitUndecided,
}

func bisectCommand() *cobra.Command {
	var file planFlags
	var flags runFlags
	var series seriesFlags
	var search session.Search
	cmd := &cobra.Command{
		Use:   "bisect [-f FILE] [--good NAME] [--bad NAME] [--all]",
		Short: "Find the release or the commit with which a workload changed",
		Long: `Find the two neighbours between which a workload changed, building and booting only
the releases that the search visits. It finds a fix as well as a slowdown. In a range of
commits it follows the first parents, and then goes into the merged branch. Where a
workload has several parameters or metrics, it follows the one that got worst.

The exit code is 0 for two neighbours, 1 if the ends are the same, 3 if an end
failed, and 4 if only a range can be given. With --all it is 1 if no step was found.`,
		Example: `  slowsince bisect -f examples/git.yaml
  slowsince bisect --good 5.0 --bad 6.2 --workload multi-uid-ls
  slowsince bisect --all --out results/steps --resume`,
		Args: fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error { return bisect(cmd, file, flags, series, search) },
	}
	file.add(cmd)
	flags.add(cmd)
	series.add(cmd)
	cmd.Flags().StringVar(&search.Good, "good", "", "the `NAME` of one end (default: the first release)")
	cmd.Flags().StringVar(&search.Bad, "bad", "", "the `NAME` of the other end (default: the last release)")
	cmd.Flags().BoolVar(&search.All, "all", false, "find every step, also where a later one undid it")
	cmd.Flags().StringVar((*string)(&search.Metric), "metric", "",
		"follow `NAME`: time, memory, or part of a reported metric's name (default: what got worst)")
	cmd.Flags().BoolVar(&flags.Resume, "resume", false, "finish the bisection in --out")
	return cmd
}

func bisect(cmd *cobra.Command, file planFlags, flags runFlags, row seriesFlags, search session.Search) error {
	p, err := file.load(cmd)
	if err != nil {
		return err
	}
	if search.Rows, err = row.rows(p); err != nil {
		return err
	}
	run, err := flags.measure(cmd, p, func(s *session.Session) (*record.Run, error) {
		return s.Bisect(cmd.Context(), search)
	})
	if err != nil {
		return err
	}
	return exit(bisectExits[run.Bisection.Outcome])
}
