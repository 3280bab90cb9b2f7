package containerd

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
)

// assignment is a line of TOML.
type assignment struct {
	Key   string
	Value any
}

// assignments writes nested tables with dotted keys, below which the config's own headers may still add tables.
func assignments(at []string, table map[string]any) (lines []assignment) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := append(slices.Clip(at), name)
		if inner, isTable := table[name].(map[string]any); isTable {
			lines = append(lines, assignments(key, inner)...)
		} else {
			lines = append(lines, assignment{dotted(key), table[name]})
		}
	}
	return lines
}

type runtime struct {
	Name, Type string
	Options    []assignment
}

// runtimes returns the inventory's handlers. Those like runc must manage cgroups as kubelet does.
func runtimes(s settings.Host) (list []runtime) {
	for _, given := range s.ContainerdAdditionalRuntimes {
		options, managed := map[string]any{}, false
		for name, text := range given.Options {
			options[name], managed = text, managed || strings.EqualFold(name, "SystemdCgroup")
			if lower := strings.ToLower(text); lower == "true" || lower == "false" {
				options[name] = lower == "true"
			} else if number, err := strconv.Atoi(text); err == nil {
				options[name] = number
			}
		}
		if containerdconfig.RuncLike(given.Type) && !managed {
			options["SystemdCgroup"] = true
		}
		list = append(list, runtime{dotted([]string{given.Name}), given.Type, assignments(nil, options)})
	}
	return list
}
