package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/ci"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
)

// Images follow their packages' updates once a week. A pull request leaves that to the main branch
// for a while, since what it builds serves no other.
const (
	imageAge         = 7 * 24 * time.Hour
	proposedImageAge = 30 * 24 * time.Hour
)

func ciCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ci",
		Short: "The steps of a CI job, as the GitHub action and the GitLab template run them",
		Long: `The steps of a CI job, as the GitHub action and the GitLab template run them.
In them, the git ref "base" names the commit that the job's change started from.`,
		Example: `  slowsince ci images
  slowsince ci check --out result --explain
  slowsince ci check --out result --history nights`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("say images, check or merge") },
	}
	cmd.AddCommand(ciImagesCommand(), ciCheckCommand(), ciMergeCommand())
	return cmd
}

func (f *planFlags) loadFor(cmd *cobra.Command, job ci.Job) (p *plan.Plan, err error) {
	err = job.WithBase(cmd.Context(), func() error {
		p, err = f.load(cmd)
		return err
	})
	return p, err
}

func warn(cmd *cobra.Command, err error) {
	fmt.Fprintln(cmd.ErrOrStderr(), "warning:", sanitize.Text(err.Error()))
}

func ciImagesCommand() *cobra.Command {
	var file planFlags
	cmd := &cobra.Command{
		Use:   "images [-f FILE]",
		Short: "Delete the cached images that are over a week old, and build those that the matrix lacks",
		Args:  fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			job, age := ci.Current(), imageAge
			if job.Proposed {
				age = proposedImageAge
			}
			p, err := file.loadFor(cmd, job)
			if err != nil {
				return err
			}
			c, err := session.OpenCache()
			if err != nil {
				return err
			}
			if err := c.Expire(age); err != nil {
				return failed(err)
			}
			if err := buildImages(cmd, p, nil, false); cmd.Context().Err() != nil {
				return err
			} else if err != nil { // the run meets it again, and then the report shows it and the gate fails
				warn(cmd, err)
			}
			fingerprint, err := c.Fingerprint()
			return failed(errors.Join(err, ci.Append("GITHUB_OUTPUT", "fingerprint="+fingerprint+"\n")))
		},
	}
	file.add(cmd)
	return cmd
}

const historyUsage = "compare with the last job's run in `DIR`, and keep this one there"

func ciCheckCommand() *cobra.Command {
	var file planFlags
	var flags runFlags
	var shard, history string
	cmd := &cobra.Command{
		Use:   "check [-f FILE] [--out DIR]",
		Short: "Measure, write every report, and exit as the gate does",
		Args:  fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			part, err := parseShard(shard)
			if err != nil {
				return err
			}
			job := ci.Current()
			p, err := file.loadFor(cmd, job)
			if err != nil {
				return err
			}
			if part != nil {
				flags.explain = false // a shard has no steps yet
				if err := ci.Append("GITHUB_OUTPUT", fmt.Sprintf("artifact=shard-%d\n", part.Index)); err != nil {
					return failed(err)
				}
			}
			run, err := flags.run(cmd, p, part)
			if run == nil || part != nil || cmd.Context().Err() != nil {
				return err
			}
			if err != nil { // the gate passes no run that is incomplete, and needs no explanation
				warn(cmd, err)
			}
			return conclude(cmd, job, run, ci.History(history))
		},
	}
	file.add(cmd)
	flags.add(cmd)
	cmd.Flags().StringVar(&shard, "shard", "", "measure only part `I/N` of the releases, and leave the gate to merge")
	cmd.Flags().StringVar(&history, "history", "", historyUsage)
	return cmd
}

func ciMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge --out DIR DIR...",
		Short: "Join shards, write every report, and exit as the gate does",
		Args:  runFolders(true),
	}
	dir := cmd.Flags().String("out", "", "write the run to `DIR`, which must be new or empty")
	history := cmd.Flags().String("history", "", historyUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := mergeShards(cmd, *dir, args)
		if err != nil {
			return err
		}
		return conclude(cmd, ci.Current(), run, ci.History(*history))
	}
	return cmd
}
