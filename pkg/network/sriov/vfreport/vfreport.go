// Package vfreport defines what a node publishes of its virtual functions, and what pinion status and doctor read.
package vfreport

import (
	"encoding/json"
	"fmt"
)

const (
	// Version is the report's format. Adding a field does not change it.
	Version = 1
	// Annotation is the Node annotation that holds the report as JSON.
	Annotation = "pinion.io/sriov-report"

	// PluginName is that of the device plugin's DaemonSet, which runs on the Nodes with PluginLabel.
	PluginName  = "pinion-sriov"
	PluginLabel = "pinion.io/sriov-plugin"
	// PluginLogs is the command that shows what it has found.
	PluginLogs = "kubectl -n kube-system logs --prefix -l app=" + PluginName
)

// Report holds no time and no counter, so that it is written only when something has changed.
type Report struct {
	Version int    `json:"version"`
	Ports   []Port `json:"ports"`
	// Offered is true where Pinion's device plugin is to offer the VFs.
	Offered bool `json:"offered,omitempty"`
}

// Port is one that has a pool.
type Port struct {
	// Name is its interface, or its address where it has none.
	Name    string `json:"name"`
	Address string `json:"address"`
	Driver  string `json:"driver"`
	// Node is its NUMA node, or -1.
	Node    int  `json:"numaNode"`
	Carrier bool `json:"carrier"`
	// VFs are those of its pools.
	VFs []VF `json:"vfs"`
}

// VF is one place in a pool. Address is empty where the port lacks that VF.
type VF struct {
	Number   int    `json:"number"`
	Resource string `json:"resource"`
	Address  string `json:"address,omitempty"`
	Driver   string `json:"driver,omitempty"`
	// Wanted is the driver that it should have, where it has another.
	Wanted string `json:"wanted,omitempty"`
	// Holder is a pod, as NAMESPACE/NAME.
	Holder string `json:"holder,omitempty"`
}

// Parse reads a report from its annotation.
func Parse(annotation string) (*Report, error) {
	var r Report
	if err := json.Unmarshal([]byte(annotation), &r); err != nil {
		return nil, fmt.Errorf("annotation %s: %w", Annotation, err)
	}
	if r.Version != Version {
		return nil, fmt.Errorf("annotation %s has format version %d, and this program reads %d", Annotation, r.Version, Version)
	}
	return &r, nil
}

// Resources counts, by resource, the VFs that exist and have their driver. A nil report has none.
func (r *Report) Resources() map[string]int64 {
	if r == nil {
		return nil
	}
	counts := map[string]int64{}
	for _, port := range r.Ports {
		for _, vf := range port.VFs {
			if vf.Address != "" && vf.Wanted == "" {
				counts[vf.Resource]++
			}
		}
	}
	return counts
}

// Holders has the pod of each VF that one holds.
func (p Port) Holders() (pods []string) {
	for _, vf := range p.VFs {
		if vf.Holder != "" {
			pods = append(pods, vf.Holder)
		}
	}
	return pods
}
