package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/ansible/modules/cluster"
	"pinion/pkg/ansible/modules/controller"
	"pinion/pkg/ansible/modules/node"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/decode"
)

var binaries = []struct {
	// keywords are those of a task that runs one of the modules.
	name, runs, keywords string
	modules              protocol.Set
}{
	{"pinion", "Runs on the controller, whatever host the task names.", "  run_once: true\n", controller.Modules},
	{"pinion-node", "Runs on the host as root, and needs no Python there.", "", node.Modules},
	{"pinion-cluster", "Runs on a control-plane host as root, and talks only to the API server.",
		"  run_once: true\n  delegate_to: cp1\n", cluster.Modules},
}

// route is what the action plugin needs to know about a module.
type route struct {
	Binary        string   `json:"binary"`
	Reads         []string `json:"reads"`
	Ships         []string `json:"ships"`
	HostsArgument string   `json:"hosts_argument,omitempty"`
	BeginsRun     bool     `json:"begins_run,omitempty"`
}

// option is an argument, a result or a role's variable, as ansible-doc reads it.
type option struct {
	Description string   `yaml:"description"`
	Type        string   `yaml:"type"`
	Elements    string   `yaml:"elements,omitempty"`
	Required    bool     `yaml:"required,omitempty"`
	Default     any      `yaml:"default,omitempty"`
	Choices     []string `yaml:"choices,omitempty"`
	Returned    string   `yaml:"returned,omitempty"`
}

func (f files) addModules() error {
	routes, routing := map[string]route{}, map[string]any{}
	for _, binary := range binaries {
		for _, m := range binary.modules {
			name := m.Name
			if other, taken := routes[name]; taken {
				return fmt.Errorf("%s and %s both have a module %s", other.Binary, binary.name, name)
			}
			routes[name] = route{binary.name, protocol.RecordKeys(m.Input), append([]string{}, m.Ships...), m.HostsArgument, m.BeginsRun}
			routing[name] = map[string]string{"action_plugin": "pinion.cluster.run"}
			f["plugins/modules/"+name+".py"] = fmt.Appendf(nil,
				"# %s\n# Ansible finds a module by this file. The code is in %s, and the docs are in %s.yml.\n", notice, binary.name, name)
			hosts := map[string]string{"hosts": "    hosts: \"{{ ansible_play_batch }}\"\n"}[m.HostsArgument]
			m.Examples = cmp.Or(m.Examples, fmt.Sprintf("- name: %s\n  pinion.cluster.%s:\n%s%s", m.Summary, name, hosts, binary.keywords))
			if err := f.addYAML("plugins/modules/"+name+".yml", sidecar(m, binary.runs)); err != nil {
				return err
			}
		}
	}
	table, err := json.MarshalIndent(routes, "", "  ")
	if err != nil {
		return err
	}
	f["plugins/plugin_utils/modules.json"] = append(table, '\n')
	return f.addYAML("meta/runtime.yml", map[string]any{"requires_ansible": ">=2.16.0", "plugin_routing": map[string]any{"modules": routing}})
}

func sidecar(m protocol.Module, runs string) map[string]any {
	results := options(m.Output, "success")
	results["changes"] = option{Description: "What changed, or would change in check mode.", Type: "list", Elements: "str", Returned: "changed"}
	notes := []string{runs, "Supports check mode and diff."}
	if reads := protocol.RecordKeys(m.Input); len(reads) > 0 {
		notes = append(notes, "Reads what earlier tasks of the run recorded ("+strings.Join(reads, ", ")+").")
	}
	if writes := protocol.RecordKeys(m.Output); len(writes) > 0 {
		notes = append(notes, "Records for later tasks of the run ("+strings.Join(writes, ", ")+").")
	}
	return map[string]any{
		"DOCUMENTATION": map[string]any{
			"module": m.Name, "short_description": m.Summary, "description": m.Description,
			"author": "The Pinion authors", "options": options(m.Input, ""), "notes": notes,
		},
		"EXAMPLES": m.Examples,
		"RETURN":   results,
	}
}

// options describes the arguments or, with returned, the results.
func options(t reflect.Type, returned string) map[string]option {
	found := map[string]option{}
	for _, field := range reflect.VisibleFields(t) {
		name := decode.Name(field)
		if name == "" || name == "-" || name[0] == '_' {
			continue
		}
		o := newOption(field.Type, field.Tag.Get("doc"), field.Tag.Get("default"))
		o.Required, o.Choices = field.Tag.Get("required") == "true", decode.Choices(field.Tag)
		o.Returned = returned
		found[name] = o
	}
	return found
}

func newOption(t reflect.Type, doc, fallback string) option {
	o := option{Description: doc, Type: ansibleType(t)}
	if o.Type == "list" {
		o.Elements = ansibleType(t.Elem())
	}
	if fallback != "" && (o.Type == "str" || yaml.Unmarshal([]byte(fallback), &o.Default) != nil) {
		o.Default = fallback
	}
	return o
}

var ansibleTypes = map[reflect.Kind]string{
	reflect.String: "str", reflect.Bool: "bool", reflect.Float64: "float",
	reflect.Int: "int", reflect.Int32: "int", reflect.Int64: "int",
	reflect.Slice: "list", reflect.Map: "dict", reflect.Struct: "dict",
}

func ansibleType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return ansibleType(t.Elem())
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return "raw"
	}
	return cmp.Or(ansibleTypes[t.Kind()], "raw")
}
