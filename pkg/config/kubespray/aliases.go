package kubespray

import (
	"maps"
	"strings"
)

// Alias is an older or second name of a variable.
type Alias struct {
	Name, Variable string
	// AppliesTo limits it to some hosts.
	AppliesTo func(isControlPlane bool) bool
}

func anyHost(bool) bool                     { return true }
func controlPlane(isControlPlane bool) bool { return isControlPlane }
func plainWorker(isControlPlane bool) bool  { return !isControlPlane }

// Aliases are all such names.
var Aliases = []Alias{
	{"ansible_ssh_host", "ansible_host", anyHost},
	{"enable_dual_stack_networks", "ipv6_stack", anyHost},
	{"kube_vip_image_tag", "kube_vip_version", anyHost},
	{"multus_image_tag", "multus_version", anyHost},
	{"flannel_image_tag", "flannel_version", anyHost},
	{"kube_proxy_nodeport_addresses_cidr", "kube_proxy_nodeport_addresses", anyHost},
	{"kubelet_node_custom_flags", "kubelet_custom_flags", plainWorker},
	{"kubelet_node_config_extra_args", "kubelet_config_extra_args", plainWorker},
	{"eviction_hard_control_plane", "eviction_hard", controlPlane},
	{"kube_master_cpu_reserved", "kube_cpu_reserved", controlPlane},
	{"kube_master_memory_reserved", "kube_memory_reserved", controlPlane},
	{"kube_master_ephemeral_storage_reserved", "kube_ephemeral_storage_reserved", controlPlane},
	{"kube_master_pid_reserved", "kube_pid_reserved", controlPlane},
	{"system_master_cpu_reserved", "system_cpu_reserved", controlPlane},
	{"system_master_memory_reserved", "system_memory_reserved", controlPlane},
	{"system_master_ephemeral_storage_reserved", "system_ephemeral_storage_reserved", controlPlane},
	{"system_master_pid_reserved", "system_pid_reserved", controlPlane},
}

// ApplyAliases returns a host's values under their current names. An alias is the more specific of the two, so it
// adds to a list or a map and replaces anything else.
func ApplyAliases(given map[string]any, isControlPlane bool) map[string]any {
	values := maps.Clone(given)
	for _, a := range Aliases {
		value := values[a.Name]
		if value == nil || value == "" || !a.AppliesTo(isControlPlane) {
			continue
		}
		if a.Name == "enable_dual_stack_networks" && values[a.Variable] != nil {
			continue // It is only the other's default, and older samples set it to false.
		}
		if tag, ok := value.(string); ok && a.Name == "multus_image_tag" {
			value = strings.TrimSuffix(tag, "-thick")
		}
		values[a.Variable] = combine(values[a.Variable], value)
	}
	return values
}

func combine(general, specific any) any {
	switch first := general.(type) {
	case []any:
		more, ok := specific.([]any)
		if !ok {
			more = []any{specific}
		}
		return append(first[:len(first):len(first)], more...)
	case map[string]any:
		if more, ok := specific.(map[string]any); ok {
			merged := maps.Clone(first)
			maps.Copy(merged, more)
			return merged
		}
	case string:
		if more, ok := specific.([]any); ok {
			return append([]any{first}, more...)
		}
	}
	return specific
}
