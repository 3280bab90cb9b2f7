// Package networkspec turns the entries of multus_networks into CNI configs, and checks them.
package networkspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"pinion/pkg/base/cniconf"
)

// The address managers that an entry can name.
const (
	Static      = "static"
	HostLocal   = "host-local"
	Whereabouts = "whereabouts"
)

// SRIOV is the type of a network of virtual functions, and the name of its plugin.
const SRIOV = "sriov"

// cniVersion is the one that every reference plugin, old or new, accepts.
const cniVersion = "0.3.1"

// Network is one entry of multus_networks.
type Network struct {
	Name      string `json:"name" doc:"The NetworkAttachmentDefinition's name."`
	Namespace string `json:"namespace" doc:"Its namespace, which is created if it is missing. Unset, it is default."`
	Shared    *bool  `json:"shared" doc:"Whether pods of every namespace may use it under isolation. Unset, they may if namespace is unset too."`
	Type      string `json:"type" choices:"bridge,macvlan,ipvlan,vlan,host-device,sriov,raw" doc:"The CNI plugin. With config it is raw."`

	Master string `json:"master" doc:"The host interface under a macvlan, ipvlan or vlan."`
	Mode   string `json:"mode" doc:"The macvlan or ipvlan mode."`
	Bridge string `json:"bridge" doc:"The host bridge, which the plugin creates."`
	Device string `json:"device" doc:"The host interface that host-device moves into the pod."`
	VLAN   int    `json:"vlan" min:"0" max:"4094" doc:"The VLAN ID of a vlan, or the tag of a bridge port or a VF."`
	MTU    int    `json:"mtu" min:"0" max:"65535" doc:"The interface's MTU."`
	IPAM   *IPAM  `json:"ipam" doc:"How pods get addresses. Unset, they get none."`
	Config any    `json:"config" doc:"A whole CNI config or config list, as a map or as JSON text."`

	Pool      string `json:"pool" doc:"The entry of sriov_pools whose VFs an sriov network attaches."`
	Trust     *bool  `json:"trust" doc:"Whether the VF may change its address and be promiscuous."`
	SpoofChk  *bool  `json:"spoofchk" doc:"Whether the port drops the VF's frames that have another source address."`
	LinkState string `json:"link_state" choices:"auto,enable,disable" doc:"The VF's link. auto follows the port's."`
	VLANQoS   int    `json:"vlan_qos" min:"0" max:"7" doc:"The priority in the VF's VLAN tag."`
	MinTxRate int    `json:"min_tx_rate" min:"0" doc:"The Mbit/s that the VF is sure to send."`
	MaxTxRate int    `json:"max_tx_rate" min:"0" doc:"The most Mbit/s that it may send."`

	ResourceName string   `json:"resource_name" doc:"The resource behind the network, where a device plugin of your own offers it."`
	Groups       []string `json:"groups" doc:"The inventory groups whose hosts have the network. Unset, all have it."`
	AllowOverlap bool     `json:"allow_overlap" doc:"Accept addresses that another network also uses."`
}

// IPAM says how a network's pods get addresses.
type IPAM struct {
	Type       string   `json:"type" choices:"static,host-local,whereabouts" doc:"The address manager."`
	Range      string   `json:"range" doc:"The subnet, for host-local and whereabouts."`
	Subnet     string   `json:"subnet" doc:"Another name for range."`
	RangeStart string   `json:"range_start" doc:"The first address to hand out."`
	RangeEnd   string   `json:"range_end" doc:"The last address to hand out."`
	Exclude    []string `json:"exclude" doc:"Subnets that whereabouts leaves out."`
	Gateway    string   `json:"gateway" doc:"The subnet's gateway."`
	Addresses  []string `json:"addresses" doc:"Addresses with prefix lengths, for static. Unset, each pod's annotation gives them."`
	Routes     []Route  `json:"routes" doc:"Routes to add in the pod."`
}

// Route is a route in the pod, with CNI's own key names.
type Route struct {
	Dst string `json:"dst" doc:"The destination subnet."`
	GW  string `json:"gw,omitempty" doc:"The next hop. Unset, it is the gateway."`
}

// Key is the definition's namespace and name.
func (n Network) Key() string { return n.InNamespace() + "/" + n.Name }

// InNamespace is the definition's namespace.
func (n Network) InNamespace() string { return cmp.Or(n.Namespace, "default") }

// IsShared reports whether the network is open to every namespace.
func (n Network) IsShared() bool {
	if n.Shared != nil {
		return *n.Shared
	}
	return n.Namespace == ""
}

