package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func fileCommands() []*cobra.Command {
	return []*cobra.Command{compareCommand(), initCommand(), validateCommand(), explainCommand()}
}

// fileByFlag refuses arguments, which would most likely be the matrix file.
func fileByFlag(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; name the matrix file with -f", args[0])
	}
	return nil
}
