//go:build ansible

package ansible

import (
	"path/filepath"
	"testing"
)

func TestTextThatAnsibleRespellsIsRefused(t *testing.T) {
	hosts := inventory(t, map[string]string{
		"hosts.ini": `[kube_control_plane]
cp1 node_labels="{'ini': 1e3}"
[kube_node]
w1 kube_override_hostname=0x2a # a comment
w[2:9]
[kube_node:vars]
kubelet_custom_flags = ['--v=2']
kubeadm_ignore_preflight_errors = [1_000]
`,
		"group_vars/all.yml": `
rack: 007
common: &common {v: 1.10}
kube_kubeadm_apiserver_extra_args: {<<: *common}
multus_networks: [{name: a, type: bridge, vlan: 0100}]
`,
		"host_vars/w2.yml":  "node_labels: {num: 010, hex: 0x1f, gpu: yes, at: 12:30, on: call, up: True}\n",
		"host_vars/w3.yml":  `node_labels: {rack: "r{{ rack }}"}` + "\n",
		"host_vars/w4.json": `{"kubelet_cpu_manager_policy_options": {"json": 2e3}}`,
		"host_vars/w5.yml":  "registry_host: mirror.example.com\nregistry_username: ops\nregistry_password: 031337\n",
	})
	check(t, hosts, "-e", `{"kube_kubeadm_scheduler_extra_args": {"emulated-version": 1.30}}`).failed().says(
		`write "010"`, "host_vars/w2.yml:1", `write "0x1f"`, `write "yes"`, `write "12:30"`, `write "on"`, `write "True"`, `write "1.10"`,
		`write "1e3"`, `write "0x2a"`, `write "1_000"`, `write "007"`, `write "2e3"`, `write "1.30"`, "write 100", "w5: registry_password",
	).omits("31337", "13023")

	directory := write(t, t.TempDir(), map[string]string{"hosts.yml": "kube_control_plane: {hosts: {cp1: {node_labels: {num: 010}}}}\nkube_node: {hosts: {cp1: }}\n"})
	check(t, directory).failed().says(`write "010"`)
}

func TestARespelledValueIsFollowedThroughJinjaToItsOwnLine(t *testing.T) {
	check(t, inventory(t, map[string]string{
		"hosts.ini": "[kube_control_plane]\ncp1\n[kube_node]\nw[1:9]\n",
		"group_vars/all.yml": `code: 0x1f
gpu: yes
release: 1.20
count: 011
`,
		"host_vars/cp1.yml": "rack: 007\nplace: 'r{{ rack }}'\n",
		"host_vars/w1.yml":  `node_labels: {direct: "{{ hostvars.cp1.rack }}"}`,
		"host_vars/w2.yml":  `node_labels: {indirect: "{{ groups.kube_control_plane | map('extract', hostvars, 'place') | first }}"}`,
		"host_vars/w3.yml":  `node_labels: {upper: "{{ code | upper }}", shout: "{{ gpu | upper }}"}`,
		"host_vars/w4.yml":  `node_labels: {dashed: "v{{ release | replace('.', '-') }}", next: "{{ count + 1 }}"}`,
		"host_vars/w5.yml":  "node_labels: {num: 010, flag: on}\n",
		"host_vars/w6.yml":  "\nnode_labels:\n  num: 010\n  flag: on\n",
		"host_vars/w7.yml":  "kubelet_config_extra_args:\n  a:\n  - port: 0100\n  - port: 0100\n",
	})).failed().says(
		"direct: 007 in ", "indirect: 007 in ", "host_vars/cp1.yml:1 is read as 7", "upper: 0x1f in ", "shout: yes in ", "dashed: 1.20 in ",
		"w5.yml:1 is read as 8", "w6.yml:3 is read as 8", "w5.yml:1 is read as true", "w6.yml:4 is read as true", "w7.yml:3 is", "w7.yml:4 is",
	).omits("next:")
}

func TestARespelledValueFromAVaultIsNotShown(t *testing.T) {
	key := filepath.Join(write(t, t.TempDir(), map[string]string{"key": "vault key\n"}), "key")
	hosts := inventory(t, map[string]string{
		"group_vars/all/vault.yml": "site_code: 55_66\n",
		"group_vars/all/main.yml":  "my_token: 77_88\n" + `kubelet_custom_flags: ["--a={{ site_code }}", "--b={{ my_token }}"]`,
	})
	command(t, checkout, nil, "ansible-vault", "encrypt", "--vault-password-file", key, filepath.Join(filepath.Dir(hosts), "group_vars/all/vault.yml")).succeeded()
	check(t, hosts, "--vault-password-file", key).failed().says("vault.yml:1", "main.yml:1", "put it in quotes").omits("55_66", "77_88")
}

func TestSpellingsThatMeanWhatTheySayAreAccepted(t *testing.T) {
	check(t, inventory(t, map[string]string{"group_vars/all.yml": `
site: {num: 010}
edge: no
kube_proxy_strict_arp: yes
kubelet_max_pods: 1_000
kube_kubeadm_apiserver_extra_args: {profiling: False}
kube_kubeadm_controller_extra_args: {node-eviction-rate: 0.50}
kube_cpu_reserved: 1.50
eviction_hard: {nodefs.available: 0.50}
kube_override_hostname: "{{ inventory_hostname }}-{{ 'a' if hostvars.cp1.kube_proxy_strict_arp | lower == 'true' else 'b' }}"
node_labels: {num: 8, quoted: "010", tier: "{{ 'none' if edge else 'core' }}", next: "{{ site.num + 1 }}"}
`})).has("w1", map[string]string{
		"kube_cpu_reserved": `"1.5"`, "kube_kubeadm_controller_extra_args": `{"node-eviction-rate":"0.5"}`, "kube_override_hostname": `"w1-a"`,
		"kubelet_max_pods": "1000", "kube_kubeadm_apiserver_extra_args": `{"profiling":"false"}`,
		"node_labels": `{"next":"9","num":"8","quoted":"010","tier":"core"}`,
	})
}
