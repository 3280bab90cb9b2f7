package cli

import "github.com/spf13/cobra"

// NewRootCommand returns the pinion command. program is the name that it was run under.
func NewRootCommand(program string) *cobra.Command {
	root := &cobra.Command{Use: "pinion", Short: "See, check and prepare a Pinion cluster", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(NewCPUCommand(), NewBundleCommand())
	return root
}
