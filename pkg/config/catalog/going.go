package catalog

// These go along with package sources.
const (
	EtcdImage        = "registry.k8s.io/etcd"
	CoreDNSImage     = "registry.k8s.io/coredns/coredns"
	MultusImage      = "ghcr.io/k8snetworkplumbingwg/multus-cni"
	WhereaboutsImage = "ghcr.io/k8snetworkplumbingwg/whereabouts"
)

func PauseTag(kubernetes string) string { return Named(Pause).Pinned(kubernetes) }
