package cli

import "github.com/spf13/cobra"

func measuringCommands() []*cobra.Command { return nil }
