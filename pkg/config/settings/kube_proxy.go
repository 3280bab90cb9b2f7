package settings

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
)

// KubeProxyTuning holds the tunings of kube-proxy.
type KubeProxyTuning struct {
	KubeProxyBindAddress        string    `json:"kube_proxy_bind_address,omitzero" to:"kube-proxy:bindAddress" format:"ip" doc:"The address that kube-proxy takes for its node's."`
	KubeProxyMetricsBindAddress string    `json:"kube_proxy_metrics_bind_address,omitzero" to:"kube-proxy:metricsBindAddress" format:"listen" doc:"Where it serves metrics. Unset, it is 127.0.0.1:10249."`
	KubeProxyHealthzBindAddress string    `json:"kube_proxy_healthz_bind_address,omitzero" to:"kube-proxy:healthzBindAddress" format:"listen" doc:"Where it answers health checks."`
	KubeProxyEnableProfiling    *bool     `json:"kube_proxy_enable_profiling,omitzero" to:"kube-proxy:enableProfiling" doc:"Serve /debug/pprof beside the metrics."`
	KubeProxyNodePortAddresses  Networks  `json:"kube_proxy_nodeport_addresses,omitzero" to:"kube-proxy:nodePortAddresses" doc:"The networks in which a node's addresses take NodePorts."`
	KubeProxyMasqueradeAll      *bool     `json:"kube_proxy_masquerade_all,omitzero" to:"kube-proxy:iptables/masqueradeAll kube-proxy:nftables/masqueradeAll" doc:"Masquerade all traffic to Services."`
	KubeProxyMasqueradeBit      *int      `json:"kube_proxy_masquerade_bit,omitzero" to:"kube-proxy:iptables/masqueradeBit kube-proxy:nftables/masqueradeBit" min:"0" max:"31" doc:"The bit of a packet's mark that asks for that."`
	KubeProxySyncPeriod         *Duration `json:"kube_proxy_sync_period,omitzero" to:"kube-proxy:iptables/syncPeriod kube-proxy:ipvs/syncPeriod kube-proxy:nftables/syncPeriod" doc:"How often it writes all its rules anew."`
	KubeProxyMinSyncPeriod      *Duration `json:"kube_proxy_min_sync_period,omitzero" to:"kube-proxy:iptables/minSyncPeriod kube-proxy:ipvs/minSyncPeriod kube-proxy:nftables/minSyncPeriod" doc:"The shortest time between two changes of them."`
	KubeProxyConfigSyncPeriod   *Duration `json:"kube_proxy_config_sync_period,omitzero" to:"kube-proxy:configSyncPeriod" doc:"How often it reads all Services anew."`
	KubeProxyScheduler          string    `json:"kube_proxy_scheduler,omitzero" to:"kube-proxy:ipvs/scheduler" choices:"rr,wrr,lc,wlc,lblc,lblcr,sh,dh,sed,nq,mh,fo,ovf" doc:"How ipvs chooses a pod."`
	KubeProxyExcludeCIDRs       Networks  `json:"kube_proxy_exclude_cidrs,omitzero" to:"kube-proxy:ipvs/excludeCIDRs" doc:"The networks whose ipvs rules are someone else's."`
	KubeProxyTCPTimeout         *Duration `json:"kube_proxy_tcp_timeout,omitzero" to:"kube-proxy:ipvs/tcpTimeout" doc:"How long ipvs keeps an idle TCP session."`
	KubeProxyTCPFinTimeout      *Duration `json:"kube_proxy_tcp_fin_timeout,omitzero" to:"kube-proxy:ipvs/tcpFinTimeout" doc:"How long it keeps one after its FIN."`
	KubeProxyUDPTimeout         *Duration `json:"kube_proxy_udp_timeout,omitzero" to:"kube-proxy:ipvs/udpTimeout" doc:"How long it keeps a UDP session."`
	KubeProxyConntrackMin       *int      `json:"kube_proxy_conntrack_min,omitzero" to:"kube-proxy:conntrack/min" min:"0" doc:"The fewest tracked connections that a node has room for."`
	KubeProxyClientQPS          *int      `json:"kube_proxy_client_qps,omitzero" to:"kube-proxy:clientConnection/qps" min:"0" doc:"kube-proxy's requests a second to the API server."`
	KubeProxyClientBurst        *int      `json:"kube_proxy_client_burst,omitzero" to:"kube-proxy:clientConnection/burst" min:"0" doc:"How many it may make at once."`
	KubeProxyOOMScoreAdj        *int      `json:"kube_proxy_oom_score_adj,omitzero" to:"kube-proxy:oomScoreAdj" min:"-1000" max:"1000" doc:"How readily the kernel kills it for memory."`
	KubeProxyFeatureGates       []string  `json:"kube_proxy_feature_gates,omitzero" to:"-" format:"gate" doc:"Its feature gates, in place of kube_feature_gates."`
}

// Networks are address ranges, or kube-proxy's word "primary".
type Networks []string

// Decode reads a list, or text with commas.
func (n *Networks) Decode(value any, tag reflect.StructTag) *decode.Mistake {
	*n = ordered.Firsts(strings.FieldsFunc(fmt.Sprint(value), func(r rune) bool { return strings.ContainsRune("[], ", r) }))
	for _, item := range *n {
		if _, err := netip.ParsePrefix(item); err != nil && item != "primary" {
			return decode.Wrong(item, tag, "a network", "write it like 192.0.2.0/24")
		}
	}
	return nil
}
