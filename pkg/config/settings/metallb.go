package settings

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
)

// MetalLB holds MetalLB's variables.
type MetalLB struct {
	MetalLBConfig                MetalLBConfig     `json:"metallb_config,omitzero" to:"-" secret:"true" doc:"Its address_pools, and which of them it announces by layer2 or, with layer3, by BGP. docs/addons.md has an example."`
	MetalLBNamespace             string            `json:"metallb_namespace,omitzero" to:"-" format:"namespace" doc:"Its namespace. Unset, it is metallb-system. It cannot change while MetalLB is installed."`
	MetalLBClass                 string            `json:"metallb_loadbalancer_class,omitzero" to:"metallb:loadBalancerClass" format:"word" doc:"Serve only the Services of this loadBalancerClass."`
	MetalLBSpeakerEnabled        *bool             `json:"metallb_speaker_enabled,omitzero" to:"metallb:speaker/enabled" doc:"false only gives out addresses, for Calico to announce."`
	MetalLBLogLevel              string            `json:"metallb_log_level,omitzero" to:"metallb:controller/logLevel metallb:speaker/logLevel" choices:"all,debug,info,warn,error,none" doc:"How much it logs."`
	MetalLBPort                  *int              `json:"metallb_port,omitzero" to:"metallb:prometheus/metricsPort" min:"1" max:"65535" doc:"The port of its metrics."`
	MetalLBMemberPort            *int              `json:"metallb_memberlist_port,omitzero" to:"metallb:speaker/memberlist/mlBindPort" min:"1" max:"65535" doc:"The port on which its speakers watch each other."`
	MetalLBSpeakerNodes          map[string]string `json:"metallb_speaker_nodeselector,omitzero" to:"-" doc:"The speakers' nodes."`
	MetalLBSpeakerTolerations    []any             `json:"metallb_speaker_tolerations,omitzero" to:"-" doc:"Their tolerations."`
	MetalLBControllerNodes       map[string]string `json:"metallb_controller_nodeselector,omitzero" to:"-" doc:"The controller's nodes."`
	MetalLBControllerTolerations []any             `json:"metallb_controller_tolerations,omitzero" to:"-" doc:"Its tolerations."`
	MetalLBExtraValues           map[string]any    `json:"metallb_extra_values,omitzero" to:"-" secret:"true" doc:"More values for the chart, which win over all others."`
}

// MetalLBConfig has the shape of Kubespray's.
type MetalLBConfig struct {
	Speaker    Placement `json:"speaker,omitzero"`
	Controller Placement `json:"controller,omitzero"`
	Pools      map[string]struct {
		Ranges        []string `json:"ip_range"`
		AutoAssign    bool     `json:"auto_assign" default:"true"`
		AvoidBuggyIPs bool     `json:"avoid_buggy_ips"`
	} `json:"address_pools,omitzero"`
	Layer2 []string `json:"layer2,omitzero"`
	Layer3 struct {
		Defaults    BGPSession             `json:"defaults,omitzero"`
		Communities map[string]string      `json:"communities,omitzero"`
		Peers       map[string]MetalLBPeer `json:"metallb_peers,omitzero"`
	} `json:"layer3,omitzero"`
}

// Placement says where pods may run.
type Placement struct {
	NodeSelector map[string]string `json:"nodeselector,omitzero"`
	Tolerations  []any             `json:"tolerations,omitzero"`
}

// BGPSession is what MetalLB's peers may share.
type BGPSession struct {
	Port     int      `json:"peer_port,omitzero" min:"1" max:"65535"`
	HoldTime Duration `json:"hold_time,omitzero"`
}

// MetalLBPeer is a router, and what it is told.
type MetalLBPeer struct {
	BGPSession
	Address           string   `json:"peer_address" format:"ip"`
	AS                int64    `json:"peer_asn" min:"1" max:"4294967295"`
	MyAS              int64    `json:"my_asn" min:"1" max:"4294967295"`
	RouterID          string   `json:"router_id,omitzero" format:"ipv4"`
	Password          string   `json:"password,omitzero" secret:"true"`
	MultiHop          bool     `json:"multihop,omitzero"`
	Pools             []string `json:"address_pool,omitzero"`
	Communities       []string `json:"communities,omitzero"`
	AggregationLength int      `json:"aggregation_length,omitzero" min:"1" max:"32"`
	LocalPref         int64    `json:"localpref,omitzero" min:"0"`
}

func isAddressRange(text string) bool {
	from, to, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
	first, firstErr := netip.ParseAddr(from)
	last, lastErr := netip.ParseAddr(to)
	_, prefixErr := netip.ParsePrefix(text)
	return prefixErr == nil || firstErr == nil && lastErr == nil && !last.Less(first)
}

func (c *Cluster) validateMetalLB(r *report) {
	const variable = "metallb_config"
	config, used := c.MetalLBConfig, slices.Clone(c.MetalLBConfig.Layer2)
	for _, name := range slices.Sorted(maps.Keys(config.Pools)) {
		if ranges := config.Pools[name].Ranges; len(ranges) == 0 || slices.ContainsFunc(ranges, func(text string) bool { return !isAddressRange(text) }) {
			r.refuse(variable, "the pool "+name+" has no valid ip_range", "write it like [192.0.2.0/28] or [192.0.2.10-192.0.2.20]")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Layer3.Peers)) {
		peer := config.Layer3.Peers[name]
		if used = append(used, peer.Pools...); peer.Address == "" || peer.AS == 0 || peer.MyAS == 0 {
			r.refuse(variable, "the peer "+name+" is incomplete", "give it peer_address, peer_asn and my_asn")
		}
	}
	for _, name := range ordered.Unique(used) {
		if _, known := config.Pools[name]; !known {
			r.cannotBuild(variable, "an announcement of the pool "+name+", which is not in address_pools", "add the pool, or correct its name")
		}
	}
	if len(config.Layer2) > 0 && c.KubeProxyMode == "ipvs" && !c.KubeProxyRemove && !c.KubeProxyStrictARP {
		r.cannotBuild("kube_proxy_strict_arp", "MetalLB's layer2 under an ipvs that makes every node answer for its addresses", "set it to true")
	}
}

// MetalLBSpace is its namespace.
func (m MetalLB) MetalLBSpace() string { return cmp.Or(m.MetalLBNamespace, "metallb-system") }
