package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/plan"
	"github.com/slowsince/slowsince/harness/internal/provision"
	"github.com/slowsince/slowsince/harness/internal/report/progress"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
	"github.com/slowsince/slowsince/internal/cache"
)

const defaultWatchdog = time.Minute

func measuringCommands() []*cobra.Command {
	return []*cobra.Command{runCommand(), bisectCommand(), shellCommand(), imagesCommand(), doctorCommand()}
}

// planFlags say which plan to work on.
type planFlags struct{ file, clock string }

func (f *planFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.file, "file", "f", "matrix.yaml", "the matrix `FILE`")
	cmd.Flags().StringVar(&f.clock, "clock", "", "the `CLOCK`, instructions or wall, in place of the file's")
	_ = cmd.RegisterFlagCompletionFunc("clock", // fails only for an unknown flag
		cobra.FixedCompletions([]string{string(plan.Instructions), string(plan.Wall)}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *planFlags) load(cmd *cobra.Command) (*plan.Plan, error) {
	clock := plan.Clock(f.clock)
	if clock != "" && clock != plan.Instructions && clock != plan.Wall {
		return nil, fmt.Errorf("--clock is instructions or wall, not %q", f.clock)
	}
	p, err := matrix.Load(f.file)
	if err != nil {
		return nil, err
	}
	if clock != "" {
		p.Clock = clock
	}
	for _, warning := range matrix.Warnings(p) {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", sanitize.Line(warning))
	}
	return p, nil
}

func openCache() (*cache.Cache, error) {
	dir, err := cache.DefaultDir()
	if err != nil {
		return nil, err
	}
	c, err := cache.Open(dir)
	return c, failed(err)
}

// openLab completes o with the cache and the progress display. The function
// returned closes both; call it before printing results. It may be called twice.
func openLab(cmd *cobra.Command, o provision.Options) (*provision.Lab, func(), error) {
	var err error
	o.Watchdog = defaultWatchdog
	if text := os.Getenv("SLOWSINCE_WATCHDOG"); text != "" {
		if o.Watchdog, err = time.ParseDuration(text); err != nil || o.Watchdog < time.Second {
			return nil, nil, fmt.Errorf("SLOWSINCE_WATCHDOG is a time of at least 1s, such as 90s, not %q", text)
		}
	}
	if o.Cache, err = openCache(); err != nil {
		return nil, nil, err
	}
	o.Cache.Sweep()
	board := progress.New(cmd.ErrOrStderr(), terminalWidth(cmd.ErrOrStderr()))
	o.Progress, o.Warn = board.Set, board.Say
	l := provision.New(o)
	return l, func() { board.Close(); l.Close() }, nil
}
