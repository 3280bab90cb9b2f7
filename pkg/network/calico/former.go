package calico

import (
	"pinion/pkg/addon"
	"pinion/pkg/config/live"
)

// former suits Kubespray's manifests and upstream's.
var former = addon.Former{Rules: map[string]live.Comparison{
	"DaemonSet/pod": {Fixed: "version", Variables: map[string]string{"version": "calico_version"}},
	"DaemonSet/env": {
		Place: "calico", Extra: "calico_node_extra_envs", Fixed: "DATASTORE_TYPE CALICO_NETWORKING_BACKEND FELIX_TYPHA*", Own: "CALICO_STARTUP_LOGLEVEL",
		Ignored: "CLUSTER_TYPE CALICO_IPV?POOL_* NO_DEFAULT_POOLS FELIX_IPTABLESLOCKTIMEOUTSECS FELIX_IGNORELOOSERPF",
		Alike:   map[string]string{"can-reach=$(NODEIP)": "kubernetes-internal-ip"},
		Variables: map[string]string{"CALICO_NETWORKING_BACKEND": "calico_network_backend",
			"FELIX_IPINIPMTU": "calico_veth_mtu", "FELIX_VXLANMTU": "calico_veth_mtu", "FELIX_WIREGUARDMTU": "calico_veth_mtu"},
		Defaults: `FELIX_VXLANVNI=4096 FELIX_VXLANPORT=4789 FELIX_HEALTHHOST=localhost FELIX_KUBENODEPORTRANGES=30000:32767 FELIX_IPTABLESBACKEND=Auto
			FELIX_LOGSEVERITYSCREEN=info FELIX_NFTABLESMODE=Disabled FELIX_IPINIPMTU=0 FELIX_VXLANMTU=0 FELIX_WIREGUARDMTU=0 FELIX_CHAININSERTMODE=Insert
			FELIX_PROMETHEUSMETRICSENABLED=false FELIX_PROMETHEUSMETRICSPORT=9091 FELIX_PROMETHEUSGOMETRICSENABLED=true
			FELIX_PROMETHEUSPROCESSMETRICSENABLED=true CALICO_MANAGE_CNI=true IP_AUTODETECTION_METHOD=first-found`,
	},
	"DaemonSet/references": {Ignored: "CALICO_K8S_NODE_REF NODEIP"},
	"DaemonSet/resources":  {Place: "calico-resources"},
	"Deployment/pod":       {Ignored: "version"},
	"Deployment/env":       {Own: "ENABLED_CONTROLLERS", Defaults: "LOG_LEVEL=info"},
	"Deployment/resources": {Own: "limits requests"},
	"ConfigMap/data":       {Ignored: "calico_backend veth_mtu typha_service_name"},
	"ConfigMap/cni_network_config": {
		Fixed: "name calico/ipam/type calico/datastore_type", Ignored: "portmap/snat", Defaults: "calico/mtu=0 calico/mtu=__CNI_MTU__ calico/ipam/assign_ipv4=true",
		Variables: map[string]string{"name": "calico_cni_name", "calico/mtu": "calico_mtu", "calico/container_settings/allow_ip_forwarding": "calico_allow_ip_forwarding"},
	},
	"IPPool": {Fixed: "name cidr blockSize vxlanMode ipipMode", Defaults: "natOutgoing=false vxlanMode=Never ipipMode=Never", Variables: map[string]string{"name": "calico_pool_name",
		"cidr": "calico_pool_cidr", "blockSize": "calico_pool_blocksize", "vxlanMode": "calico_vxlan_mode", "ipipMode": "calico_ipip_mode", "natOutgoing": "nat_outgoing"}},
	"IPAMConfig":       {Place: "calico-ipam"},
	"BGPConfiguration": {Place: "calico-bgp", Defaults: "nodeToNodeMeshEnabled=true"},
}}
