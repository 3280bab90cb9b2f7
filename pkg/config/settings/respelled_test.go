package settings

import (
	"strings"
	"testing"
)

func TestTextThatHoldsYAMLKeepsItsSpellingOrIsRefused(t *testing.T) {
	for given, want := range map[string]string{
		`node_labels: '{a: 10, b: "010", c: true, d: yes}'`:        "",
		`kubelet_config_extra_args: '{fileMode: 0644}'`:            "",
		`eviction_hard: '{a: 0.50}'`:                               "",
		`eviction_hard: '{a: 010}'`:                                "write 10",
		`kube_kubeadm_controller_extra_args: '{a: 0.50}'`:          "",
		`node_labels: '{a: 0.50}'`:                                 `write "0.50"`,
		`node_labels: '{num: 010}'`:                                `write "010"`,
		`node_labels: '{0x1f: a}'`:                                 `write "0x1f"`,
		`kube_kubeadm_apiserver_extra_args: '{a: 1.10}'`:           `write "1.10"`,
		`supplementary_addresses_in_ssl_keys: '[a, 1e3]'`:          `write "1e3"`,
		`multus_networks: '[{name: a, type: bridge, vlan: 0100}]'`: "write 100",
	} {
		if _, problems := Load(input(t, given, "")); (problems == nil) != (want == "") || problems != nil && !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %q", given, problems, want)
		}
	}
}
