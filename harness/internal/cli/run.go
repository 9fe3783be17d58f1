package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/report"
)

func runCommand() *cobra.Command {
	var file planFlags
	var flags runFlags
	var shard string
	cmd := &cobra.Command{
		Use:   "run [-f FILE] [--out DIR]",
		Short: "Measure every workload on every release",
		Long: `Measure every workload on every release, and say between which the cost stepped.

The exit code is 0 if every cell was measured, whatever it shows, and 3 if one failed.`,
		Example: `  slowsince run -f examples/debian.yaml
  slowsince run --shard 1/4 --out results/part1
  slowsince run --out results/night --resume`,
		Args: fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			part, err := parseShard(shard)
			if err != nil {
				return err
			}
			p, err := file.load(cmd)
			if err != nil {
				return err
			}
			run, err := flags.run(cmd, p, part)
			if err == nil && len(report.New(run).Failed()) > 0 {
				return exit(exitFailed)
			}
			return err
		},
	}
	file.add(cmd)
	flags.add(cmd)
	cmd.Flags().StringVar(&shard, "shard", "", "measure only part `I/N` of the releases, for merge to join")
	cmd.Flags().BoolVar(&flags.Resume, "resume", false, "finish the run in --out")
	cmd.Flags().StringVar(&flags.Reuse, "reuse", "",
		"take the cells whose inputs are unchanged from the earlier run in `DIR`")
	return cmd
}

func parseShard(text string) (*plan.Shard, error) {
	if text == "" {
		return nil, nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, _ := strconv.ParseInt(left, 10, 16) // 0 if it is no number
	count, err := strconv.ParseInt(right, 10, 16)
	if err != nil || index < 1 || index > count {
		return nil, fmt.Errorf("--shard is I/N with I from 1 to N, such as 2/4, not %q", text)
	}
	return &plan.Shard{Index: int(index), Count: int(count)}, nil
}
