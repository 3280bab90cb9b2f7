// Package netdriver says what Pinion must know of a default network. A driver holds data and renders text, and
// never calls the API server, so the programs on the hosts can read it without linking a Kubernetes client.
package netdriver

import (
	"pinion/pkg/addon"
	"pinion/pkg/config/settings"
)

// Driver is one choice of kube_network_plugin. A network that Pinion only adopts needs no more than its CNI config.
type Driver struct {
	Name string
	// ByOperator is true where the operator installs the network after the run. No node is Ready until then.
	ByOperator bool

	// ConfigFile is the name of the CNI config that it writes, and Plugin tells that config under any other name.
	ConfigFile, Plugin string
	// ConfigMap holds that config in the cluster.
	ConfigMap string

	// Manifests renders its objects, for nodes that reach the API server at endpoint. It is nil unless they are Pinion's own.
	Manifests func(s settings.Cluster, endpoint string) ([]byte, error)
	// Addons describes what it takes from upstream. Without Manifests, the one with its name is the network itself.
	Addons func(addon.Site) []addon.Addon
	// Modules names the kernel modules that it needs, each with the variable that asks for it.
	Modules func(settings.Cluster) map[string]string
	// NodeAnnotations are what it reads on a host's Node.
	NodeAnnotations func(settings.Host) map[string]string
	// DaemonSet, in Namespace, runs it on each node. Variables are those to correct when its pods keep exiting.
	Namespace, DaemonSet, Variables string
	// Ports carry its traffic between nodes, each as NUMBER/PROTOCOL, or as the number of an IP protocol.
	Ports func(settings.Cluster) []string
	// Links are shell patterns for the names of the links that it makes.
	Links []string
	// SubnetFile is set where pods take their addresses from their Node's podCIDR. It tells the plugin that subnet,
	// and Bridge then has an address in it.
	SubnetFile, Bridge string

	// AddressAnnotation is set where the cluster's objects are the record of pods' addresses. It has a pod's, as a CIDR.
	AddressAnnotation string

	// Former is nil where a takeover cannot replace another installer's objects.
	Former *addon.Former

	Leftovers Leftovers
}

// Installed reports whether Pinion installs it.
func (d Driver) Installed() bool { return d.Manifests != nil || d.Addons != nil }

// Leftovers are what a network puts on a host with no ledger knowing. The last element of a path may be a shell pattern.
type Leftovers struct {
	// Files stay at a reset if the host had them before Pinion. PodTraces always go, and Dirs go once they are empty.
	Files, PodTraces, Dirs []string
	// Links, Chains and Sets are patterns for the names of its links, iptables chains and ipsets.
	Links, Chains, Sets []string
	// Tables are its nftables tables, each as FAMILY NAME.
	Tables []string
	// Routes are patterns for those lines of "ip route" that go with none of its links.
	Routes []string
	// PodRoutes are the same for routes that a program of the host's could have made too. Only those into the pod subnet go.
	PodRoutes []string
	// Filters are patterns for the names of its eBPF programs, which are tc filters on the host's own links before Linux 6.6.
	Filters []string
	// Tunnels are links that the kernel owns. They only lose their addresses in the pod subnet.
	Tunnels []string
}
