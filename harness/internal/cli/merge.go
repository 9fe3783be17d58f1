package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/store/merge"
)

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge --out DIR DIR...",
		Short: "Join the shards of a plan into one run",
		Long: `Merge joins the folders that "run --shard" wrote, and prints the result. It
refuses shards that are missing, doubled or made from different inputs.`,
		Example: `  slowsince run --shard 1/2 --out shards/1   # on one machine
  slowsince run --shard 2/2 --out shards/2   # on another
  slowsince merge --out results/tonight shards/*`,
		Args: runFolders(true),
	}
	dir := cmd.Flags().String("out", "", "write the run to `DIR`, which must be new or empty")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := mergeShards(cmd, *dir, args)
		return err
	}
	return cmd
}

// mergeShards writes the merged run to dir, and prints its result.
func mergeShards(cmd *cobra.Command, dir string, folders []string) (*record.Run, error) {
	if dir == "" {
		return nil, errors.New("merge needs --out DIR, the folder for the merged run")
	}
	var shards []*record.Run
	for _, folder := range folders {
		shard, err := store.Open(folder)
		if err != nil {
			return nil, err
		}
		shards = append(shards, shard)
	}
	warnings, err := merge.Join(dir, shards)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "slowsince: warning:", sanitize.Line(warning))
	}
	run, err := store.Open(dir)
	if err != nil {
		return nil, failed(err)
	}
	return run, failed(errors.Join(report.Save(run), show(cmd, report.New(run), "text")))
}
