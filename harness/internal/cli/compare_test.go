package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
)

func TestParametersAreTakenFromAmongTheCommands(t *testing.T) {
	var c matrix.Comparison
	var h hyperfineFlags
	cmd := &cobra.Command{RunE: func(_ *cobra.Command, args []string) error { return h.fill(&c, args) }}
	h.add(cmd, &c)
	cmd.SetArgs(strings.Fields("first -L s a,b -r 4 second --parameter-scan n 1 5 -D 2"))
	err := cmd.Execute()
	if got := fmt.Sprint(c.Commands, c.Parameters, c.MinRuns,
		c.MaxRuns); got != "[first second] [{s [a b]} {n [1 3 5]}] 4 4" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAWrongFlagOfCompareIsNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-L n 1,2":             "-L takes a name and a list",
		"-P n 1 x a{n}":        `"x" is none`,
		"-P n 1 1000000 a{n}":  "more than the limit",
		"--export-json f a b":  "use --json",
		"-N a b":               "always run in sh",
		"--nonesuch a b":       "compare --help",
		"--clock sundial a b":  "--clock: ",
		"--file old=./old a b": "--file old=./old: ",
	} {
		var log strings.Builder
		code := Main(strings.Fields("compare "+args), io.Discard, &log)
		if code != exitUsage || !strings.Contains(log.String(), want) {
			t.Errorf("%s: exit %d, and %q", args, code, log.String())
		}
	}
}
