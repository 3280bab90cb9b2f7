package pinning

import (
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
)

const stateName = "pinning"

// state is what earlier runs did on this host.
type state struct {
	// Layout is what every running container was started under. It is nil while a change is under way, so that an
	// interrupted one is made again in full.
	Layout *layout `json:"layout,omitempty"`
	// Agent is the last configuration that the agent was given, until its traces are off the Node.
	Agent *config.Config `json:"agent,omitempty"`
	// Hooked are the engines whose config may name the shim.
	Hooked []inspect.Location `json:"hooked,omitempty"`
	// ShimUsers are the sandboxes that were running when the shim was unhooked, and still call it.
	ShimUsers []string `json:"shimUsers,omitempty"`
	// CPUManager is the policy that Pinion lays over kubelet's own, or "".
	CPUManager string `json:"cpuManager,omitempty"`
	// TopologyManager is likewise.
	TopologyManager string `json:"topologyManager,omitempty"`
	// UsedCMK says that CMK's names on the Node are Pinion's to remove.
	UsedCMK bool `json:"usedCMK,omitempty"`
}

// layout is the part of the settings that cannot change under a running container.
type layout struct {
	Mode     string `json:"mode"`
	Resource string `json:"resource,omitempty"`
	Pools    string `json:"pools"`
}

func layoutOf(c *config.Config) layout {
	return layout{Mode: c.Mode, Resource: c.Resource(), Pools: c.Isolation.Plan.String()}
}

// String describes the layout in a reason for a drain.
func (l layout) String() string {
	text := l.Mode + " mode with " + l.Pools
	if l.Resource == config.CMKResource {
		text += " under CMK's names"
	}
	return text
}

// node is one host during one call.
type node struct {
	*host.Host
	state
	// known is false where pinning has left nothing on the host.
	known bool
	// stoppedKubelet is set once this call has stopped kubelet.
	stoppedKubelet bool
	// kept holds the UIDs of the pods among ShimUsers, once listedKept says that the engines have been asked.
	kept       []string
	listedKept bool
}

func load(h *host.Host) (*node, error) {
	n := &node{Host: h}
	var err error
	n.known, err = h.LoadState(stateName, &n.state)
	return n, err
}

func (n *node) save() error { return n.SaveState(stateName, n.state) }
