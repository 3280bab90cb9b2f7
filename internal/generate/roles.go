package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/config/settings"
)

// roleVariables gives what each role acts on, as sections of the table or the starts of variables' names.
var roleVariables = map[string][]string{
	"settings":        {""},
	"api_proxy":       {"apiserver_", "kube_apiserver_port", "loadbalancer_apiserver"},
	"addons":          {"Addons"},
	"confirm":         {"skip_confirmation", "reset_confirmation"},
	"default_network": {"Network"},
	"etcd":            {"etcd_"},
	"kubeconfig":      {"kubeconfig_localhost", "artifacts_dir"},
	"multus":          {"Multus", "multus_", "whereabouts_"},
	"node_labels":     {"node_labels", "node_taints", "kube_override_hostname"},
	"node_setup":      {"Node", "Engine", "Downloads", "Images", "Proxy", "Kubelet", "CPUIsolation", "CPUPinning"},
	"preflight":       {"Node", "Cluster", "force_unlock"},
	"rolling":         {"drain_", "upgrade_node_", "reboot_timeout", "cpu_isolation_reboot"},
}

// addRoles writes each role's spec under the entry point "variables". ansible-doc shows it, but Ansible
// validates only an entry point that it runs. That would cost a task per host, and would refuse spellings that
// the settings module accepts.
func (f files) addRoles(root string) error {
	roles, err := filepath.Glob(filepath.Join(root, "roles/*/tasks"))
	if err != nil {
		return err
	}
	for role := range roleVariables {
		if !slices.Contains(roles, filepath.Join(root, "roles", role, "tasks")) {
			return fmt.Errorf("roleVariables names %s, which is not a role", role)
		}
	}
	for _, tasks := range roles {
		role := filepath.Base(filepath.Dir(tasks))
		summary, err := roleSummary(filepath.Dir(tasks))
		if err != nil {
			return err
		}
		variables := map[string]option{}
		for _, v := range settings.Variables() {
			if slices.ContainsFunc(roleVariables[role], func(s string) bool { return s == v.Section || strings.HasPrefix(v.Name, s) }) {
				o := newOption(v.Type, v.Doc, v.Default)
				if o.Choices = v.Choices; o.Type == "bool" && o.Default == nil {
					o.Default = false
				}
				variables[v.Name] = o
			}
		}
		spec := map[string]any{
			"short_description": summary,
			"description":       []string{"Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all."},
			"options":           variables,
		}
		if err := f.addYAML("roles/"+role+"/meta/argument_specs.yml", map[string]any{"argument_specs": map[string]any{"variables": spec}}); err != nil {
			return err
		}
	}
	return nil
}

// roleSummary returns the description in the role's meta/main.yml.
func roleSummary(dir string) (string, error) {
	content, err := os.ReadFile(filepath.Join(dir, "meta/main.yml"))
	var meta struct {
		Info struct{ Description string } `yaml:"galaxy_info"`
	}
	if err := cmp.Or(err, yaml.Unmarshal(content, &meta)); err != nil {
		return "", fmt.Errorf("%s: %w", dir, err)
	}
	return meta.Info.Description, nil
}
