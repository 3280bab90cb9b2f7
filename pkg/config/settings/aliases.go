package settings

import (
	"maps"
	"strings"
)

// alias is an older or second name of a variable.
type alias struct {
	old, current string
	// applies limits it to some hosts.
	applies func(Host) bool
}

func anyHost(Host) bool        { return true }
func controlPlane(h Host) bool { return h.ControlPlane }
func plainWorker(h Host) bool  { return !h.ControlPlane }

var aliases = []alias{
	{"ansible_ssh_host", "ansible_host", anyHost},
	{"multus_image_tag", "multus_version", anyHost},
	{"flannel_image_tag", "flannel_version", anyHost},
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

// Aliases maps each other name that is read to the variable that it sets.
func Aliases() map[string]string {
	names := map[string]string{}
	for _, a := range aliases {
		names[a.old] = a.current
	}
	return names
}

// applyAliases returns the values under their current names. An alias is the more specific of the two, so it
// adds to a list or a map and replaces anything else.
func applyAliases(h Host, vars HostVars, r *report) map[string]any {
	values := maps.Clone(vars.Values)
	for _, a := range aliases {
		if reason, failed := vars.Errors[a.old]; failed && a.applies(h) {
			refuseUnevaluated(a.old, reason, false, r)
		}
		value := values[a.old]
		if value == nil || value == "" || !a.applies(h) {
			continue
		}
		if tag, ok := value.(string); ok && a.old == "multus_image_tag" {
			value = strings.TrimSuffix(tag, "-thick")
		}
		values[a.current] = combine(values[a.current], value)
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
