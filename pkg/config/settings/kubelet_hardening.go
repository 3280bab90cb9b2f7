package settings

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
)

// KubeletHardening holds what narrows kubelet's and its pods' reach.
type KubeletHardening struct {
	KubeletSeccompDefault  bool     `json:"kubelet_seccomp_default,omitzero" to:"kubelet:seccompDefault" doc:"A new container with no seccomp profile gets the engine's."`
	KubeletProtectsKernel  bool     `json:"kubelet_protect_kernel_defaults,omitzero" to:"kubelet:protectKernelDefaults" doc:"kubelet changes no sysctl. Pinion sets the six that it needs."`
	KubeletStaticPodPath   *string  `json:"kubelet_static_pod_path,omitzero" to:"kubelet:staticPodPath" format:"path" doc:"The directory of a worker's static pods. With \"\", it runs none."`
	KubeletFirewall        bool     `json:"kubelet_systemd_hardening,omitzero" to:"-" doc:"systemd lets kubelet talk only to its own host, the pods, the control planes, the load balancer and kubelet_secure_addresses. It needs cgroup v2."`
	KubeletSecureAddresses []string `json:"kubelet_secure_addresses,omitzero" when:"kubelet_systemd_hardening" doc:"Further addresses and networks, parted by spaces. Unset, they are the other nodes and link-local."`
}

// kubeletSysctls are those that kubelet sets, or else insists on.
var kubeletSysctls = []Sysctl{
	{Name: "vm.overcommit_memory", Value: "1"}, {Name: "vm.panic_on_oom", Value: "0"}, {Name: "kernel.panic", Value: "10"},
	{Name: "kernel.panic_on_oops", Value: "1"}, {Name: "kernel.keys.root_maxkeys", Value: "1000000"}, {Name: "kernel.keys.root_maxbytes", Value: "25000000"},
}

// Sysctls are all that the inventory asks for.
func (h Host) Sysctls() []Sysctl {
	if h.KubeletProtectsKernel {
		return slices.Concat(kubeletSysctls, h.AdditionalSysctl)
	}
	return h.AdditionalSysctl
}

func (h *Host) validateKubeletHardening(vars HostVars, r *report) {
	switch path := h.KubeletStaticPodPath; {
	case path != nil && *path == "/etc/kubernetes/manifests":
		h.KubeletStaticPodPath = nil
	case path != nil && h.ControlPlane:
		r.stop("kubelet_static_pod_path", "is not where kubeadm writes a control plane's static pods", "set it for the workers alone")
	case vars.Values["kubelet_static_pod_path"] == "" && !h.ControlPlane:
		h.KubeletStaticPodPath = new("")
	}
	for _, own := range h.AdditionalSysctl {
		if i := slices.IndexFunc(kubeletSysctls, func(s Sysctl) bool { return own.Name != "" && s.Path() == own.Path() && s.Value != own.Value }); i >= 0 && h.KubeletProtectsKernel {
			r.stop("additional_sysctl", "sets "+own.Name+" to "+own.Value+", but under kubelet_protect_kernel_defaults kubelet starts only with "+kubeletSysctls[i].Value, "remove that item")
		}
	}
	if h.KubeletFirewall {
		h.validateSecureAddresses(r)
	}
}

func (h *Host) validateSecureAddresses(r *report) {
	const variable = "kubelet_secure_addresses"
	if given := strings.Join(h.KubeletSecureAddresses, " "); given != "" {
		h.KubeletSecureAddresses = strings.Fields(strings.ReplaceAll(given, ",", " "))
	}
	for _, word := range h.KubeletSecureAddresses {
		if _, err := netip.ParsePrefix(word); err != nil && !decode.Fits("ip", word) && !slices.Contains([]string{"localhost", "link-local", "multicast", "any"}, word) {
			r.stop(variable, decode.Show(word, false)+" is no address", "list addresses, networks, localhost and link-local")
		}
	}
	if host, _, _ := net.SplitHostPort(h.Endpoint()); h.KubeletSecureAddresses == nil && !decode.Fits("ip", host) {
		r.stop(variable, "is unset, but kubelet must look up "+host, "list the nodes, the load balancer and the name servers")
	}
}
