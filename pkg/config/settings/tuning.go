package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pinion/pkg/base/tree"
)

// A tuning is a variable that only sets a flag or a key of a component. Its tag "to" lists where, each place as
// COMPONENT:KEY, with a slash between nested keys. A tuning that is unset leaves the component's own default.
// The value "-" marks one that its component's code reads from the field.

// Keys returns the nested keys that the tuning sets in a component.
func (v Variable) Keys(component string) (paths [][]string) {
	for place := range strings.FieldsSeq(v.To) {
		if key, ok := strings.CutPrefix(place, component+":"); ok {
			paths = append(paths, strings.Split(key, "/"))
		}
	}
	return paths
}

// Tunings names those that have a value.
func (h Host) Tunings() (set []string) {
	for _, v := range Variables() {
		if v.To != "" && !v.in(&h, nil).IsZero() {
			set = append(set, v.Name)
		}
	}
	return set
}

// WithholdClusterTunings unsets the cluster's tunings, and names those that had a value.
func (h *Host) WithholdClusterTunings() []string {
	return h.unset(func(v Variable) bool { return v.To != "" && v.isTheClusters() })
}

// WithholdOwnTunings does the same to the host's own.
func (h *Host) WithholdOwnTunings() []string {
	return h.unset(func(v Variable) bool { return v.To != "" && !v.isTheClusters() })
}

// WithholdDNS does the same to the variables of DNS and of the host's resolver.
func (h *Host) WithholdDNS() []string {
	return h.unset(func(v Variable) bool {
		return slices.Contains([]string{"DNS", "CoreDNS", "NodeLocalDNS", "Resolver"}, v.Section)
	})
}

func (h *Host) unset(chosen func(Variable) bool) (had []string) {
	for _, v := range Variables() {
		if chosen(v) && !v.in(h, nil).IsZero() {
			v.in(h, nil).SetZero()
			had = append(had, v.Name)
		}
	}
	return had
}

// Tuned returns what the tunings set in a component's configuration.
func (h Host) Tuned(component string) map[string]any {
	config := map[string]any{}
	for _, v := range Variables() {
		for _, path := range v.Keys(component) {
			field := v.in(&h, nil)
			if field.IsZero() {
				continue
			}
			value := reflect.Indirect(field).Interface()
			if duration, ok := value.(Duration); ok {
				value = duration.String()
			}
			tree.Put(config, path, value)
		}
	}
	return config
}

// TunedFlags is Tuned for a component that takes flags.
func (h Host) TunedFlags(component string) map[string]string {
	flags := map[string]string{}
	for name, value := range h.Tuned(component) {
		if items, isList := value.([]string); isList {
			value = strings.Join(items, ",")
		}
		flags[name] = fmt.Sprint(value)
	}
	return flags
}

// TunedKeys returns the keys that the named tunings set in a component.
func TunedKeys(component string, tunings []string) (paths [][]string) {
	for _, v := range Variables() {
		if slices.Contains(tunings, v.Name) {
			paths = append(paths, v.Keys(component)...)
		}
	}
	return paths
}