// AppliesTo reports whether a host in these inventory groups has the network.
func (n Network) AppliesTo(groups []string) bool {
	return len(n.Groups) == 0 || slices.ContainsFunc(n.Groups, func(g string) bool { return g == "all" || slices.Contains(groups, g) })
}

func (n Network) kind() string {
	if n.Type == "" && n.Config != nil {
		return "raw"
	}
	return n.Type
}

// CNI returns the network's CNI config.
func (n Network) CNI() (cniconf.Config, error) {
	source := n.Config
	if n.kind() != "raw" {
		source = n.plugin()
	}
	text, isText := source.(string)
	if !isText {
		data, err := json.Marshal(source)
		if err != nil {
			return nil, fmt.Errorf("encode the config: %w", err)
		}
		text = string(data)
	}
	config, err := cniconf.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	if given := config["cniVersion"]; given != nil && given != any(config.Version()) {
		return nil, fmt.Errorf("its cniVersion is the number %v, and not text such as 1.0.0", given)
	}
	if config.Text("name") == "" {
		// host-local keeps its leases by this name, so equal names in two namespaces must differ here.
		config["name"] = n.Name
		if n.InNamespace() != "default" {
			config["name"] = n.InNamespace() + "_" + n.Name
		}
	}
	if n.kind() == "raw" {
		for _, p := range config.Plugins() {
			excludeGateway(p.Object("ipam"))
		}
	}
	config["cniVersion"] = cmp.Or(config.Version(), cniVersion)
	return config, nil
}

func (n Network) plugin() map[string]any {
	vlanKey := "vlan"
	if n.Type == "vlan" {
		vlanKey = "vlanId"
	}
	plugin := withoutZeros(map[string]any{
		"type": n.Type, "master": n.Master, "mode": n.Mode, "device": n.Device, vlanKey: n.VLAN, "mtu": n.MTU,
		"trust": onOff(n.Trust), "spoofchk": onOff(n.SpoofChk), "link_state": n.LinkState, "vlanQoS": n.VLANQoS, "min_tx_rate": n.MinTxRate, "max_tx_rate": n.MaxTxRate,
	})
	capabilities := map[string]bool{}
	if n.Type == SRIOV {
		capabilities["mac"] = true
	}
	if n.Type == "bridge" {
		plugin["bridge"] = n.bridgeName()
	}
	if n.IPAM != nil {
		plugin["ipam"] = n.IPAM.plugin()
		if n.IPAM.Type == Static {
			capabilities["ips"] = true
		}
	}
	if len(capabilities) > 0 {
		plugin["capabilities"] = capabilities
	}
	return plugin
}

func onOff(value *bool) string {
	if value == nil {
		return ""
	}
	return map[bool]string{true: "on", false: "off"}[*value]
}

// bridgeName never leaves the choice to the plugin, whose default, cni0, is often the default network's bridge.
func (n Network) bridgeName() string { return cmp.Or(n.Bridge, n.Name) }

func (i IPAM) subnet() string { return cmp.Or(i.Range, i.Subnet) }

func (i IPAM) plugin() map[string]any {
	ipam := map[string]any{"type": i.Type}
	switch i.Type {
	case HostLocal:
		ipam["ranges"] = [][]any{{withoutZeros(map[string]any{
			"subnet": i.subnet(), "rangeStart": i.RangeStart, "rangeEnd": i.RangeEnd, "gateway": i.Gateway,
		})}}
	case Whereabouts:
		ipam = withoutZeros(map[string]any{
			"type": i.Type, "range": i.subnet(), "range_start": i.RangeStart, "range_end": i.RangeEnd, "gateway": i.Gateway,
		})
		exclude := slices.Clone(i.Exclude)
		// Unlike host-local, whereabouts would hand the gateway to a pod.
		if gateway, ok := hostPrefix(i.Gateway); ok {
			exclude = append(exclude, gateway.String())
		}
		if len(exclude) > 0 {
			ipam["exclude"] = exclude
		}
	case Static:
		var addresses []any
		for _, address := range i.Addresses {
			entry := map[string]any{"address": address}
			if within(address, i.Gateway) {
				entry["gateway"] = i.Gateway
			}
			addresses = append(addresses, entry)
		}
		if len(addresses) > 0 {
			ipam["addresses"] = addresses
		}
	}
	if len(i.Routes) > 0 {
		ipam["routes"] = i.Routes
	}
	return ipam
}

func withoutZeros(values map[string]any) map[string]any {
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == "" || value == 0 })
	return values
}
