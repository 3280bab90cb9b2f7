package pinning

import (
	"cmp"
	"encoding/json"
	"slices"

	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/kubernetes/kubelet"
)

const (
	overlayName  = "pinning"
	staticPolicy = "static"
	noPolicy     = "none"
)

func cpuManagerPolicy(live kubelet.Live) string {
	policy, _ := live.Setting("cpu-manager-policy", "cpuManagerPolicy")
	return cmp.Or(policy, noPolicy)
}

func (n *node) stopKubelet() error {
	n.stoppedKubelet = true
	return kubelet.Stop(n.Host)
}

func (n *node) configureKubelet(c *config.Config, s *settings.Host, live kubelet.Live) (err error) {
	values, plan := map[string]any{}, c.Isolation.Plan
	if c.Mode != config.ModeKubelet {
		n.KeptOptions = nil
	}
	switch {
	case c.Mode == config.ModeKubelet:
		if s.CPUPinningStrictNUMA {
			if values, err = n.memoryManager(plan); err != nil {
				return err
			}
			values["topologyManagerScope"] = "pod"
		}
		n.CPUManager, n.KeptOptions = staticPolicy, n.keptOptions(s, live)
		values["cpuManagerPolicy"], values["reservedSystemCPUs"] = staticPolicy, plan.Cores().CPUs().Difference(plan.Exclusive.CPUs()).String()
		for name, value := range n.policyOptions(s, live) {
			tree.Put(values, []string{"cpuManagerPolicyOptions", name}, value)
		}
	case c.Mode == config.ModeAgent && (n.CPUManager == noPolicy || n.CPUManager == "" && cpuManagerPolicy(live) == staticPolicy):
		// Someone else's static policy, which Check lets pass only under cpu_pinning_migrate.
		n.CPUManager = noPolicy
		values["cpuManagerPolicy"], values["cpuManagerPolicyOptions"], values["reservedSystemCPUs"] = noPolicy, nil, ""
	default:
		n.CPUManager = ""
	}
	if n.TopologyManager = n.topologyPolicy(plan, s, live); n.TopologyManager != "" {
		values["topologyManagerPolicy"] = n.TopologyManager
	}
	if s.KubeletTopologyManagerScope != "" {
		values["topologyManagerScope"] = s.KubeletTopologyManagerScope
	}
	if err := n.save(); err != nil {
		return err
	}
	// The record goes with the boot before the policy that writes it is in force.
	if s.CPUPinningStrictNUMA {
		live.Config["memoryManagerPolicy"] = staticMemory
	}
	if err := n.forgetMemoryAtBoot(live); err != nil {
		return err
	}
	if _, err := kubelet.Overlay(n.Host, overlayName, values); err != nil || s.CPUPinningStrictNUMA || n.Layout != nil {
		return err
	}
	return n.forgetMemoryAtBoot(kubelet.Find(n.Host))
}

// Beyond these NUMA nodes, kubelet refuses to start with any topology policy but none.
const mostNodes, highestNode = 8, 63

func (n *node) hasTooManyNodes(plan cpuplan.Plan) bool {
	nodes := plan.Cores().Nodes()
	return len(n.List("/sys/devices/system/node", "node[0-9]*")) > mostNodes || len(nodes) > mostNodes || slices.Max(nodes) > highestNode
}

// topologyPolicy returns the Topology Manager policy to lay over kubelet's config, or "" to leave that alone.
func (n *node) topologyPolicy(plan cpuplan.Plan, s *settings.Host, live kubelet.Live) string {
	if s.CPUPinningStrictNUMA {
		return "single-numa-node"
	}
	if asked := s.TopologyManagerPolicy(); asked != "" {
		return asked
	}
	if theirs, _ := live.Setting("topology-manager-policy", "topologyManagerPolicy"); !slices.Contains([]string{"", noPolicy, n.TopologyManager}, theirs) {
		return ""
	}
	if n.hasTooManyNodes(plan) {
		n.Log.Warn("Topology Manager stays off, because it handles at most %d NUMA nodes with ids up to %d: cores are not aligned with devices", mostNodes, highestNode)
		return ""
	}
	return "best-effort"
}

// retract stops the agent and has it take its traces off the Node. kubelet would put a resource back as zero from
// its checkpoint, and would then refuse that resource's running pods at its next start; so with dropResources the
// checkpoint goes too, unless it records another plugin's devices.
func (n *node) retract(dropResources bool) error {
	if err := n.DisableService(agentUnit); err != nil {
		return err
	}
	if !n.joined() || !n.Exists(agentBinary) {
		return nil
	}
	dropResources = dropResources && !n.othersHoldDevices()
	if dropResources {
		if err := n.stopKubelet(); err != nil {
			return err
		}
	}
	if err := n.Run(agentBinary, "-retract"); err != nil {
		n.Log.Warn("the pinning agent could not clear its Node, so the next step does: %v", err)
		return nil
	}
	if !dropResources {
		return nil
	}
	_, err := n.Delete(config.Checkpoint)
	return err
}

// othersHoldDevices is also true where the checkpoint cannot be understood.
func (n *node) othersHoldDevices() bool {
	type entry struct{ ResourceName string }
	var file struct {
		Data *struct{ PodDeviceEntries []entry }
	}
	data, err := n.ReadOptional(config.Checkpoint)
	if err != nil || data == nil {
		return err != nil
	}
	if json.Unmarshal(data, &file) != nil || file.Data == nil {
		return true
	}
	return slices.ContainsFunc(file.Data.PodDeviceEntries, func(e entry) bool { return !slices.Contains(config.Resources, e.ResourceName) })
}
