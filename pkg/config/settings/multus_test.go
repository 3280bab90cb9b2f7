package settings

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNetworksSurviveTheWayToTheHosts(t *testing.T) {
	text, err := accepted(t, input(t, `
multus_networks:
  - {name: lan, type: macvlan, master: eth0, mtu: "9000", groups: [kube_node], ipam: {type: whereabouts, range: 198.18.0.0/24}}
  - {name: vf, resource_name: intel.com/vf, config: {type: sriov, vlan: 100, spoofchk: "off"}}
  - {name: text, config: '{"type": "bridge"}'}
`, "")).Export()
	var file struct{ Hosts map[string]Multus }
	if err != nil || json.Unmarshal(text, &file) != nil {
		t.Fatal(err, string(text))
	}
	for i, want := range []string{
		`{"cniVersion":"0.3.1","ipam":{"range":"198.18.0.0/24","type":"whereabouts"},"master":"eth0","mtu":9000,"name":"lan","type":"macvlan"}`,
		`{"cniVersion":"0.3.1","name":"vf","spoofchk":"off","type":"sriov","vlan":100}`,
		`{"cniVersion":"0.3.1","name":"text","type":"bridge"}`,
	} {
		config, err := file.Hosts["w1"].MultusNetworks[i].CNI()
		if got, _ := json.Marshal(config); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestMultusMistakes(t *testing.T) {
	for given, want := range map[string]string{
		`multus_version: 3.9.3`:                                                                       "needs Multus 4.1.0 or later",
		`multus_conf_file: 70-multus.conf`:                                                            "use auto",
		`whereabouts_reconcile_schedule: daily`:                                                       "cron's five fields",
		`multus_networks: [{name: a, type: macvlan}]`:                                                 `a has the master ""`,
		`multus_networks: [{name: a, type: bridge, brige: b}]`:                                        "brige",
		`multus_networks: [{name: a, type: bridge, ipam: {type: host-local, range: 10.233.64.0/24}}]`: "overlaps kube_pods_subnet",
	} {
		if _, problems := Load(input(t, given, "")); problems == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %q", given, problems, want)
		}
	}
}

func TestMultusVariablesWithoutEffect(t *testing.T) {
	for given, want := range map[string]string{
		`multus_cni_conf_dir: /host/etc/cni/net.d`:                           "",
		`multus_kubeconfig_file_host: /etc/multus.kubeconfig`:                "multus_kubeconfig_file_host: has no effect",
		`{multus_global_namespaces: [a], multus_namespace_isolation: false}`: "multus_global_namespaces: has no effect",
	} {
		if got := accepted(t, input(t, given, "")).Warnings; len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
