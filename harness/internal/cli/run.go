package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/measure"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/verdict"
)

func runCommand() *cobra.Command {
	var s sitting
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
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd, shard) },
	}
	s.add(cmd)
	cmd.Flags().StringVar(&shard, "shard", "", "measure only part `I/N` of the releases, for merge to join")
	cmd.Flags().BoolVar(&s.resume, "resume", false, "finish the run in --out")
	return cmd
}

func (s *sitting) run(cmd *cobra.Command, shardFlag string) error {
	if s.resume && s.out == "" {
		return errors.New("--resume needs --out to name the run")
	}
	shard, err := parseShard(shardFlag)
	if err != nil {
		return err
	}
	p, err := s.load(cmd)
	if err != nil {
		return err
	}
	units := slices.DeleteFunc(p.Units(), func(u plan.Unit) bool { return shard != nil && !shard.Holds(p, u.Release) })
	run, err := s.measure(cmd, record.Manifest{Plan: *p, Shard: shard}, func(ctx context.Context, b *measure.Bench) error {
		return b.Run(ctx, units)
	})
	if err == nil && slices.ContainsFunc(verdict.Judge(run).Cells, func(c verdict.Cell) bool { return c.Status == verdict.Failed }) {
		return exit(exitFailed)
	}
	return err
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
