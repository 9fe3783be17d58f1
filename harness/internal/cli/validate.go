package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slowsince/slowsince/harness/internal/report/outline"
)

func validateCommand() *cobra.Command {
	file := planFlags{preview: true}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate [-f FILE]",
		Short: "Check a matrix file and print its plan",
		Long: "Check a matrix file and print what a run would measure. No script is run, " +
			"nothing is booted,\nand nothing is fetched but a git repository that is given by its URL.",
		Args: fileByFlag,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := file.load(cmd)
			if err != nil {
				return err
			}
			if asJSON {
				out := json.NewEncoder(cmd.OutOrStdout())
				out.SetIndent("", " ")
				return failed(out.Encode(p))
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), outline.Text(p))
			return failed(err)
		},
	}
	cmd.Flags().StringVarP(&file.file, "file", "f", "matrix.yaml", "the matrix `FILE`, or - for the standard input")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as a run's manifest holds it")
	return cmd
}
