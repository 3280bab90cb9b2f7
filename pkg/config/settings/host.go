// Package settings turns an inventory's variables into typed, validated values.
//
// The struct tags of Cluster, Host and Run are the one table of variables. They drive decoding, validation, the
// roles' argument specs and docs/variables.md. Beside those of package decode, they are:
//
//	doc      what it means; a field without one is not a variable
//	scope    "engine" for a host's variable on which hosts with the same engine must agree; "control plane" or "etcd" for
//	         one of the cluster's that is read on those hosts alone. On an embedded section, it holds for its fields
//	to       makes it a tuning, and says which flags or keys it sets (see tuning.go)
//	when     NAME or NAME=VALUE: it is read only while that earlier variable is true, or has that value
//	only     "builds": no adopted cluster needs it, so a bad value stops only a build
//	fixed    for what cannot change once the cluster is built, its name in kubeadm's config
//	strands  "true" for a request of cpu on every node, which kubelet mode would take from the exclusive pool
//	secret   "true" keeps the value out of settings_file; "url" hides only a URL's login
package settings

import (
	"cmp"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
)

// Host is one host's normalised settings, with a copy of the cluster's. Its JSON is flat, under the variables' own names.
type Host struct {
	// Name is the inventory hostname.
	Name         string `json:"name"`
	ControlPlane bool   `json:"control_plane"`
	Worker       bool   `json:"worker"`
	// Etcd is true for a host of the etcd group, which need not be a node.
	Etcd bool `json:"etcd,omitempty"`
	// Groups are the inventory groups that the host is in.
	Groups []string `json:"groups"`
	// AdoptOnly is what the inventory asks for that Pinion cannot build. A run that sets up hosts refuses with
	// these problems, unless the cluster is adopted.
	AdoptOnly problem.List `json:"adopt_only"`
	// NotForImpliedNetwork is the same for a default network that is only implied, and so may not be the cluster's.
	NotForImpliedNetwork problem.List `json:"not_for_implied_network,omitempty"`

	Node
	Cluster
	Node6 `when:"ipv6_stack"`
	Engine
	EngineTuning
	catalog.Downloads
	Proxy
	Kernel
	Security
	Resolver
	CalicoHost `when:"peer_with_router"`
	Kubelet
	KubeletTuning
	KubeletHardening
	Patching
	Care
	Clock
	KubeVIPHost `when:"kube_vip_enabled"`
	CPUIsolation
	CPUPinning
	CPUTuning
	MultusHost
	SRIOV
}

// NodeName is the name of the host's Node object.
func (h Host) NodeName() string {
	return cmp.Or(h.KubeOverrideHostname, h.Name)
}

// EtcdOnly reports whether the host is in the etcd group, and is no node.
func (h Host) EtcdOnly() bool { return h.Etcd && !h.ControlPlane && !h.Worker }

// Defaults returns the settings of a host whose inventory sets nothing.
func Defaults() Host {
	var h Host
	decode.Defaults(&h)
	h.DNSDomain = h.ClusterName
	return h
}

// DefaultRun returns the controls of a run that sets none.
func DefaultRun() Run {
	var r Run
	decode.Defaults(&r)
	return r
}

// validate fills in derived values and checks the variables against each other.
func (h *Host) validate(vars HostVars, r *report) {
	h.validateNode(vars, r)
	h.validateControlPlane(r)
	h.validateTransport(r)
	h.validateAuthentication(r)
	h.validateAuthorization(r)
	h.validateAdmission(r)
	h.validateAudit(r)
	h.validateComponents(r)
	h.validateNetwork(r)
	h.validateFamilies(r)
	h.validateKubeVIP(r)
	h.validateCalico(r)
	h.validateCilium(r)
	h.validateDNS(r)
	h.validateAddons(r)
	h.validateRegistries(r)
	h.validateEngineTuning(r)
	h.validateKernel(r)
	h.validateSecurity(r)
	h.validateKubelet(vars, r)
	h.validateKubeletHardening(vars, r)
	h.KubeadmPatches.validate(r)
	h.validateCare()
	h.validateClock(r)
	h.validateCPUIsolation(r)
	h.validateCPUPinning(r)
	h.validateCPUTuning(r)
	h.validateMultus(r)
	h.validateSRIOV(r)
}
