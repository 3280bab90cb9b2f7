// Package settings turns an inventory's variables into typed, validated values.
//
// The struct tags of Host and Run are the one table of variables. They drive
// decoding, validation, the roles' argument specs and docs/variables.md:
//
//	json     the variable's name
//	default  its value when unset, as YAML
//	scope    cluster, engine or host (the default): where hosts must agree
//	choices  the allowed values, separated by commas
//	min, max the bounds of a number
//	format   a named check on a string or on each item of a list (see formats.go)
//	secret   "true" keeps the value out of every report; "url" hides only a URL's login
//	doc      what it means; a field without one is not a variable
package settings

import (
	"cmp"
	"slices"

	"pinion/pkg/base/problem"
)

// Host is one host's normalised settings. Its JSON is flat, under the variables' own names.
type Host struct {
	// Name is the inventory hostname.
	Name         string `json:"name"`
	ControlPlane bool   `json:"control_plane"`
	Worker       bool   `json:"worker"`
	// Groups are the inventory groups that the host is in.
	Groups []string `json:"groups"`
	// Explicit names the variables that the inventory sets, sorted.
	Explicit []string `json:"explicit"`
	// AdoptOnly is what the inventory asks for that Pinion cannot build. A run that sets up hosts refuses with
	// these problems, unless the cluster is adopted.
	AdoptOnly problem.List `json:"adopt_only"`

	Node
	Cluster
	Network
	Engine
	Downloads
	Proxy
	Kubelet
	CPUIsolation
	CPUPinning
	Multus
}

// IsSet reports whether the inventory sets the variable, even to its default.
func (h Host) IsSet(variable string) bool {
	return slices.Contains(h.Explicit, variable)
}

// NodeName is the name of the host's Node object.
func (h Host) NodeName() string {
	return cmp.Or(h.KubeOverrideHostname, h.Name)
}

// Defaults returns the settings of a host whose inventory sets nothing.
func Defaults() Host {
	var h Host
	applyDefaults(&h)
	h.DNSDomain = h.ClusterName
	return h
}

// DefaultRun returns the controls of a run that sets none.
func DefaultRun() Run {
	var r Run
	applyDefaults(&r)
	return r
}
