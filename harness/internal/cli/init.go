package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/matrix"
	"github.com/slowsince/slowsince/harness/internal/sanitize"
)

func initCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "init [-f FILE]",
		Short: "Write a starter matrix file",
		Long: "Write a commented matrix file that runs as it is, on three Debian releases. " +
			"An existing file is never overwritten.",
		Args: fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if file == matrix.Stdin {
				_, err := fmt.Fprint(cmd.OutOrStdout(), matrix.Starter)
				return failed(err)
			}
			f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s already exists, and is left as it is; name another file with -f", file)
			} else if err != nil {
				return err
			}
			_, err = f.WriteString(matrix.Starter)
			if err = errors.Join(err, f.Close()); err != nil {
				return failed(errors.Join(err, os.Remove(file)))
			}
			next := "slowsince run"
			if cmd.Flags().Changed("file") {
				next += " -f " + file
			}
			fmt.Fprintln(cmd.OutOrStdout(), sanitize.Line(fmt.Sprintf("Wrote %s. Measure it with: %s", file, next)))
			return nil
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "matrix.yaml", "the `FILE` to write, or - to print it")
	return cmd
}
