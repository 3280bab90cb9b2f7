package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/catalog"
)

// input is an inventory of cp1 and w1, with YAML variables for both and more for w1.
func input(t testing.TB, all, worker string) Input {
	t.Helper()
	in := Input{
		HostCount: 2, InRun: []string{"cp1", "w1"}, Hosts: map[string]HostVars{},
		Groups: map[string][]string{groupControlPlane: {"cp1"}, groupNode: {"w1"}},
	}
	for name, texts := range map[string][]string{"cp1": {all}, "w1": {all, worker}} {
		vars := HostVars{Values: map[string]any{}}
		for _, text := range texts {
			if err := yaml.Unmarshal([]byte(text), &vars.Values); err != nil {
				t.Fatal(err)
			}
		}
		decode.AsJSON(vars.Values)
		for variable := range vars.Values {
			if !isKnown(variable) {
				vars.OtherNames = append(vars.OtherNames, variable)
			}
		}
		in.Hosts[name] = vars
	}
	return in
}

func isKnown(name string) bool {
	return slices.Contains(ownNames(), name) || foreign()[name].Name != ""
}

func accepted(t *testing.T, in Input) Loaded {
	t.Helper()
	loaded, problems := Load(in)
	if problems != nil {
		t.Fatal(problems)
	}
	return loaded
}

func TestValuesAreNormalised(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	for _, c := range []struct{ given, variable, want string }{
		{`kube_version: " V1.35.0 "`, "kube_version", `"1.35.0"`},
		{`kube_version: ""`, "kube_version", `"1.36.3"`},
		{`container_manager: CRI-O`, "container_manager", `"crio"`},
		{`kube_network_plugin_multus: "No"`, "kube_network_plugin_multus", `false`},
		{`kube_apiserver_port: "8443\r"`, "kube_apiserver_port", `8443`},
		{`cluster_name: Lab.Example`, "dns_domain", `"lab.example"`},
		{`cri_socket: /run/x.sock`, "cri_socket", `"unix:///run/x.sock"`},
		{`runc_binary_checksum: SHA256:` + strings.ToUpper(sum), "runc_binary_checksum", `"` + sum + `"`},
		{`drain_timeout: 90`, "drain_timeout", `"1m30s"`},
		{`drain_timeout: 5m`, "drain_timeout", `"5m0s"`},
		{`kube_proxy_conntrack_tcp_close_wait_timeout: 0`, "kube_proxy_conntrack_tcp_close_wait_timeout", `"0s"`},
		{`kube_proxy_conntrack_max_per_core: 0`, "kube_proxy_conntrack_max_per_core", `0`},
		{``, "kube_proxy_conntrack_max_per_core", `null`},
		{`loadbalancer_apiserver: {address: 192.0.2.1}`, "loadbalancer_apiserver", `{"address":"192.0.2.1","port":6443}`},
		{`supplementary_addresses_in_ssl_keys: "[a.example, 192.0.2.1]"`, "supplementary_addresses_in_ssl_keys", `["a.example","192.0.2.1"]`},
		{`kube_feature_gates: [A=True, "B = no"]`, "kube_feature_gates", `["A=true","B=false"]`},
		{`kube_kubeadm_apiserver_extra_args: {--v: 2}`, "kube_kubeadm_apiserver_extra_args", `{"v":"2"}`},
		{`kubelet_custom_flags: "--v 2 --node-status-max-images=5"`, "kubelet_custom_flags", `["--v=2","--node-status-max-images=5"]`},
		{`{kubelet_custom_flags: [--v=2], kubelet_node_custom_flags: [--a=b]}`, "kubelet_custom_flags", `["--v=2","--a=b"]`},
		{`kubelet_config_extra_args: {cpuManagerPolicy: static}`, "kubelet_cpu_manager_policy", `"static"`},
		{`kubelet_cpu_manager_policy: static`, "kube_cpu_reserved", `"100m"`},
		{`multus_image_tag: v4.2.2-thick`, "multus_version", `"4.2.2"`},
		{`node: [w1, w2]`, "node", `"w1,w2"`},
		{`{cpu_isolation_enabled: true, cpu_isolation_exclusive_cores: {0: 2, 1: "3"}}`, "cpu_isolation_exclusive_cores", `{"0":2,"1":3}`},
		{`{cpu_isolation_enabled: true, cpu_isolation_exclusive_cpus: [2, 4-7]}`, "cpu_isolation_exclusive_cpus", `"2,4-7"`},
		{`{cpu_isolation_enabled: true, cpu_isolation_exclusive_cpus: 3}`, "cpu_isolation_exclusive_cpus", `"3"`},
		{`{http_proxy: "proxy:3128", additional_no_proxy: "a, b"}`, "no_proxy", `"localhost,127.0.0.1,10.233.0.0/18,10.233.64.0/18,svc,svc.cluster.local,cp1,w1,a,b"`},
		{`{http_proxy: "proxy:3128", no_proxy: [a, b]}`, "no_proxy", `"a,b"`},
		{`files_repo: "https://ops:p%40ss@mirror/files/"`, "files_repo", `"https://mirror/files"`},
	} {
		t.Run(c.given, func(t *testing.T) {
			text, err := accepted(t, input(t, c.given, "")).Export()
			var file struct{ Hosts map[string]map[string]any }
			if err != nil || json.Unmarshal(text, &file) != nil {
				t.Fatal(err, string(text))
			}
			if got, _ := json.Marshal(file.Hosts["w1"][c.variable]); string(got) != c.want {
				t.Errorf("%s is %s, want %s", c.variable, got, c.want)
			}
		})
	}
}

