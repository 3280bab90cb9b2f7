package settings_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
)

func yamlInput(t *testing.T, text string) settings.Input {
	documents, err := decode.Documents[map[string]any](text)
	if err != nil {
		t.Fatal(err)
	}
	return settingstest.Input(t, documents[0])
}

func TestPoolsAndTheirNetworksAreChecked(t *testing.T) {
	const network = "{name: a, interfaces: [e]}]\nmultus_networks: [{name: n, "
	for pools, want := range map[string]string{
		"{interfaces: [e]}":                                      `entry 1 has the name ""`,
		"{name: a.b, interfaces: [e]}":                           `has the name "a.b"`,
		"{name: exclusive-cores, interfaces: [e]}":               "which is taken",
		"{name: a, resource_name: vf, interfaces: [e]}":          "example.com/fronthaul",
		"{name: a, interfaces: [e]}, {name: a, interfaces: [f]}": "of an earlier pool",
		"{name: a}":               "exactly one way",
		"{name: a, device: 159b}": "exactly one way",
		"{name: a, interfaces: [e], vendor: 8086}":                 "exactly one way",
		"{name: a, vendor: intel}":                                 "four hexadecimal digits",
		"{name: a, pci_addresses: ['3b:00']}":                      "0000:3b:00.0",
		"{name: a, interfaces: [e], vfs: 0}":                       "vfs",
		"{name: a, interfaces: [e], num_vfs: 2}":                   "num_vfs",
		"{name: a, interfaces: [e], vfs: 4, range: 4-7}":           "numbered from 0 to 3",
		"{name: a, interfaces: [e], range: all}":                   "write it like 0-3",
		"{name: a, interfaces: [e], driver: vfio-pci, rdma: true}": "needs the kernel's driver",
		network + "type: sriov, pool: b}":                          "their pools are: a",
		network + "type: sriov}":                                   "exactly one of pool and resource_name",
		network + "type: sriov, pool: a, mtu: 9000}":               "sets mtu",
		network + "type: sriov, pool: a, vlan_qos: 3}":             "no VLAN ID",
		network + "type: bridge, trust: true}":                     "sets trust",
	} {
		if _, problems := settings.Load(yamlInput(t, "sriov_pools: ["+pools+"]")); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: want %q, got %v", pools, want, problems)
		}
	}
}

func TestANetworkFollowsItsPoolToTheHostsThatHaveIt(t *testing.T) {
	const network = "multus_networks: [{name: fh, type: sriov, pool: a, vlan: 100, vlan_qos: 7, trust: true, spoofchk: false, link_state: enable, min_tx_rate: 1, max_tx_rate: 2}]\n"
	in := yamlInput(t, network)
	add := func(name, resource string) {
		in.Hosts[name] = yamlInput(t, network+"sriov_pools: [{name: a, interfaces: [e], resource_name: "+resource+"}]").Hosts[settingstest.Name]
		in.Groups["kube_node"] = append([]string{name}, in.Groups["kube_node"]...)
	}
	add("w1", "intel.com/fh")
	loaded, problems := settings.Load(in)
	if problems != nil {
		t.Fatal(problems)
	}
	n := loaded.Cluster.MultusNetworks[0]
	config, _ := n.CNI()
	text, _ := json.Marshal(config)
	const want = `{"capabilities":{"mac":true},"cniVersion":"0.3.1","link_state":"enable","max_tx_rate":2,"min_tx_rate":1,"name":"fh","spoofchk":"off","trust":"on","type":"sriov","vlan":100,"vlanQoS":7}`
	if string(text) != want || n.ResourceName != "intel.com/fh" || len(loaded.Hosts["w1"].Networks()) != 1 || len(loaded.Hosts[settingstest.Name].Networks()) != 0 {
		t.Errorf("%s on %s", text, n.ResourceName)
	}
	add("w2", "intel.com/other")
	if _, problems := settings.Load(in); !strings.Contains(problems.Error(), "hosts offer the pool a as") {
		t.Error(problems)
	}
}
