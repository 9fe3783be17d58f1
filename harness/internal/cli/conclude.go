package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/ci"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/report/doc"
	"github.com/slowsince/slowsince/harness/internal/report/history"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/store"
	"github.com/slowsince/slowsince/harness/internal/verdict/gate"
)

const noBaseline = "There is no baseline, so this run is not compared with an earlier one. " +
	"Unless it is the first, the cache of earlier runs has gone. GitHub drops one after 7 idle days."

// conclude ends a CI job. It writes the reports beside the run, keeps the run in the history
// unless that is "", and returns the gate's exit.
func conclude(cmd *cobra.Command, job ci.Job, run *record.Run, past ci.History) error {
	var summary, answer strings.Builder
	sheet := report.New(run)
	baseline, err := past.Baseline(job)
	if err != nil {
		return failed(err)
	}
	// A baseline that cannot be compared fails the job, but the run still gets its reports, and is the next one's.
	var refusal error
	if baseline != "" {
		var earlier *record.Run
		if earlier, refusal = store.Open(baseline); refusal == nil {
			refusal = sheet.Compare(earlier)
		}
	} else if past != "" {
		fmt.Fprintf(&summary, "> %s\n\n", noBaseline)
		fmt.Fprintln(sanitize.Unguarded(cmd.ErrOrStderr()), warningMark()+noBaseline)
	}
	check, err := sheet.Check()
	if err != nil {
		return err
	}
	status := check.Status
	switch {
	case refusal != nil:
		fmt.Fprintln(&answer, "The job fails, since its baseline cannot be compared:", sanitize.Text(refusal.Error()))
	case past != "" && check.NoEvidence == gate.NoPairs:
		status = gate.Pass
		fmt.Fprintln(&answer, "A single release has nothing to be compared with until it has a baseline, "+
			"so the job passes.")
	default:
		err = check.Text(&answer, doc.Terminal{})
	}
	format := func(name string) func(io.Writer) error {
		return func(w io.Writer) error { return sheet.Write(w, name, doc.Terminal{}) }
	}
	err = errors.Join(err, format("markdown")(&summary))
	fmt.Fprintf(&summary, "\n### The gate\n\n    %s\n",
		strings.ReplaceAll(strings.TrimSpace(answer.String()), "\n", "\n    "))
	err = errors.Join(err, ci.Append("GITHUB_STEP_SUMMARY", summary.String()),
		store.WriteFile(run.Dir, "summary.md", []byte(summary.String())),
		store.WriteWith(run.Dir, store.ReportFile, format("html")),
		store.WriteWith(run.Dir, "junit.xml", format("junit")))
	if refusal == nil {
		err = errors.Join(err, store.WriteWith(run.Dir, "check.json", check.JSON))
	}
	if past != "" {
		err = errors.Join(err, remember(cmd, job, run, past))
	}
	fmt.Fprint(cmd.OutOrStdout(), "\n", answer.String())
	return cmp.Or(failed(err), refusal, exitOf(status))
}

func warningMark() string {
	if os.Getenv("GITHUB_ACTIONS") != "" {
		return "::warning::"
	}
	return "warning: "
}

// remember adds a run to the history, and writes the page of all of them beside it.
func remember(cmd *cobra.Command, job ci.Job, run *record.Run, past ci.History) error {
	dirs, err := past.Add(job, run.Dir)
	if err != nil {
		return err
	}
	page, err := history.Read(dirs)
	if err != nil { // as after a change of the clock, which should not fail every job for two months
		warn(cmd, fmt.Errorf("there is no history.html: %w", err))
		return nil
	}
	return store.WriteWith(run.Dir, "history.html", page.HTML)
}
