package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/record"
	"github.com/slowsince/slowsince/harness/internal/report"
	"github.com/slowsince/slowsince/harness/internal/store"
)

// runFolders accepts one run folder, or with many set, one or more.
func runFolders(many bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 1 && !many {
			return fmt.Errorf("got %d run folders; the usage is: %s", len(args), cmd.UseLine())
		}
		return nil
	}
}

// baselineFlag adds --baseline. The function that it returns judges a run against it.
func baselineFlag(cmd *cobra.Command) func(*record.Run) (*report.Sheet, error) {
	dir := cmd.Flags().String("baseline", "", "also compare each cell with the earlier run in `DIR`")
	return func(run *record.Run) (*report.Sheet, error) {
		sheet := report.New(run)
		if !cmd.Flags().Changed("baseline") {
			return sheet, nil
		}
		// An empty value, as from an unset variable, is an error and not a weaker check.
		if *dir == "" {
			return nil, errors.New("--baseline needs a run folder")
		}
		earlier, err := store.Open(*dir)
		if err != nil {
			return nil, err
		}
		return sheet, sheet.Compare(earlier)
	}
}

// show prints a report in one of its formats.
func show(cmd *cobra.Command, sheet *report.Sheet, format string) error {
	return failed(sheet.Write(cmd.OutOrStdout(), format, terminalOf(cmd.OutOrStdout())))
}

// formatFlag adds --format, whose default is the first of names. The function
// that it returns gives the choice.
func formatFlag(cmd *cobra.Command, names ...string) func() (string, error) {
	choices := strings.Join(names, ", ")
	format := cmd.Flags().String("format", names[0], "one of "+choices)
	// The flag exists.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return func() (string, error) {
		if name := strings.ToLower(*format); slices.Contains(names, name) {
			return name, nil
		}
		return "", fmt.Errorf("unknown format %q: use one of %s", *format, choices)
	}
}
