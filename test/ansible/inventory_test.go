//go:build ansible

package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type checked struct {
	outcome
	Hosts       map[string]map[string]any
	Warnings    []string
	NotHonoured map[string]string `json:"not_honoured"`
	file        string
}

// check runs check-inventory.yml with an ssh that cannot connect.
func check(t *testing.T, inventory string, args ...string) checked {
	t.Helper()
	file := filepath.Join(t.TempDir(), "settings.json")
	args = append([]string{"-i", inventory, "check-inventory.yml", "-e", "settings_file=" + file}, args...)
	c := checked{outcome: command(t, checkout, []string{"ANSIBLE_SSH_EXECUTABLE=false"}, "ansible-playbook", args...)}
	if c.ok {
		c.file = read(t, file)
		must(t, json.Unmarshal([]byte(c.file), &c))
	}
	return c
}

// has compares values as JSON text.
func (c checked) has(host string, want map[string]string) {
	c.t.Helper()
	c.succeeded()
	for variable, text := range want {
		if got, _ := json.Marshal(c.Hosts[host][variable]); string(got) != text {
			c.t.Errorf("%s: %s is %s, want %s", host, variable, got, text)
		}
	}
}

func given(name string) string {
	return filepath.Join(checkout, "test/ansible/testdata/inventories", name)
}

const twoHosts = "[kube_control_plane]\ncp1\n[kube_node]\nw1\n"

func inventory(t *testing.T, files map[string]string) string {
	t.Helper()
	return filepath.Join(write(t, write(t, t.TempDir(), map[string]string{"hosts.ini": twoHosts}), files), "hosts.ini")
}

func TestMixedEnginesGetTheVariablesOfAnUndeclaredGroup(t *testing.T) {
	for _, limit := range []string{"all", "w2"} {
		c := check(t, given("mixed-engines/hosts.ini"), "--limit", limit)
		for host, engine := range map[string]string{"cp1": "containerd", "w1": "docker", "w2": "crio"} {
			c.has(host, map[string]string{"container_manager": `"` + engine + `"`, "kube_version": `"1.34.3"`, "kube_network_plugin_multus": "true"})
		}
		c.omits("WARNING")
	}
}

func TestLegacyGroups(t *testing.T) {
	c := check(t, given("legacy-groups"))
	c.has("aio", map[string]string{"control_plane": "true", "worker": "true", "ip": `"192.0.2.11"`, "cpu_isolation_enabled": "false"})
	c.has("w1", map[string]string{"control_plane": "false", "worker": "true", "cpu_isolation_enabled": "true", "cpu_isolation_exclusive_cores": "4"})
}

func TestAnInventoryFrom2020(t *testing.T) {
	const password = "not-a-real-password"
	check(t, given("cnf-testbed-2020/hosts.yml"), "-vvv").failed().says("kube_version: 1.18.8", "1.33 to 1.37").omits(password)

	c := check(t, given("cnf-testbed-2020/hosts.yml"), "-vvv", "-e", "kube_version=1.34.3")
	c.has("aio", map[string]string{"kubelet_cpu_manager_policy": `"static"`, "container_manager": `"docker"`})
	c.says("ingress_nginx_enabled: ignored").omits(password)
	if strings.Contains(c.file, password) || len(c.Warnings) > 5 {
		t.Errorf("the settings file has the password or too many warnings: %q", c.Warnings)
	}
}

func TestThreeMistakesComeInOneReport(t *testing.T) {
	check(t, given("three-mistakes/hosts.ini")).failed().says(
		"3 problems", `w1: container_manager: "podman"`, "w2: cpu_isolation_exclusiv_cores",
		"did you mean cpu_isolation_exclusive_cores?", "overlaps kube_service_addresses")
}

func TestTheSampleInventoryIsPlainUntilItsLinesAreUncommented(t *testing.T) {
	c := check(t, "inventory/sample")
	c.has("w1", map[string]string{"container_manager": `""`, "cpu_isolation_enabled": "false", "kubeconfig_localhost": "true"})
	c.omits("WARNING")

	dir := filepath.Join(t.TempDir(), "mine")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "inventory/sample"))))
	hosts := filepath.Join(dir, "hosts.ini")
	must(t, os.WriteFile(hosts, []byte(strings.NewReplacer("# cp", "cp", "# w", "w").Replace(read(t, hosts))), 0o600))
	c = check(t, dir)
	c.has("w1", map[string]string{"container_manager": `"docker"`, "cpu_isolation_exclusive_cores": "4"})
	c.has("cp3", map[string]string{"control_plane": "true"})
	c.omits("WARNING")
}

