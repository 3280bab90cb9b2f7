package pinning

import (
	"encoding/json"

	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/kubernetes/kubelet"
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
	// KeptOptions are those that the static policy had before kubelet mode. They are nil outside that mode.
	KeptOptions map[string]string `json:"keptOptions,omitzero"`
	// UsedCMK says that CMK's names on the Node are Pinion's to remove.
	UsedCMK bool `json:"usedCMK,omitempty"`
}

// layout is the part of the settings that cannot change under a running container.
type layout struct {
	Mode     string `json:"mode"`
	Resource string `json:"resource,omitempty"`
	Pools    string `json:"pools"`
	// Confined is set where kubelet mode has the shim. Options are then the static policy's, and Memory is reservedMemory.
	Confined bool   `json:"confined,omitempty"`
	Options  string `json:"options,omitempty"`
	Memory   string `json:"memory,omitempty"`
}

func (n *node) layoutOf(c *config.Config, s *settings.Host, live kubelet.Live) (layout, error) {
	l := layout{Mode: c.Mode, Resource: c.Resource(), Pools: c.Isolation.Plan.String()}
	if c.Mode != config.ModeKubelet {
		return l, nil
	}
	if l.Confined, l.Options = true, describeOptions(n.policyOptions(s, live)); !s.CPUPinningStrictNUMA {
		return l, nil
	}
	values, err := n.memoryManager(c.Isolation.Plan)
	text, _ := json.Marshal(values["reservedMemory"]) // It holds only texts and numbers.
	l.Memory = string(text)
	return l, err
}

// String describes the layout in a reason for a drain.
func (l layout) String() string {
	text := l.Mode + " mode with " + l.Pools
	if l.Resource == config.CMKResource {
		text += " under CMK's names"
	}
	if l.Mode == config.ModeKubelet && !l.Confined {
		text += " and ordinary pods on every CPU"
	}
	if l.Options != "" {
		text += " and " + l.Options
	}
	if l.Memory != "" {
		text += " and strict NUMA with the reserved memory " + l.Memory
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
