package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/harness/internal/session"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// fileByFlag refuses arguments, which would most likely be the matrix file.
func fileByFlag(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; name the matrix file with -f", args[0])
	}
	return nil
}

// planFlags say which plan to work on.
type planFlags struct {
	file, clock string
	preview     bool // run none of the file's scripts
}

func (f *planFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.file, "file", "f", "matrix.yaml", "the matrix `FILE`, or - for standard input")
	cmd.Flags().StringVar(&f.clock, "clock", "", "the `CLOCK`, instructions or wall, in place of the file's")
	_ = cmd.RegisterFlagCompletionFunc("clock", // fails only for an unknown flag
		cobra.FixedCompletions([]string{string(plan.Instructions), string(plan.Wall)},
			cobra.ShellCompDirectiveNoFileComp))
}

func (f *planFlags) load(cmd *cobra.Command) (*plan.Plan, error) {
	clock := plan.Clock(f.clock)
	if clock != "" && !clock.Valid() {
		return nil, fmt.Errorf("--clock is instructions or wall, not %q", f.clock)
	}
	load := matrix.Load
	if f.preview {
		load = matrix.Preview
	}
	p, err := load(cmd.Context(), f.file)
	if err != nil {
		return nil, err
	}
	p.Clock = cmp.Or(clock, p.Clock)
	for _, warning := range matrix.Warnings(p) {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", sanitize.Line(warning))
	}
	return p, nil
}

func openSession(cmd *cobra.Command, p *plan.Plan, o session.Options) (*session.Session, error) {
	o.Tool, o.Stderr, o.Width = toolVersion(), cmd.ErrOrStderr(), terminalWidth(cmd.ErrOrStderr())
	return session.Open(p, o)
}

// runFlags are those of the commands that measure into a run folder.
type runFlags struct {
	session.Options
	json, explain, countOnly bool
	engine                   string
}

func (f *runFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Out, "out", "", "the run's folder `DIR` (default: a new one in results/)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&f.explain, "explain", false, "go on to find the cause of each step")
	cmd.Flags().BoolVar(&f.countOnly, "no-cross-check", false,
		"only count instructions, and do not ask the real processor")
	cmd.Flags().StringVar(&f.engine, "engine", "",
		"the `ENGINE` of the wall clock and the cross-check: host, kvm, hvf or tcg (default: the best that works)")
	_ = cmd.RegisterFlagCompletionFunc("engine", // fails only for an unknown flag
		cobra.FixedCompletions(plan.EngineNames, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().IntVar(&f.Jobs, "jobs", 0, "work on up to `N` guests at once (default: by cores and memory)")
	cmd.Flags().BoolVar(&f.Refresh, "refresh", false, "build the images again, with today's packages")
	cmd.Flags().BoolVar(&f.Cold, "no-snapshots", false, "boot every guest, and keep no snapshot")
}

// measure does work in a new session, and prints what the run holds however that ends.
func (f *runFlags) measure(cmd *cobra.Command, p *plan.Plan,
	work func(*session.Session) (*record.Run, error)) (*record.Run, error) {
	if cmd.Flags().Changed("jobs") && f.Jobs < 1 {
		return nil, fmt.Errorf("--jobs is at least 1, not %d", f.Jobs)
	}
	if f.Resume && f.Out == "" {
		return nil, errors.New("--resume needs --out to name the run")
	}
	if f.engine != "" && !slices.Contains(plan.EngineNames, f.engine) {
		return nil, fmt.Errorf("--engine is host, kvm, hvf or tcg, not %q", f.engine)
	}
	p.Engine, p.CrossCheck = cmp.Or(plan.Engine(f.engine), p.Engine), p.CrossCheck && !f.countOnly
	s, err := openSession(cmd, p, f.Options)
	if err != nil {
		return nil, err
	}
	run, err := work(s)
	if err == nil && f.explain {
		err = s.Explain(cmd.Context())
	}
	if err = errors.Join(err, s.Close()); run == nil {
		return nil, err
	}
	// This comes first, so that the findings are the last lines on a terminal.
	fmt.Fprintln(cmd.ErrOrStderr(), "Saved:", sanitize.Line(filepath.Join(run.Dir, store.ReportFile)))
	format := "text"
	if f.json {
		format = "json"
	}
	return run, errors.Join(err, show(cmd, report.New(run), format))
}

// run measures a plan, or a shard of it unless that is nil.
func (f *runFlags) run(cmd *cobra.Command, p *plan.Plan, shard *plan.Shard) (*record.Run, error) {
	return f.measure(cmd, p, func(s *session.Session) (*record.Run, error) { return s.Run(cmd.Context(), shard) })
}
