package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

func (h *Host) validateKubelet(r *report) {
	h.KubeletCustomFlags = splitFlags(h.KubeletCustomFlags, r)
	h.unify(&h.KubeletCPUManagerPolicy, "kubelet_cpu_manager_policy", "cpu-manager-policy", "cpuManagerPolicy", r)
	h.unify(&h.KubeletTopologyManagerPolicy, "kubelet_topology_manager_policy", "topology-manager-policy", "topologyManagerPolicy", r)
	h.unify(&h.KubeletTopologyManagerScope, "kubelet_topology_manager_scope", "topology-manager-scope", "topologyManagerScope", r)

	pinned := h.CPUIsolationEnabled && h.CPUPinningMode != "none"
	if h.KubeletCPUManagerPolicy == "static" && !pinned && !h.reservesCPU() {
		// kubelet does not start with this policy and nothing reserved. The amount is Kubespray's default.
		h.KubeCPUReserved = "100m"
	}
}

func (h *Host) reservesCPU() bool {
	flag := slices.ContainsFunc(h.KubeletCustomFlags, func(flag string) bool {
		return strings.HasPrefix(flag, "--reserved-cpus=") || (strings.Contains(flag, "-reserved=") && strings.Contains(flag, "cpu="))
	})
	return flag || h.KubeCPUReserved != "" || h.SystemCPUReserved != "" || h.KubeletConfigExtraArgs["reservedSystemCPUs"] != nil
}

// splitFlags gives one --name=value an item, also for items like "--name value" or several flags in one.
func splitFlags(items []string, r *report) (flags []string) {
	for _, item := range items {
		words, err := shellquote.Split(item)
		for _, word := range words {
			switch last := len(flags) - 1; {
			case strings.HasPrefix(word, "--"):
				flags = append(flags, word)
			case last >= 0 && !strings.Contains(flags[last], "="):
				flags[last] += "=" + word
			default:
				words = nil
			}
		}
		if err != nil || words == nil {
			r.refuse("kubelet_custom_flags", show(item, false)+" is not a flag", "write each as --name=value")
		}
	}
	for _, flag := range flags {
		// kubelet's unit splits its flags at spaces and gives quotes a meaning.
		name, _, _ := strings.Cut(flag, "=")
		if _, ok := flagName(name); !ok || strings.ContainsAny(flag, " \"'`$\\") {
			r.refuse("kubelet_custom_flags", show(flag, false)+" cannot be passed to kubelet as it is",
				"remove spaces, quotes, $ and backslashes, or use kubelet_config_extra_args")
		}
	}
	return flags
}

// unify reads a setting that has three spellings into its variable.
func (h *Host) unify(value *string, variable, flag, key string, r *report) {
	source := variable
	take := func(from, text string) {
		if *value != "" && *value != text {
			r.refuse(from, fmt.Sprintf("sets %s to %s, but %s says %s", flag, text, source, *value), "keep only "+variable)
		}
		source, *value = from, cmp.Or(*value, text)
	}
	if text, _ := scalar(h.KubeletConfigExtraArgs[key]); text != "" {
		take("kubelet_config_extra_args", text)
	}
	for _, item := range h.KubeletCustomFlags {
		if text, ok := strings.CutPrefix(item, "--"+flag+"="); ok {
			take("kubelet_custom_flags", text)
		}
	}
}
