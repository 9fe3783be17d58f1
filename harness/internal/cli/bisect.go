package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	var good, bad string
	cmd := &cobra.Command{
		Use:   "bisect [-f FILE] [--good NAME] [--bad NAME]",
		Short: "Find the two neighbours between which a workload changed",
		Long: `Find the two neighbours between which a workload changed, building and booting only
the releases that the search visits. It finds a fix as well as a slowdown.

The exit code is 0 for two neighbours, 1 if the ends are the same, 3 if an end
failed, and 4 if only a range can be given.`,
		Example: `  slowsince bisect -f examples/freebsd-all.yaml
  slowsince bisect --good 5.0 --bad 6.2 --workload multi-uid-ls`,
		Args: fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error { return bisect(cmd, file, flags, series, good, bad) },
	}
	file.add(cmd)
	flags.add(cmd)
	series.add(cmd)
	cmd.Flags().StringVar(&good, "good", "", "the `NAME` of one end (default: the first release)")
	cmd.Flags().StringVar(&bad, "bad", "", "the `NAME` of the other end (default: the last release)")
	return cmd
}

func bisect(cmd *cobra.Command, file planFlags, flags runFlags, row seriesFlags, good, bad string) error {
	p, err := file.load(cmd)
	if err != nil {
		return err
	}
	series, err := row.pick(p)
	if err != nil {
		return err
	}
	line := p.Line(series)
	if len(line) < 2 {
		return fmt.Errorf("%s runs on fewer than two releases, so there is nothing to bisect", series.Label())
	}
	a, goodErr := findRelease(line, cmp.Or(good, line[0]), series)
	b, badErr := findRelease(line, cmp.Or(bad, line[len(line)-1]), series)
	if err := errors.Join(goodErr, badErr); err != nil {
		return err
	}
	if a == b {
		return fmt.Errorf("both ends are %q; name two releases with --good and --bad", line[a])
	}
	line = line[min(a, b) : max(a, b)+1]
	run, err := flags.measure(cmd, p, func(s *session.Session, ctx context.Context) (*record.Run, error) { return s.Bisect(ctx, series, line) })
	if err != nil {
		return err
	}
	return exit(bisectExits[run.Bisection.Outcome])
}