func TestAnEmptyControlPlaneStopsTheRun(t *testing.T) {
	for name, c := range map[string]struct{ hosts, says string }{
		"workers only":    {"[kube_node]\nw1\n", "kube_control_plane: the group is empty"},
		"no hosts":        {"\n", "check that -i names an inventory"},
		"misspelt group":  {"[kube-control-plane]\ncp1\n", "rename the group kube-control-plane"},
		"byte-order mark": {"\ufeff" + twoHosts, "starts with a byte-order mark"},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, inventory(t, map[string]string{"hosts.ini": c.hosts})).failed().says(c.says)
		})
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	c := check(t, inventory(t, map[string]string{
		"hosts.ini": "\ufeff# Saved by Notepad\r\n[kube_control_plane]\r\ncp1\r\n[kube_node]\r\nw1 cpu_isolation_enabled=YES cpu_isolation_exclusive_cpus=2,3 container_manager=CRI-O\r\n",
		"group_vars/k8s-cluster.yml": "\ufeffkube_version: ' v1.33.4 '\r\nkubelet_max_pods: '250'\r\nkube_proxy_mode: NFTables\r\n" +
			"node_labels: {built: 2024-01-02, rack: 7}\r\nnode_taints: a=b:noschedule\r\n",
	}), "-e", `{"cpu_isolation_hugepages": {"1G": {"0": "2"}}}`)
	c.has("w1", map[string]string{
		"kube_version": `"1.33.4"`, "kubelet_max_pods": "250", "kube_proxy_mode": `"nftables"`, "container_manager": `"crio"`,
		"cpu_isolation_exclusive_cpus": `"2,3"`, "node_labels": `{"built":"2024-01-02","rack":"7"}`, "node_taints": `["a=b:NoSchedule"]`,
		"cpu_isolation_hugepages": `{"1G":{"0":2}}`,
	})
	check(t, inventory(t, map[string]string{"group_vars/all.yml": "kube_version: 1.30\nKube_Proxy_Mode: ipvs\n"})).
		failed().says("kube_version: YAML read this as the number 1.3", "did you mean kube_proxy_mode?")
}

func TestJinjaSeesKubespraysDefaultsAndOnlyNeededVariablesAreEvaluated(t *testing.T) {
	hosts := inventory(t, map[string]string{"group_vars/k8s_cluster.yml": `
files_repo: http://mirror.example.com
cni_download_url: "{{ files_repo }}/v{{ kube_version }}/{{ ansible_system | lower }}/{{ image_arch }}.tgz"
dns_domain: "k8s.{{ cluster_name }}"
kubelet_max_pods: "{{ 100 + groups['k8s_cluster'] | length }}"
node_labels: {name: "{{ inventory_hostname }}", peer: "{{ hostvars['cp1'].rack }}"}
rack: r1
skydns_server: "{{ kube_service_subnets | ansible.utils.ipaddr(3) }}"
kubeadm_certificate_key: "{{ lookup('password', inventory_dir + '/key.creds') }}"
`})
	check(t, hosts).has("w1", map[string]string{
		"cni_download_url": `"http://mirror.example.com/v1.36.3/linux/@image_arch@.tgz"`, "dns_domain": `"k8s.cluster.local"`,
		"kubelet_max_pods": "102", "node_labels": `{"name":"w1","peer":"r1"}`,
	})
	if _, err := os.Stat(filepath.Join(filepath.Dir(hosts), "key.creds")); err == nil {
		t.Error("a password lookup that Pinion does not need was evaluated")
	}
}

func TestSecretsStayOutOfOutputAndTheSettingsFile(t *testing.T) {
	key := filepath.Join(write(t, t.TempDir(), map[string]string{"key": "vault key\n"}), "key")
	vaulted := filepath.Join(t.TempDir(), "vaulted.yml")
	command(t, checkout, nil, "ansible-vault", "encrypt_string", "--vault-password-file", key, "--output", vaulted,
		"--name", "registry_password", "s3cret-registry").succeeded()
	hosts := inventory(t, map[string]string{"group_vars/all.yml": read(t, vaulted) + `
registry_host: registry.example.com
registry_username: ops
https_proxy: "http://ops:{{ registry_password }}@proxy.example.com:3128"
containerd_registry_auth: [{registry: other.example.com, username: ops, password: s3cret-other}]
`})
	c := check(t, hosts, "-vvv", "--diff", "--vault-password-file", key)
	c.has("w1", map[string]string{"https_proxy": `"http://proxy.example.com:3128"`, "registry_password": "null"})
	c.omits("s3cret")
	if strings.Contains(c.file, "s3cret") {
		t.Errorf("the settings file has a secret:\n%s", c.file)
	}
	check(t, hosts, "-vvv").failed().says("registry_password: cannot be evaluated: it is vaulted").omits("s3cret")

	broken := inventory(t, map[string]string{"group_vars/all.yml": `http_proxy: "http://ops:s3cret@{{ gateway }}"` + "\n" + `https_proxy: "http://ops:s3cret@{{ oops"`})
	check(t, broken, "-vvv").failed().says("http_proxy: cannot be evaluated", "https_proxy: cannot be evaluated").omits("s3cret")
}

