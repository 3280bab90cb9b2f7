package kubelet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

// checkOverrides refuses a setting of the inventory that one of the operator's drop-ins would keep from kubelet.
// Those may override what Pinion sets by default.
func checkOverrides(h *host.Host, s settings.Host, node Node) error {
	var problems problem.List
	const fix = "take it out of that file, or give the inventory the same value"
	wanted, defaults := Config(s, node), Config(settings.Defaults(), node)
	for _, file := range h.List(dropInDir, "*.conf") {
		if file <= ownDropIn || strings.HasPrefix(filepath.Base(file), "50-pinion-") {
			continue
		}
		theirs := readConfig(h, file)
		for _, key := range slices.Sorted(maps.Keys(theirs)) {
			if value, set := wanted[key]; set && !same(value, defaults[key]) && overrides(theirs[key], value) {
				problems.Add("", fix, "the inventory sets kubelet's %s, and %s overrides it", key, file)
			}
		}
	}
	if file := foreignCommand(h); file != "" {
		args, _ := configuredArgs(h)
		if names := lacking(ParseFlags(args), s.KubeletCustomFlags); len(names) > 0 {
			problems.Add("kubelet_custom_flags", "take ExecStart out of that file", "%s starts kubelet without --%s", file, strings.Join(names, ", --"))
		}
	}
	return problems.On(s.Name).Err()
}

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// checkFields refuses a key that this host's version of kubelet does not have, since it reads a drop-in without a word
// about those. kubeadm, which is of the same release, reads strictly. Any other fault is one that kubelet reports itself.
func checkFields(h *host.Host, s settings.Host) error {
	return cmp.Or(checkFieldsOf(h, s, "kubelet_config_extra_args", s.KubeletConfigExtraArgs), checkFieldsOf(h, s, "kubeadm_patches", s.KubeletPatches()))
}

func checkFieldsOf(h *host.Host, s settings.Host, variable string, keys map[string]any) error {
	if len(keys) == 0 {
		return nil
	}
	fields, err := dropIn(keys)
	if err != nil {
		return err
	}
	// kubeadm validates nothing without a document of its own, and without a version it would ask the internet for one.
	config := "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v" + s.KubeVersion + "\n---\n"
	_, refusal := h.QueryCommand(host.Command{Argv: []string{"kubeadm", "config", "validate", "--config", "/dev/stdin"},
		Stdin: append([]byte(config), fields...), Timeout: time.Minute})
	var problems problem.List
	for _, key := range unknownField.FindAllStringSubmatch(fmt.Sprint(refusal), -1) {
		problems.Add(variable, "correct or remove it; a key of a later version can go in after the upgrade",
			"kubelet %s has no key %s, and would ignore it", s.KubeVersion, key[1])
	}
	return problems.On(s.Name).Err()
}

// foreignCommand returns the drop-in that replaces the unit's command line, or "".
func foreignCommand(h *host.Host) string {
	if file := readService(h, Unit).execFrom; strings.HasSuffix(file, ".conf") {
		return file
	}
	return ""
}

// overrides follows Merge.
func overrides(theirs, ours any) bool {
	inner, isMap := theirs.(map[string]any)
	wanted, wantsMap := ours.(map[string]any)
	if !isMap || !wantsMap {
		return !same(theirs, ours)
	}
	for key, value := range inner {
		if own, set := wanted[key]; set && overrides(value, own) {
			return true
		}
	}
	return false
}

// same takes no notice of the type in which a number came.
func same(a, b any) bool {
	first, _ := json.Marshal(a) // Both were decoded from JSON or YAML.
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

// lacking lists the flags of args that have another value in have, or none.
func lacking(have map[string]string, args []string) []string {
	wanted := ParseFlags(args)
	maps.DeleteFunc(wanted, func(name, value string) bool { return have[name] == value })
	return slices.Sorted(maps.Keys(wanted))
}
