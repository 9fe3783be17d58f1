package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/explain"
	"github.com/slowsince/slowsince/harness/internal/explain/evidence"
	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/explanation"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/internal/seq"
)

type explainFlags struct {
	explain.Query
	file   string
	jobs   int
	asJSON bool
	again  bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain DIR",
		Short: "Find out why the steps of a run are there",
		Long: `Boot the two releases of each step again, and print a page for a bug report: how the
cost grows, where the time went, the system calls, what changed and what cures it.
The findings are also stored in the run's folder, and added to its report.html.
A step that has been explained is printed from there at once.

--from and --to compare any two cells instead. Each is RELEASE[+VARIANT], and then
any of ,workload=NAME ,case=control and ,PARAMETER=VALUE.`,
		Example: `  slowsince explain results/a
  slowsince explain results/a --from 6.2+nss-files --to 6.2
  slowsince explain results/a --from bookworm,case=control --to bookworm`,
		Args: runFolders(false),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	cmd.Flags().StringVar(&f.From, "from", "", "the first `CELL` to compare")
	cmd.Flags().StringVar(&f.To, "to", "", "the second `CELL` to compare")
	cmd.Flags().StringVar(&f.Workload, "workload", "", "explain only the workload of this `NAME`")
	cmd.Flags().StringVarP(&f.file, "file", "f", "", "the run's matrix `FILE`, if the files that it names have moved")
	cmd.Flags().IntVar(&f.jobs, "jobs", 0, "with 1, run one guest at a time")
	cmd.Flags().BoolVar(&f.again, "again", false, "gather the evidence anew, even if the run has it")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, dir string) error {
	if f.jobs < 0 {
		return fmt.Errorf("--jobs is a count of guests, not %d", f.jobs)
	}
	lock, err := store.Reopen(dir) // keeps a resume, or another explain, out of the folder
	if err != nil {
		return err
	}
	defer lock.Close()
	run, err := store.Open(dir)
	if err != nil {
		return err
	}
	pairs, err := explain.Pairs(run, f.Query)
	if err != nil {
		return err
	}
	if len(pairs) == 0 {
		if f.asJSON {
			return f.print(cmd.OutOrStdout(), nil)
		}
		fmt.Fprintln(cmd.OutOrStdout(), "The run shows no step, so there is nothing to explain.",
			"--from and --to compare any two cells.")
		return nil
	}
	stored, err := store.ReadExplanations(run.Dir)
	if err != nil {
		return err
	}
	_, left := explain.Stored(run, toolVersion(), pairs, stored)
	if f.again {
		left = pairs
	}
	if len(left) > 0 {
		if err := f.locateInputs(cmd.Context(), run, left); err != nil {
			return err
		}
		err = f.gather(cmd, run, left, stored)
	}
	if found, _ := explain.Stored(run, toolVersion(), pairs, stored); len(found) > 0 {
		err = errors.Join(err, f.print(cmd.OutOrStdout(), found))
	}
	return err
}

func (f *explainFlags) gather(cmd *cobra.Command, run *record.Run, pairs []explain.Pair, into *evidence.File) error {
	s, err := openSession(cmd, &run.Plan, session.Options{Jobs: f.jobs})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.ExplainPairs(cmd.Context(), run, pairs, into)
}

// locateInputs takes the host paths from the matrix file, if one is named, and
// refuses files that differ from the manifest's.
func (f *explainFlags) locateInputs(ctx context.Context, run *record.Run, pairs []explain.Pair) error {
	if f.file != "" {
		p, err := matrix.Load(ctx, f.file)
		if err != nil {
			return err
		}
		p.Adopt(&run.Plan)
		p.Clock, p.Known, p.Samples = run.Plan.Clock, run.Plan.Known, run.Plan.Samples // none of these shapes a guest
		// An old run is explained on the CPU model that it ran on.
		for i := range min(len(p.Releases), len(run.Plan.Releases)) {
			p.Releases[i].CPU = run.Plan.Releases[i].CPU
		}
		if difference := plan.Difference(&run.Plan, p); difference != "" {
			return fmt.Errorf("%s is not the matrix file of this run: %s", f.file, difference)
		}
		run.Plan = *p
	}
	return explain.CheckInputs(run, pairs)
}

func (f *explainFlags) print(w io.Writer, found []evidence.Explanation) error {
	if f.asJSON {
		data, err := (&evidence.File{Explanations: found}).JSON()
		if err == nil {
			_, err = w.Write(data)
		}
		return failed(err)
	}
	pages := seq.Map(found, func(e evidence.Explanation) string { return doc.Doc{explanation.Page(&e)}.Markdown(1) })
	_, err := io.WriteString(w, strings.Join(pages, "\n"))
	return failed(err)
}
