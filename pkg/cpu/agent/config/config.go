// Package config is what the playbooks tell the agent, and the names that both use. It stands apart from the agent
// so that pinion-node need not import a Kubernetes client.
package config

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/kubernetes/engine/inspect"
)

const (
	// Version is the file's format.
	Version = 1
	// Path is where a node keeps the file.
	Path = names.ConfigDir + "/agent.json"
	// ReportPath holds the agent's latest report while it runs, for those on the node.
	ReportPath = "/run/pinion-agent/report.json"
	// PluginDir is where kubelet meets device plugins, whatever its root directory.
	PluginDir = "/var/lib/kubelet/device-plugins"
	// CPUState, in kubelet's directory, is its record of the CPUs that it has given out.
	CPUState = "cpu_manager_state"
	// Checkpoint is kubelet's record of the devices that it has given out.
	Checkpoint = PluginDir + "/kubelet_internal_checkpoint"
)

// The values of cpu_pinning_mode.
const (
	ModeAgent   = "agent"
	ModeKubelet = "kubelet"
	ModeNone    = "none"
)

// CMK's names, which take the place of Pinion's or join them under cpu_pinning_cmk_compat.
const (
	CMKResource = "cmk.intel.com/exclusive-cores"
	CMKLabel    = "cmk.intel.com/cmk-node"
)

// Resources are all that an agent can offer.
var Resources = []string{names.ExclusiveCores, names.SharedPool, CMKResource}

// Config is the agent's whole configuration.
type Config struct {
	Version   int              `json:"version"`
	Mode      string           `json:"mode"`
	CMK       bool             `json:"cmk,omitempty"`
	Isolation verify.Want      `json:"isolation"`
	Engine    inspect.Location `json:"engine"`
	// Kubeconfig is kubelet's own. It need not exist yet.
	Kubeconfig  string `json:"kubeconfig"`
	KubeletRoot string `json:"kubeletRoot"`
	// MetricsAddress is empty where no metrics are served.
	MetricsAddress string `json:"metricsAddress,omitempty"`
}

// Load reads the file at path.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var c Config
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if c.Version != Version {
		return nil, fmt.Errorf("%s has format version %d, and this program reads %d", path, c.Version, Version)
	}
	return &c, nil
}

// Resource is the one name under which exclusive cores are offered, or "" outside agent mode.
func (c *Config) Resource() string {
	switch {
	case c.Mode != ModeAgent:
		return ""
	case c.CMK:
		return CMKResource
	}
	return names.ExclusiveCores
}

// Capacity is what a sound node offers.
func (c *Config) Capacity() map[string]int64 {
	capacity := map[string]int64{}
	if plan := c.Isolation.Plan; c.Mode == ModeAgent {
		if len(plan.Exclusive) > 0 {
			capacity[c.Resource()] = int64(len(plan.Exclusive))
		}
		if len(plan.Shared) > 0 {
			capacity[names.SharedPool] = pools.SharedSlots
		}
	}
	return capacity
}

// Refused lists the resources that the agent registers with none to give, so that kubelet refuses the pods that ask.
func (c *Config) Refused() []string {
	if c.Mode != ModeAgent {
		return nil
	}
	resources := slices.Compact([]string{c.Resource(), names.ExclusiveCores, names.SharedPool})
	return slices.DeleteFunc(resources, func(name string) bool { return c.Capacity()[name] > 0 })
}

// Labels is what a sound node is labelled with.
func (c *Config) Labels() map[string]string {
	labels := map[string]string{names.IsolationLabel: c.Isolation.Method}
	if c.CMK {
		labels[CMKLabel] = "true"
	}
	return labels
}
