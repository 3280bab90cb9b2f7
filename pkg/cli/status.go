package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/status"
	"pinion/pkg/kubernetes/apiclient"
)

// completionTimeout is how long a shell may hang on a Tab.
const completionTimeout = 3 * time.Second

// NewStatusCommand returns `pinion status`.
func NewStatusCommand() *cobra.Command {
	var f clusterFlags
	cmd := &cobra.Command{
		Use:   "status [NODE]",
		Short: "Show each node's engine, Multus and cores, or one node's CPU map",
		Long: `Show a row for each node: its engine, its Multus DaemonSet and health, its
isolation, the exclusive cores USED and FREE, its hugepages, and what is pending.

With a NODE, draw its NUMA nodes, cores and threads by pool, with the container
that holds each core, and list its pods' networks.`,
		Example: `  pinion status
  pinion status worker-1
  pinion status -o json | jq -r '.nodes[] | select(.pending != []).name'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: f.completeNode,
		RunE: func(cmd *cobra.Command, args []string) error {
			var scope clusterview.Scope
			if len(args) == 1 {
				if scope.Node = strings.TrimPrefix(args[0], "node/"); scope.Node == "" {
					return errors.New("the node's name is empty")
				}
			}
			s, err := f.snapshot(cmd, scope)
			if err != nil {
				return err
			}
			if scope.Node != "" {
				node := status.OfNode(s)
				return f.print(cmd.OutOrStdout(), node, node.WriteNode)
			}
			nodes := status.Of(s)
			return f.print(cmd.OutOrStdout(), nodes, nodes.WriteTable)
		},
	}
	f.bind(cmd)
	return cmd
}

func (f *clusterFlags) completeNode(cmd *cobra.Command, args []string, prefix string) (nodes []string, _ cobra.ShellCompDirective) {
	c, err := f.connect()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	// The names that came in time are worth offering.
	_ = apiclient.Each(ctx, c.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) error {
		if strings.HasPrefix(node.Name, prefix) {
			nodes = append(nodes, node.Name)
		}
		return nil
	})
	return nodes, cobra.ShellCompDirectiveNoFileComp
}
