package live

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	jsonyaml "sigs.k8s.io/yaml"

	"pinion/pkg/base/change"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
)

// Report is what a takeover would do to all hosts.
type Report struct {
	// Lines has one for each difference, and Stopping those of them that keep it from starting.
	Lines, Stopping []string
	// Variables keep what the hosts agree on, and ByHost has the rest.
	Variables map[string]any
	ByHost    map[string]map[string]any
}

// OwnAddress keeps, in one variable, a setting that is each host's ip.
const OwnAddress = "{{ ip | default('0.0.0.0') }}"

// Text is the variables as a file of the inventory, with those of single hosts as comments.
func (r Report) Text() []byte {
	text := "# These keep what the cluster ran with before Pinion took it over.\n"
	if len(r.Variables) > 0 {
		text += inventoryText(r.Variables)
	}
	for _, name := range slices.Sorted(maps.Keys(r.ByHost)) {
		text += "# For host_vars of " + name + ":\n# " + strings.ReplaceAll(strings.TrimSpace(inventoryText(r.ByHost[name])), "\n", "\n# ") + "\n"
	}
	return []byte(text)
}

// inventoryText keeps Ansible from reading a live value as a template. No step can fail on what was decoded from JSON.
func inventoryText(variables map[string]any) string {
	var document yaml.Node
	text, _ := jsonyaml.Marshal(variables)
	_ = yaml.Unmarshal(text, &document)
	var shield func(*yaml.Node)
	shield = func(n *yaml.Node) {
		if n.Value != OwnAddress && templateMark.MatchString(n.Value) {
			n.Tag = "!unsafe"
		}
		for _, inner := range n.Content {
			shield(inner)
		}
	}
	shield(&document)
	text, _ = yaml.Marshal(&document)
	return string(text)
}

var templateMark = regexp.MustCompile(`\{[{%#]`)

// Name is how takeover_drop names the setting.
func (d Difference) Name() string { return d.Part + "/" + d.Setting }

func (d Difference) String() string {
	show := func(value string) string {
		if change.HoldsSecret(d.Setting+"="+value) && value != "true" && value != "false" && !path.IsAbs(value) || strings.Contains(d.Setting, "header/") {
			return change.Hidden
		}
		const most = 160
		text := []rune(strings.Join(strings.Fields(change.Entry{What: cmp.Or(value, "unset")}.Title()), " "))
		if len(text) > most {
			return string(text[:most]) + "..."
		}
		return string(text)
	}
	if d.Fate == Carried {
		return fmt.Sprintf("%-9s  %s: %s, %s", d.Fate, d.Name(), show(d.Live), d.Wanted)
	}
	return fmt.Sprintf("%-9s  %s: %s -> %s", d.Fate, d.Name(), show(d.Live), show(d.Wanted))
}

// Gather merges the hosts' differences. The cluster's own are under "". dropped are patterns for the settings that may be lost.
func Gather(found map[string]Differences, hosts map[string]settings.Host, dropped []string) (r Report) {
	var lines ordered.Groups[string, string]
	kept, stops, ofEachNode := map[string]map[string]any{}, map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		kept[name] = map[string]any{}
		for _, d := range found[name] {
			if d.Fate == Lost && Lists(dropped, d.Name()) {
				d.Fate = Changed
			}
			if lines.Add(d.String(), name); d.Fate == Lost || d.Fate == Fixed {
				stops[d.String()] = true
				keep(kept[name], d.Keep, hosts[name])
				for variable := range d.Keep {
					ofEachNode[variable] = d.OfEachNode
				}
			}
		}
	}
	for _, line := range slices.Sorted(slices.Values(lines.Keys)) {
		text := line
		if on := problem.Some(lines.Of[line]); on != "" {
			text += " (" + on + ")"
		}
		if r.Lines = append(r.Lines, text); stops[line] {
			r.Stopping = append(r.Stopping, text)
		}
	}
	disputed := map[string]bool{}
	for _, v := range settings.Variables() {
		for name, own := range kept {
			if _, has := own[v.Name]; !has && ofEachNode[v.Name] && v.Scope == settings.ScopeHost && name != "" && !hosts[name].EtcdOnly() {
				disputed[v.Name] = true
			}
		}
	}
	r.Variables, r.ByHost = agreed(kept, disputed)
	return r
}

// keep adds variables. A map, or a list of flags or volumes, begins with what the inventory has in it, since Ansible replaces it whole.
func keep(all, more map[string]any, s settings.Host) {
	for name, value := range more {
		if _, begun := all[name]; !begun {
			all[name] = s.Value(name)
		}
		items, isList := value.([]any)
		if earlier, _ := all[name].([]any); isList && (name == "kubelet_custom_flags" || strings.HasSuffix(name, "_extra_volumes")) {
			all[name] = append(earlier, slices.DeleteFunc(items, func(item any) bool {
				return slices.ContainsFunc(earlier, func(other any) bool { return reflect.DeepEqual(item, other) })
			})...)
		} else {
			tree.Merge(all, map[string]any{name: value})
		}
	}
}

// agreed sets apart each variable that is disputed, or for which two hosts need different values.
func agreed(kept map[string]map[string]any, disputed map[string]bool) (map[string]any, map[string]map[string]any) {
	all := map[string]any{}
	for _, own := range kept {
		for name, value := range own {
			if earlier, seen := all[name]; seen && !reflect.DeepEqual(earlier, value) {
				disputed[name] = true
			}
			all[name] = value
		}
	}
	maps.DeleteFunc(all, func(name string, _ any) bool { return disputed[name] })
	maps.DeleteFunc(kept, func(_ string, own map[string]any) bool {
		maps.DeleteFunc(own, func(name string, _ any) bool { return !disputed[name] })
		return len(own) == 0
	})
	return all, kept
}

// Stays is a setting that the takeover cannot change, with the variable that keeps it.
func Stays(part, setting, is, wanted, variable string, value any) Difference {
	return Difference{Part: part, Setting: setting, Live: is, Wanted: wanted, Fate: Fixed, Keep: map[string]any{variable: value}}
}