func TestTheSettingsFileHasAnAddonsValuesOnlyWhenAsked(t *testing.T) {
	for _, asked := range []bool{false, true} {
		text, err := accepted(t, input(t, fmt.Sprint("cluster_addons: [{name: a, chart: b, values: {c: hunter2}}]\nsettings_file_addons: ", asked), "")).Export()
		if err != nil || strings.Contains(string(text), "hunter2") != asked || strings.Contains(string(text), "addons_left_out") == asked {
			t.Errorf("asked: %t, got %s (%v)", asked, text, err)
		}
	}
}

func TestOneMistakeGivesOneMessage(t *testing.T) {
	const isolated = "cpu_isolation_enabled: true\n"
	for _, c := range []struct{ all, worker, want string }{
		{`kube_version: 1.30`, ``, "kube_version: YAML read this as the number 1.3"},
		{`kube_version: "1.34"`, ``, "is not a version with three numbers"},
		{`kube_version: 2.34.0`, ``, "outside the supported range"},
		{``, `kube_version: 1.33.1`, `kube_version: hosts must agree, but it is "1.36.3" on cp1 and "1.33.1" on w1`},
		{``, `cluster_name: other`, "cluster_name: hosts must agree"},
		{`drain_pod_selector: a===b`, ``, "drain_pod_selector: is no label selector"},
		{`drain_timeout: 0`, ``, "drain_timeout: is zero"},
		{``, `drain_timeout: 5`, "drain_timeout: hosts must agree"},
		{``, `multus_daemonset_patch: {spec: {}}`, "hosts with the same container_manager must agree"},
		{`ip: 192.0.2.1`, ``, "w1: ip: 192.0.2.1 is also cp1's"},
		{``, `ip: 192.0.2.1/24`, `w1: ip: "192.0.2.1/24" is not an IPv4 address`},
		{``, `kube_override_hostname: cp1`, "cp1 is also cp1's"},
		{`kube_pods_subnet: 10.0.0.1/16`, ``, "given by its first address"},
		{`kube_pods_subnet: 10.0.0.0/24`, ``, "has room for 1 nodes"},
		{`kube_network_plugin: null`, ``, `with "none" in quotes`},
		{`kube_apiserver_port: 6444`, ``, "apiserver_proxy_port: is the same"},
		{`kube_apiserver_port: 70000`, ``, "use 65535 or less"},
		{`loadbalancer_apiserver: {addr: a}`, ``, "The keys are address, port"},
		{`cpu_isolation_reboot: false`, ``, "YAML reads yes, no, on and off as booleans"},
		{`cpu_isolation_exclusive_cores: 2-5`, ``, "is not a count"},
		{`multus_mod: thick`, ``, "did you mean multus_mode?"},
		{`cpu_isolaton_enabled: true`, ``, "did you mean cpu_isolation_enabled?"},
		{`ipv4_stack: "no"`, ``, "and so is ipv6_stack"},
		{`{kube_network_plugin: cilium, cilium_cni_exclusive: true}`, ``, "cilium_cni_exclusive"},
		{`node_labels: {a: "$(reboot)"}`, ``, "is not a label value"},
		{`node_labels: {a: "x\ny"}`, ``, "is not one line of text"},
		{`node_labels: {a: 1.10}`, ``, "put it in quotes"},
		{`node_labels: {"{{ a }}": b}`, ``, "is not a label's name"},
		{`node_labels: [a=b]`, ``, "a list is not a map"},
		{`node_taints: [a=b]`, ``, "is not a taint"},
		{`kubelet_custom_flags: ["--a=$(id)"]`, ``, "cannot be passed to kubelet"},
		{`kubelet_custom_flags: ["v=2"]`, ``, "is not a flag"},
		{`etcd_data_dir: /srv/$HOME`, ``, "is not an absolute path"},
		{`registry_host: https://r.example`, ``, "with no http:// or https://"},
		{`http_proxy: "http://a:s3cret#@proxy"`, ``, "the value is not a proxy's URL"},
		{`containerd_registry_auth: [{registry: r, password: [s3cret]}]`, ``, "item 1: password: the value is not text"},
		{`{kube_network_plugin: custom_cni, custom_cni_manifests: [/absent.yml]}`, ``, "/absent.yml: no such file"},
		{`{kubelet_cpu_manager_policy: none, kubelet_custom_flags: --cpu-manager-policy=static}`, ``, "but kubelet_cpu_manager_policy says none"},
		{isolated + "cpu_pinning_mode: agent\n" + `kubelet_cpu_manager_policy: static`, ``, "kubelet_cpu_manager_policy: kubelet's static"},
		{isolated + "cpu_pinning_mode: agent\n" + `kubelet_custom_flags: [--cpu-manager-policy static]`, ``, "kubelet_custom_flags: kubelet's static"},
		{isolated + "cpu_pinning_mode: agent\n" + `kubelet_config_extra_args: {cpuManagerPolicy: static}`, ``, "kubelet_config_extra_args: kubelet's static"},
	} {
		t.Run(c.all+c.worker, func(t *testing.T) {
			_, problems := Load(input(t, c.all, c.worker))
			got := problems.Error()
			if problems == nil || !strings.Contains(got, c.want) || strings.Contains(got, "\n") || strings.Contains(got, "s3cret") {
				t.Errorf("got %q, want one line with %q", got, c.want)
			}
		})
	}
}

