package cli

import "github.com/spf13/cobra"

func readingCommands() []*cobra.Command { return nil }
