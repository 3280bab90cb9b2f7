package pinning

import (
	"cmp"
	"encoding/json"
	"slices"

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

func (n *node) configureKubelet(c *config.Config, s *settings.Host, live kubelet.Live) error {
	values := map[string]any{}
	switch {
	case c.Mode == config.ModeKubelet:
		n.CPUManager = staticPolicy
		options := map[string]any{"full-pcpus-only": "true"}
		for name, value := range s.KubeletCPUManagerPolicyOptions {
			options[name] = value
		}
		values["cpuManagerPolicy"], values["cpuManagerPolicyOptions"] = staticPolicy, options
		values["reservedSystemCPUs"] = c.Isolation.Plan.Housekeeping.CPUs().String()
	case c.Mode == config.ModeAgent && (n.CPUManager == noPolicy || n.CPUManager == "" && cpuManagerPolicy(live) == staticPolicy):
		// Someone else's static policy, which Check lets pass only under cpu_pinning_migrate.
		n.CPUManager = noPolicy
		values["cpuManagerPolicy"], values["cpuManagerPolicyOptions"], values["reservedSystemCPUs"] = noPolicy, nil, ""
	default:
		n.CPUManager = ""
	}
	if n.TopologyManager = n.topologyPolicy(c.Isolation.Plan, s, live); n.TopologyManager != "" {
		values["topologyManagerPolicy"] = n.TopologyManager
	}
	if s.KubeletTopologyManagerScope != "" {
		values["topologyManagerScope"] = s.KubeletTopologyManagerScope
	}
	if err := n.save(); err != nil {
		return err
	}
	_, err := kubelet.Overlay(n.Host, overlayName, values)
	return err
}

// topologyPolicy returns the Topology Manager policy to lay over kubelet's config, or "" to leave that alone.
func (n *node) topologyPolicy(plan cpuplan.Plan, s *settings.Host, live kubelet.Live) string {
	// Beyond these, kubelet refuses to start with any policy but none.
	const mostNodes, highestNode = 8, 63
	if asked := s.TopologyManagerPolicy(); asked != "" {
		return asked
	}
	if theirs, _ := live.Setting("topology-manager-policy", "topologyManagerPolicy"); !slices.Contains([]string{"", noPolicy, n.TopologyManager}, theirs) {
		return ""
	}
	if nodes := plan.Cores().Nodes(); len(n.List("/sys/devices/system/node", "node[0-9]*")) > mostNodes || len(nodes) > mostNodes || slices.Max(nodes) > highestNode {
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