// afterSettings runs tasks in a second play, as the steps of cluster.yml do.
func afterSettings(t *testing.T, hosts, tasks string, args ...string) outcome {
	t.Helper()
	playbook := "- {hosts: all, gather_facts: false, roles: [pinion.cluster.settings]}\n- hosts: all\n  gather_facts: false\n  tasks:\n" + tasks
	dir := write(t, t.TempDir(), map[string]string{"play.yml": playbook})
	return command(t, checkout, nil, "ansible-playbook", append([]string{"-i", hosts, filepath.Join(dir, "play.yml")}, args...)...)
}

func TestAControlPlaneOutsideTheLimitGetsItsGroupsAndItsBastion(t *testing.T) {
	hosts := inventory(t, map[string]string{
		"hosts.ini":                  "[kube-master]\ncp1\n[kube-node]\nw1\n[bastion]\nbastion ansible_host=jump.invalid ansible_user=gate ansible_port=2222\n",
		"group_vars/k8s_cluster.yml": "ansible_user: ops\nansible_ssh_common_args: -o Compression=yes\n",
		"ssh":                        "#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.args\"\n",
	})
	ssh := filepath.Join(filepath.Dir(hosts), "ssh")
	afterSettings(t, hosts, `
    - {raw: "true", delegate_to: cp1}
    - debug: {msg: "outside={{ hostvars.localhost.ansible_facts.pinion_inventory.control_planes_outside_run | join }}"}
`, "--limit", "w1", "-e", "ansible_ssh_executable="+ssh).succeeded().says("outside=cp1")
	outcome{t: t, text: read(t, ssh+".args")}.says(`User="ops"`, "Compression=yes", "ProxyCommand=ssh -l gate -p 2222 -o ControlMaster=auto", " -W '[%h]:%p' -- jump.invalid", "cp1")
}

func TestNoPlayFollowsRefusedSettings(t *testing.T) {
	afterSettings(t, given("three-mistakes/hosts.ini"), "    - debug: {msg: went on}\n").failed().omits("went on")
}

func TestTooManyHostsAreRefusedBeforeTheirVariablesAreRead(t *testing.T) {
	hosts := inventory(t, map[string]string{"hosts.ini": "[kube_control_plane]\ncp1\n[kube_node]\nw[1:10000]\n"})
	check(t, hosts).failed().says("the inventory has 10001 hosts, and the limit is 10000")
}

func TestHostsOfTheSameGroupsShareOnlyWhatCannotDiffer(t *testing.T) {
	c := check(t, inventory(t, map[string]string{"hosts.ini": twoHosts + "w2\nw3 pods=50\nw4 kubelet_max_pods=60\nw5\n", "group_vars/all.yml": `
pods: 100
indirect: "{{ pods }}"
kubelet_max_pods: "{{ indirect }}"
own: "{{ inventory_hostname }}"
kube_override_hostname: "node-{{ own }}"
node_labels: {rack: "{{ lookup('vars', 'inventory_' ~ 'hostname') }}"}
http_proxy: "http://{{ proxy | default('none') }}.example.com:3128"
`, "host_vars/w2.yml": "proxy: own\n"}))
	for host, pods := range map[string]string{"w1": "100", "w2": "100", "w3": "50", "w4": "60", "w5": "100"} {
		proxy := map[bool]string{true: "own", false: "none"}[host == "w2"]
		c.has(host, map[string]string{"kubelet_max_pods": pods, "kube_override_hostname": `"node-` + host + `"`, "node_labels": `{"rack":"` + host + `"}`,
			"http_proxy": `"http://` + proxy + `.example.com:3128"`})
	}
	if lines := strings.Count(c.text, "\n"); lines > 20 || strings.Contains(c.text, "w5") {
		t.Errorf("want a few lines, and none for each host:\n%s", c.text)
	}
}
