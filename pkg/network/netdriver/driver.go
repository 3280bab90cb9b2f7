// Package netdriver says what Pinion must know of a default network. A driver holds data and renders text, and
// never calls the API server, so the programs on the hosts can read it without linking a Kubernetes client.
package netdriver

import "pinion/pkg/config/settings"

// Driver is one choice of kube_network_plugin. A network that Pinion only adopts needs no more than its CNI config.
type Driver struct {
	Name string
	// ByOperator is true where the operator installs the network after the run. No node is Ready until then.
	ByOperator bool

	// ConfigFile is the name of the CNI config that it writes, and Plugin tells that config under any other name.
	ConfigFile, Plugin string
	// ConfigMap holds that config in the cluster.
	ConfigMap string

	// Manifests renders its objects, for nodes that reach the API server at endpoint. It is nil unless Pinion installs it.
	Manifests func(s settings.Cluster, endpoint string) ([]byte, error)
	// DaemonSet, in Namespace, runs it on each node. Variables are those to correct when its pods keep exiting.
	Namespace, DaemonSet, Variables string
	// UDPPorts carry its traffic between nodes.
	UDPPorts func(s settings.Cluster) []int
	// SubnetFile is set where pods take their addresses from their Node's podCIDR. It tells the plugin that subnet,
	// and Bridge then has an address in it.
	SubnetFile, Bridge string

	Leftovers Leftovers
}

// Leftovers are what a network puts on a host with no ledger knowing. The last element of a path may be a shell pattern.
type Leftovers struct {
	// Files stay at a reset if the host had them before Pinion. PodTraces always go, and Dirs go once they are empty.
	Files, PodTraces, Dirs []string
	Links                  []string
	// Chains name its iptables chains.
	Chains []string
}