func TestEachEngineMayHaveItsOwnValue(t *testing.T) {
	loaded := accepted(t, input(t, "", "{container_manager: crio, multus_daemonset_patch: {spec: {}}}"))
	if len(loaded.Hosts["w1"].MultusDaemonSetPatch) != 1 || loaded.Hosts["cp1"].IsSet("multus_daemonset_patch") {
		t.Errorf("the patch did not stay with its engine: %+v", loaded.Hosts)
	}
}

func TestWarningsAreFewAndOnlyForWhatPinionDoesDifferently(t *testing.T) {
	quiet := `{helm_enabled: "no", bin_dir: /usr/local/bin/, dns_mode: coredns, upstream_dns_servers: [], ipv6_stack: false,
loadbalancer_apiserver_localhost: true, etcd_deployment_type: kubeadm, nodelocaldns_ip: 169.254.25.10, kube_encrypt_secret_data: true}`
	if got := accepted(t, input(t, quiet, "")).Warnings; len(got) > 0 {
		t.Errorf("warned of what Pinion does anyway: %q", got)
	}
	want := []string{"argocd_enabled, registry_enabled: ignored, since Pinion has no such add-on, and you can put its chart in cluster_addons"}
	if diff := cmp.Diff(want, accepted(t, input(t, "argocd_enabled: true", "registry_enabled: yes")).Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCanOnlyBeAdoptedIsAWarningWithAStoredRefusal(t *testing.T) {
	for variable, in := range map[string]Input{
		"kube_network_plugin": input(t, "kube_network_plugin: kube-ovn", ""),
		"kube_token_auth":     input(t, "kube_token_auth: true", ""),
	} {
		loaded := accepted(t, in)
		if stored := loaded.Hosts["cp1"].AdoptOnly; len(stored) != 1 || stored[0].Variable != variable {
			t.Errorf("%s: stored %v", variable, stored)
		}
		if !strings.Contains(strings.Join(loaded.Warnings, "\n"), variable+": Pinion can adopt") {
			t.Errorf("%s: warned %q", variable, loaded.Warnings)
		}
	}
	if stacked := accepted(t, input(t, "etcd_deployment_type: host", "")); len(stacked.Warnings) != 1 || stacked.Hosts["cp1"].AdoptOnly != nil {
		t.Errorf("where a stacked etcd serves as well, got %q and %v", stacked.Warnings, stacked.Hosts["cp1"].AdoptOnly)
	}
}

func TestPathsOnTheControllerStartAtTheInventory(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "net.yml"), []byte("kind: List\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	in := input(t, `{kube_network_plugin: custom_cni, custom_cni_manifests: net.yml,
pre_drain_hooks: [a.yml], post_upgrade_hooks: [~/b.yml, /c.yml]}`, "")
	t.Setenv("HOME", "/home/ops")
	first := in.Hosts["cp1"]
	first.InventoryDir = dir
	in.Hosts["cp1"] = first
	run := accepted(t, in).Run
	if run.ArtifactsDir != dir+"/artifacts" || !slices.Equal(run.CustomCNIManifestsText, []string{"kind: List\n"}) {
		t.Errorf("got %q and %q", run.ArtifactsDir, run.CustomCNIManifestsText)
	}
	if got := slices.Concat(run.PreDrainHooks, run.PostUpgradeHooks); !slices.Equal(got, []string{dir + "/a.yml", "/home/ops/b.yml", "/c.yml"}) {
		t.Errorf("the hooks are %q", got)
	}
}

func TestSettingsSurviveTheirRecord(t *testing.T) {
	want := accepted(t, input(t, `{cpu_isolation_enabled: true, cpu_isolation_exclusive_cores: 2, cpu_isolation_hugepages: {1G: {0: 1}},
deploy_container_engine: false, kube_proxy_conntrack_tcp_established_timeout: 0}`, "")).Hosts["w1"]
	text, err := json.Marshal(want)
	var got Host
	if err != nil || json.Unmarshal(text, &got) != nil {
		t.Fatal(err, string(text))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheTableIsSound(t *testing.T) {
	names := slices.Sorted(slices.Values(ownNames()))
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			t.Errorf("%s is listed twice", names[i])
		}
	}
	for _, v := range Variables() {
		if name := v.field.Tag.Get("format"); name != "" && name != "multiline" {
			decode.Fits(name, "") // An unknown format panics.
		}
		if !slices.Contains([]string{ScopeHost, ScopeEngine, ScopeCluster, ScopeControlPlane, ScopeEtcd, ScopeRun}, v.Scope) {
			t.Errorf("%s has the unknown scope %s", v.Name, v.Scope)
		}
	}
	if got := Defaults().KubeVersion; got != catalog.KubernetesVersion {
		t.Errorf("kube_version defaults to %s, and the catalogue has %s", got, catalog.KubernetesVersion)
	}
}

// FuzzLoad gives one value to every variable: whatever it is, the answer is settings or a report.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{`1.30`, `"x"`, `true`, `[null]`, `[[1]]`, `{"0":{"a":null}}`, `"{a: [1}"`, `[{"mirrors":[1]}]`, `-1`, `"[2024-01-01]"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var value any
		decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
		decoder.UseNumber()
		if decoder.Decode(&value) != nil {
			return
		}
		for _, variable := range ownNames() {
			in := input(t, "", "")
			in.Hosts["cp1"].Values[variable], in.Hosts["w1"].Values[variable] = value, value
			if loaded, problems := Load(in); problems == nil {
				if _, err := loaded.Export(); err != nil {
					t.Errorf("%s: %s was accepted but cannot be written: %v", variable, text, err)
				}
			}
		}
	})
}

func BenchmarkLoad5000Hosts(b *testing.B) {
	in := input(b, "{kube_pods_subnet: 10.0.0.0/10, http_proxy: proxy, helm_enabled: true}", "")
	for i := 2; i < 5000; i++ {
		name := fmt.Sprint("w", i)
		in.Hosts[name], in.Groups[groupNode] = in.Hosts["w1"], append(in.Groups[groupNode], name)
	}
	for b.Loop() {
		if _, problems := Load(in); problems != nil {
			b.Fatal(problems)
		}
	}
}
