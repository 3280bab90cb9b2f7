// Package live compares the settings that another installer has left in force with those that Pinion would write.
package live

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
)

// Fate is what a takeover would do to a setting.
type Fate string

const (
	// Changed is what the inventory asks for, or what Pinion must do its own way.
	Changed Fate = "changed"
	// Carried stays in force, in a place that is the operator's.
	Carried Fate = "kept"
	// Lost stops the takeover until the inventory keeps it, or gives it up.
	Lost Fate = "lost"
	// Fixed stops it until the inventory keeps it.
	Fixed Fate = "must stay"
)

// Difference is one setting. Wanted is empty where the component's default would apply.
type Difference struct {
	Part    string `json:"part"`
	Setting string `json:"setting"`
	Live    string `json:"live"`
	Wanted  string `json:"wanted"`
	Fate    Fate   `json:"fate"`
	// OfEachNode is true of a part that every node runs, so that one with no such difference has the usual value.
	OfEachNode bool `json:"of_each_node,omitempty"`
	// Keep has the variables that would leave it as it is, if there are any.
	Keep map[string]any `json:"keep,omitempty"`
}

// Differences are those of one host.
type Differences []Difference

// Comparison is that of one component.
type Comparison struct {
	Part         string
	Live, Wanted map[string]any
	// Asked has what the inventory gives the component through a map of its own. Settings tells of the other variables.
	Asked    map[string]any
	Settings settings.Host

	// These list keys, with a slash between nested ones. A key stands for all below it too.
	// Ignored ones mean the same under Pinion, Own ones are Pinion's to decide, and Fixed ones cannot change.
	Ignored, Own, Fixed string
	// Defaults has the component's own, each as KEY=VALUE. Alike has live values that mean what another does.
	Defaults string
	Alike    map[string]string

	// Place names the component in the tunings' tags, and Variables has those of its keys that no tag names.
	Place     string
	Variables map[string]string
	// Extra is the variable that takes any other key.
	Extra string
}

// Flags is a command line as a Comparison takes it.
func Flags(flags map[string]string) map[string]any {
	table := map[string]any{}
	for name, value := range flags {
		table[name] = value
	}
	return table
}

// Flatten gives each value of nested tables its key.
func Flatten(table map[string]any) map[string]any {
	flat := map[string]any{}
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable {
			for below, value := range Flatten(inner) {
				flat[key+"/"+below] = value
			}
		} else {
			flat[key] = value
		}
	}
	return flat
}

// spell gives a value its text, and none to one that leaves the default.
func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []string:
		return strings.Join(value, ",")
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, spell(item))
		}
		return strings.Join(items, ",")
	}
	text := fmt.Sprint(value)
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		return lower
	}
	// The one is a link to the other.
	return strings.ReplaceAll(text, names.KubesprayCertDir, "/etc/kubernetes/pki")
}

// same also knows that 60s is 1m. That is not for spell, since 100m may be a tenth of a CPU.
func same(a, b string) bool {
	first, notA := time.ParseDuration(a)
	second, notB := time.ParseDuration(b)
	return a == b || notA == nil && notB == nil && first == second
}

// Lists reports whether one of the patterns is a key, or a table above it.
func Lists(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, key) // A bad pattern matches nothing.
		return matches || strings.HasPrefix(key, pattern+"/")
	})
}

// Differences lists them by key.
func (c Comparison) Differences() (found Differences) {
	live, wanted, asked, defaults := Flatten(c.Live), Flatten(c.Wanted), Flatten(c.Asked), map[string][]string{}
	for pair := range strings.FieldsSeq(c.Defaults) {
		key, value, _ := strings.Cut(pair, "=")
		defaults[key] = append(defaults[key], spell(value))
	}
	// The first default of a key is the one that is shown. A later one is another way to say it.
	inForce := func(key string, value any) string {
		text := spell(value)
		if text != "" && !slices.ContainsFunc(defaults[key], func(usual string) bool { return same(usual, text) }) && (text != "0s" || defaults[key] != nil) {
			return text
		}
		return cmp.Or(defaults[key]...)
	}
	for _, key := range ordered.Unique(slices.Collect(maps.Keys(live)), slices.Collect(maps.Keys(wanted))) {
		d := Difference{Part: c.Part, Setting: key, Live: inForce(key, live[key]), Wanted: inForce(key, wanted[key]), Fate: Lost}
		variable, value := c.variable(key, live[key], d.Live)
		_, isAsked := asked[key]
		switch {
		case same(cmp.Or(c.Alike[d.Live], d.Live), d.Wanted), Lists(strings.Fields(c.Ignored), key):
			continue
		case Lists(strings.Fields(c.Fixed), key):
			d.Fate = Fixed
		case isAsked, d.Live == "", live[key] == nil, c.Settings.IsSet(variable), Lists(strings.Fields(c.Own), key):
			d.Fate = Changed
		}
		switch {
		case d.Fate == Changed, d.Live == "":
		case variable != "":
			d.Keep = map[string]any{variable: value}
		case c.Extra != "":
			d.Keep = map[string]any{}
			tree.Put(d.Keep, strings.Split(c.Extra+"/"+key, "/"), value)
		}
		found = append(found, d)
	}
	return found
}

// variable returns the one that sets a key, if any, with the value as that takes it.
func (c Comparison) variable(key string, value any, usual string) (string, any) {
	if value == nil {
		value = usual
	}
	for _, v := range settings.Variables() {
		if v.Name != c.Variables[key] && !slices.ContainsFunc(v.Keys(c.Place), func(path []string) bool { return strings.Join(path, "/") == key }) {
			continue
		}
		if text, isText := value.(string); isText && v.IsList() {
			return v.Name, strings.Split(text, ",")
		}
		return v.Name, value
	}
	return "", value
}
