package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/slowsince/slowsince/harness/internal/matrix"
)

// hyperfineFlags are the flags that compare shares with hyperfine.
type hyperfineFlags struct {
	parameters []parameterFlag
	step       string
	runs       int
}

// A parameterFlag is one -L or -P. The flag's own value is the name, and the arguments that follow are the rest.
type parameterFlag struct {
	name     string
	position int // of its first argument among those that are no flags
	scan     bool
}

func (h *hyperfineFlags) add(cmd *cobra.Command, c *matrix.Comparison) {
	f := cmd.Flags()
	parameter := func(scan bool) func(string) error {
		return func(name string) error {
			h.parameters = append(h.parameters, parameterFlag{name, f.NArg(), scan})
			return nil
		}
	}
	f.FuncP("parameter-list", "L", "with `NAME A,B,...`, put each value in the place of {NAME}", parameter(false))
	f.FuncP("parameter-scan", "P", "with `NAME MIN MAX`, put each number in the place of {NAME}", parameter(true))
	f.StringVarP(&h.step, "parameter-step-size", "D", "1", "the `STEP` of -P")
	f.StringVarP(&c.Setup, "setup", "s", "", "a `SCRIPT` to run once, untimed")
	f.StringArrayVarP(&c.Prepare, "prepare", "p", nil,
		"a `SCRIPT` to run before each sample, untimed; one, or one for each command")
	f.StringArrayVarP(&c.Names, "command-name", "n", nil, "the `NAME` of the next command")
	f.UintVarP(&c.Warmup, "warmup", "w", 0,
		"call each command at least `N` times before it is timed (default: once or twice)")
	f.IntVarP(&h.runs, "runs", "r", 0, "take exactly `N` samples (default: as many as the verdict needs)")
	f.IntVarP(&c.MinRuns, "min-runs", "m", 0, "take at least `N` samples")
	f.IntVarP(&c.MaxRuns, "max-runs", "M", 0, "take at most `N` samples")
	f.BoolVarP(&c.IgnoreFailure, "ignore-failure", "i", false, "accept any exit status below 126")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
			name, _, _ := strings.Cut(unknown.GetSpecifiedName(), "-")
			if instead := notFromHyperfine[name]; instead != "" {
				return fmt.Errorf("%w; %s", err, instead)
			}
		}
		return cmd.Parent().FlagErrorFunc()(cmd, err)
	})
}

const alwaysSh = "commands always run in sh, whose start costs the same on every side"

// notFromHyperfine says what to do without hyperfine's other flags, by the first word of their names.
var notFromHyperfine = map[string]string{
	"N": alwaysSh, "S": alwaysSh, "shell": alwaysSh,
	"export":  `use --json, or "slowsince report DIR --format markdown" or csv afterwards`,
	"cleanup": "the guest is thrown away afterwards", "c": "the guest is thrown away afterwards",
	"input": `write "< FILE" in the command`,
}

// fill takes the parameters' values out of the arguments. The rest are the commands.
func (h *hyperfineFlags) fill(c *matrix.Comparison, args []string) error {
	c.MinRuns, c.MaxRuns = cmp.Or(h.runs, c.MinRuns), cmp.Or(h.runs, c.MaxRuns)
	for _, flag := range slices.Backward(h.parameters) {
		usage, count := "-L takes a name and a list, as in -L n 1,10,100 'seq {n}'", 1
		if flag.scan {
			usage, count = "-P takes a name and two numbers, as in -P n 1 9 'gzip -{n} <data'", 2
		}
		if flag.position+count > len(args) || len(args) == count {
			return errors.New(usage)
		}
		values := args[flag.position : flag.position+count]
		p, err := matrix.ParameterList(flag.name, values[0]), error(nil)
		if flag.scan {
			if p, err = matrix.ParameterScan(flag.name, values[0], values[1], h.step); err != nil {
				return err
			}
		}
		c.Parameters = slices.Insert(c.Parameters, 0, p)
		args = slices.Delete(args, flag.position, flag.position+count)
	}
	c.Commands = args
	return nil
}
