package networkspec

import (
	"fmt"
	"strings"
	"testing"
)

func TestRawBoundsThatThePluginWouldIgnoreAreRefused(t *testing.T) {
	for ipam, want := range map[string]string{
		`type: whereabouts, range: 10.1.0.0/24, range_start: 10.1.0.9, range_end: 10.1.0.20, log_level: debug`: "",
		`type: host-local, ranges: [[{subnet: 10.1.0.0/24, rangeStart: 10.1.0.9}]], dataDir: /run/leases`:      "",
		`type: whereabouts, range: 10.1.0.0/24, Range_Start: 10.1.0.9`:                                         "",
		`type: whereabouts, range: 10.1.0.0/24, rangeStart: 10.1.0.9`:                                          "write range_start",
		`type: whereabouts, range: 10.1.0.0/24, range-end: 10.1.0.9`:                                           "write range_end",
		`type: whereabouts, ipRanges: [{range: 10.1.0.0/24, rangeEnd: 10.1.0.9}]`:                              "write range_end",
		`type: whereabouts, range: 10.1.0.0/24, networkName: a`:                                                "write network_name",
		`type: whereabouts, range: 10.1.0.0/24, excludes: [10.1.0.0/30]`:                                       "write exclude",
		`type: whereabouts, subnet: 10.1.0.0/24`:                                                               "write range",
		`type: whereabouts, range: 10.1.0.0/24, range_start: 10.1.0.300`:                                       "give an address in 10.1.0.0/24",
		`type: whereabouts, range: 10.1.0.0/24, range_end: 10.2.0.9`:                                           "give an address in 10.1.0.0/24",
		`type: whereabouts, ipRanges: [{range: 10.1.0.0/24}], range_start: 10.1.0.9`:                           "put it beside its range",
		`type: host-local, subnet: 10.1.0.0/24, range_start: 10.1.0.9`:                                         "write rangeStart",
		`type: host-local, ranges: [[{subnet: 10.1.0.0/24, range_end: 10.1.0.9}]]`:                             "write rangeEnd",
		`type: host-local, ranges: [[{subnet: 10.1.0.0/24}]], rangeStart: 10.1.0.9`:                            "put it beside its subnet",
		`type: host-local, subnet: 10.1.0.0/24, exclude: [10.1.0.0/30]`:                                        "use whereabouts",
	} {
		faults := Validate(networks(t, "{name: a, config: {plugins: [{type: macvlan, ipam: {"+ipam+"}}]}}"), nil)
		if len(faults) != min(len(want), 1) || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("%s: got %v, want %q", ipam, faults, want)
		}
	}
}

func TestRawKeysThatThePluginWouldIgnoreAreRefused(t *testing.T) {
	for config, want := range map[string]string{
		`type: bridge, isGateway: true, ipmasq: true, vlan: 5, comment: ours, args: {cni: {a_b: c}}`: "",
		`type: macvlan, master: eno1, mac: "02:00:00:00:00:01", capabilities: {ips: true}`:           "",
		`type: vendor, is_gateway: true, types: [a]`:                                                 "",
		`type: sriov, vlanQoS: 1, spoofchk: "off", link_state: auto`:                                 "",

		`type: bridge, is_gateway: true`:                   "write isGateway",
		`type: bridge, vlanId: 5`:                          "write vlan",
		`type: bridge, hairpin: true`:                      "write hairpinMode",
		`type: bridge, vlanTrunk: [{min_id: 1, maxID: 5}]`: "write minID",
		`type: vlan, master: eno1, vlan: 5`:                "write vlanId",
		`type: macvlan, master: eno1, vlan: 5`:             "a VLAN interface",
		`type: macvlan, ipam: {type: whereabouts, range: 10.1.0.0/24}, range_start: 10.1.0.9`: "put it under ipam",
		`type: macvlan, mastr: eno1`:                                                        "write master",
		`type: host-device, pci_bus_id: "0000:00:01.0"`:                                     "write pciBusID",
		`type: sriov, maxTxRate: 100`:                                                       "write max_tx_rate",
		`type: sriov, spoofchk: off`:                                                        `write "on" or "off" in quotes`,
		`type: vendor, cni_version: 1.0.0`:                                                  "write cniVersion",
		`cniversion: 1.0.0, plugins: [{type: vendor}]`:                                      "write cniVersion",
		`plugins: [{type: bridge}, {type: tuning, sysctls: {a: b}}]`:                        "write sysctl",
		`type: vendor, ipam: {type: static, address: [{address: 10.1.0.1/24}]}`:             "write addresses",
		`type: vendor, ipam: {type: static, routes: [{dst: 0.0.0.0/0, gateway: 10.1.0.1}]}`: "write gw",
	} {
		faults := Validate(networks(t, "{name: a, config: {"+config+"}}"), nil)
		if len(faults) != min(len(want), 1) || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("%s: got %v, want %q", config, faults, want)
		}
	}
}

