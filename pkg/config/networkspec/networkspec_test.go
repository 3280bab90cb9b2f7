package networkspec

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func networks(t *testing.T, text string) (list []Network) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("["+text+"]"), &list); err != nil {
		t.Fatal(err)
	}
	return list
}

func TestCNI(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: a, type: bridge}`: `{"bridge":"a","cniVersion":"0.3.1","name":"a","type":"bridge"}`,
		`{name: a, namespace: x, type: vlan, master: eno1, vlan: 7, ipam: {type: host-local, subnet: 10.1.0.0/24, range_start: 10.1.0.9}}`: `{"cniVersion":"0.3.1","ipam":{"ranges":[[{"rangeStart":"10.1.0.9","subnet":"10.1.0.0/24"}]],"type":"host-local"},"master":"eno1","name":"x_a","type":"vlan","vlanId":7}`,
		`{name: a, type: macvlan, master: eno1, mtu: 9000, ipam: {type: whereabouts, range: "fd00::/64", gateway: "fd00::1"}}`:             `{"cniVersion":"0.3.1","ipam":{"exclude":["fd00::1/128"],"gateway":"fd00::1","range":"fd00::/64","type":"whereabouts"},"master":"eno1","mtu":9000,"name":"a","type":"macvlan"}`,
		`{name: a, type: host-device, device: eno2, ipam: {type: static, routes: [{dst: 0.0.0.0/0, gw: 10.0.0.1}]}}`:                       `{"capabilities":{"ips":true},"cniVersion":"0.3.1","device":"eno2","ipam":{"routes":[{"dst":"0.0.0.0/0","gw":"10.0.0.1"}],"type":"static"},"name":"a","type":"host-device"}`,
		`{name: a, resource_name: intel.com/vf, config: {type: sriov, vlan: 5}}`:                                                           `{"cniVersion":"0.3.1","name":"a","type":"sriov","vlan":5}`,
		`{name: a, type: raw, config: '{"cniVersion": "1.0.0", "name": "own", "plugins": [{"type": "x"}]}'}`:                               `{"cniVersion":"1.0.0","name":"own","plugins":[{"type":"x"}]}`,
	} {
		list := networks(t, entry)
		if faults := Validate(list, nil); len(faults) > 0 {
			t.Errorf("%s: %v", entry, faults)
		}
		config, err := list[0].CNI()
		if got, _ := json.Marshal(config); err != nil || string(got) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", entry, got, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	pool := func(name, ipam string) string { return fmt.Sprintf("{name: %s, type: bridge, ipam: {%s}}", name, ipam) }
	local := pool("a", "type: host-local, range: 10.1.0.0/24, range_end: 10.1.0.99")
	for entries, want := range map[string]string{
		local + "," + pool("b", "type: whereabouts, range: 10.1.0.0/24, range_start: 10.1.0.100"):                     "",
		local + `, {name: b, type: bridge, allow_overlap: true, ipam: {type: host-local, range: 10.1.0.0/24}}`:        "",
		local + "," + pool("b", `type: whereabouts, range: "::/1"`):                                                   "",
		local + "," + pool("b", "type: whereabouts, range: 10.1.0.0/24, range_start: 10.1.0.99"):                      "overlaps the addresses of default/a",
		local + "," + pool("b", "type: static, addresses: [10.1.0.7/16]"):                                             "hands out 10.1.0.7, which overlaps",
		local + `, {name: b, config: {plugins: [{type: x, ipam: {type: whereabouts, range: 10.1.0.5-10.1.0.6/24}}]}}`: "hands out 10.1.0.5-10.1.0.6",
		pool("a", "type: host-local, range: 10.233.64.0/24"):                                                          "overlaps kube_pods_subnet",
		pool("a", "type: host-local, range: 10.1.0.5/24"):                                                             `has the range "10.1.0.5/24"`,
		pool("a", "type: host-local"):                                                                 `has the range ""`,
		pool("a", "type: host-local, range: 10.1.0.0/24, gateway: 10.2.0.1"):                          "outside its range",
		pool("a", "type: host-local, range: 10.1.0.0/24, range_start: 10.1.0.9, range_end: 10.1.0.2"): "range_start after",
		pool("a", "type: host-local, range: 10.1.0.0/24, exclude: [10.1.0.0/30]"):                     "sets exclude, which host-local does not use",
		pool("a", "type: static, addresses: [10.1.0.5]"):                                              "where a subnet belongs",
		pool("a", "range: 10.1.0.0/24"):                                                               "has the ipam type",
		`{name: a, type: bridge}, {name: a, type: bridge}`:                                            "declared twice",
		`{name: A.b, type: bridge, bridge: br}`:                                                       "a pod could not ask for",
		`{name: longer-than-fifteen, type: bridge}`:                                                   "has the bridge",
		`{name: a, type: macvlan}`:                                                                    `has the master ""`,
		`{name: a, type: macvlan, master: eno1, mode: l2}`:                                            `has the mode "l2"`,
		`{name: a, type: vlan, master: eno1}`:                                                         "has no VLAN ID",
		`{name: a, type: bridge, master: eno1}`:                                                       "sets master, which bridge does not use",
		`{name: a}`:                                                                                   "has the type",
		`{name: a, config: "{"}`:                                                                      "has a bad config",
		`{name: a, config: {type: multus}}`:                                                           "call itself",
	} {
		faults := Validate(networks(t, entries), map[string]string{"kube_pods_subnet": "10.233.64.0/18"})
		if want == "" && len(faults) > 0 || want != "" && (len(faults) != 1 || !strings.Contains(faults[0].Message, want) || faults[0].Fix == "") {
			t.Errorf("%s: got %v, want %q", entries, faults, want)
		}
	}
}
