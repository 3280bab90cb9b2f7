package settings

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/change"
	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
)

var userInfo = regexp.MustCompile(`://[^/]*@`)

// Export renders the settings for settings_file, without secrets.
func (l Loaded) Export() ([]byte, error) {
	hosts := map[string]map[string]any{}
	for name, h := range l.Hosts {
		if h.EtcdOnly() {
			continue
		}
		values := map[string]any{"control_plane": h.ControlPlane, "worker": h.Worker}
		if h.SeparateEtcd {
			values["separate_etcd"] = true
		}
		for _, v := range Variables() {
			if v.isOptional() && v.in(&h, nil).IsZero() {
				continue
			}
			switch v.field.Tag.Get("secret") {
			case "":
				values[v.Name] = v.in(&h, &l.Run).Interface()
				if v.field.Tag.Get("format") != "label" {
					values[v.Name] = withoutSecrets(values[v.Name])
				}
			case "url":
				address, _, _ := strings.Cut(v.in(&h, &l.Run).String(), "?")
				values[v.Name] = userInfo.ReplaceAllString(address, "://")
			}
		}
		hosts[name] = values
	}
	file := map[string]any{"hosts": hosts, "warnings": l.Warnings, "not_honoured": l.NotHonoured}
	if l.Cluster.ImpliesNetwork() {
		file["network_implied"] = true
	}
	if whole := (Host{Cluster: l.Cluster}); l.Run.SettingsFileAddons {
		whole.unset(Variable.isServersSecret)
		file["addons"] = whole.Cluster
	} else if hidden := whole.unset(Variable.isClusterSecret); hidden != nil {
		file["addons_left_out"] = hidden
	}
	text, err := json.MarshalIndent(file, "", "  ")
	return append(text, '\n'), err
}

// Verdict says what Pinion can do with an inventory that it has accepted.
func (l Loaded) Verdict() string {
	var stops []string
	for _, h := range l.Hosts {
		for _, p := range slices.Concat(h.AdoptOnly, h.NotForImpliedNetwork) {
			stops = append(stops, p.Variable)
		}
	}
	if stops == nil {
		return "Verdict: can build."
	}
	return "Verdict: can adopt only, because of " + problem.Some(ordered.Unique(stops)) + "."
}

// withoutSecrets hides the values of flags that are named like secrets. A switch, such as anonymous-auth, is none.
func withoutSecrets(flags any) any {
	secret := func(name, value string) bool {
		_, isSwitch := decode.Boolean(value)
		return !isSwitch && change.HoldsSecret(name+"="+value)
	}
	switch flags := flags.(type) {
	case map[string]string:
		flags = maps.Clone(flags)
		for name, value := range flags {
			if flags[name] = userInfo.ReplaceAllString(value, "://"); secret(name, value) {
				flags[name] = change.Hidden
			}
		}
		return flags
	case []string:
		flags = slices.Clone(flags)
		for i, flag := range flags {
			if name, value, _ := strings.Cut(flag, "="); secret(name, value) {
				flags[i] = name + "=" + change.Hidden
			}
		}
		return flags
	}
	return flags
}
