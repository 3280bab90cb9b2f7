package cli

import (
	"os"

	"github.com/spf13/cobra"

	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/doctor"
	"pinion/pkg/cli/screen"
)

// NewDoctorCommand returns `pinion doctor`.
func NewDoctorCommand() *cobra.Command {
	var f clusterFlags
	var all bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find faults in nodes, Multus, pods' networks and CPU pinning",
		Long: `Find what is wrong with a cluster's nodes, Multus, pods' networks and CPU
pinning. Each finding names the node or pod, what was seen, and the fix. It
changes nothing, and also works on a cluster that Pinion has never touched.

The exit status is 0 with no fault, 1 with one or more, and 2 if the cluster
could not be read. Warnings and checks that were not made leave it at 0.`,
		Example: `  pinion doctor
  pinion doctor --kubeconfig old-cluster.conf --all
  pinion doctor -o json | jq -r '.findings[] | .check + " " + .node'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := f.snapshot(cmd, clusterview.Scope{Everything: true})
			if err != nil {
				return err
			}
			hostname, _ := os.Hostname() // Without it, every run counts as another machine's.
			result := doctor.Examine(s, hostname)
			err = f.print(cmd.OutOrStdout(), result, func(p *screen.Page) { result.Write(p, all) })
			if err == nil && result.Count(doctor.Fault) > 0 {
				return errFaults
			}
			return err
		},
	}
	f.bind(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "show every finding in full")
	return cmd
}