func TestARawGatewayIsNeverHandedOut(t *testing.T) {
	for ipam, want := range map[string]string{
		`range: 10.1.0.0/24`:                         "map[exclude:[10.1.0.1/32] gateway:",
		`ipRanges: [{range: 10.1.0.0/24}]`:           "ipRanges:[map[exclude:[10.1.0.1/32] range:",
		`range: 10.1.0.0/24, exclude: [10.1.0.0/30]`: "map[exclude:[10.1.0.0/30] gateway:",
		`range: 10.1.0.0/24, range_start: 10.1.0.9`:  "map[gateway:",
	} {
		config, err := networks(t, "{name: a, config: {type: macvlan, ipam: {type: whereabouts, gateway: 10.1.0.1, "+ipam+"}}}")[0].CNI()
		if got := fmt.Sprint(config["ipam"]); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v", ipam, got, err)
		}
	}
}

func TestRawValuesThatThePluginCouldNotReadAreRefused(t *testing.T) {
	for config, want := range map[string]string{
		`type: bridge, mtu: 9000, isGateway: true, vlan: null, vlanTrunk: [{id: 5}], dns: {search: [a]}`: "",
		`type: vendor, mtu: "9000", master: [a], ipam: {type: vendor, routes: all}`:                      "",
		`disableCheck: "true", plugins: [{type: tuning, sysctl: {a: "1"}, capabilities: {mac: true}}]`:   "",

		`type: bridge, mtu: "9000"`:                 "mtu that is not a whole number",
		`type: bridge, MTU: 1500.5`:                 "MTU that is not a whole number",
		`type: bridge, isGateway: "true"`:           "isGateway that is not true or false",
		`type: bridge, vlanTrunk: [5]`:              "vlanTrunk that is not a list of maps",
		`type: bridge, vlanTrunk: [{id: "5"}]`:      "id that is not a whole number",
		`type: macvlan, master: 100`:                "master that is not text",
		`type: macvlan, ipam: dhcp`:                 "ipam that is not a map",
		`type: macvlan, ipam: {type: 5}`:            "type that is not text",
		`type: vendor, capabilities: {ips: "true"}`: "capabilities that is not a map of true or false",
		`plugins: [{type: tuning, sysctl: {a: 1}}]`: "sysctl that is not a map of text",
		`type: macvlan, ipam: {type: whereabouts, range: 10.1.0.0/24, exclude: 10.1.0.0/30}`:                    "exclude that is not a list of text",
		`type: macvlan, ipam: {type: whereabouts, range: 10.1.0.0/24, gateway: 10.1.0.1, exclude: 10.1.0.0/30}`: "exclude that is not a list",
		`type: macvlan, ipam: {type: host-local, ranges: [{subnet: 10.1.0.0/24}]}`:                              "ranges that is not a list of lists of maps",
		`type: macvlan, ipam: {type: static, addresses: [10.1.0.1/24]}`:                                         "addresses that is not a list of maps",
	} {
		faults := Validate(networks(t, "{name: a, config: {"+config+"}}"), nil)
		if len(faults) != min(len(want), 1) || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("%s: got %v, want %q", config, faults, want)
		}
	}
}
