package settings

import (
	"slices"
	"strings"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/networkspec"
)

// Catalog says what any node of the cluster takes from the catalogue.
func (c Cluster) Catalog() catalog.Node {
	n := catalog.Node{Images: c.Images, KubeVersion: c.KubeVersion, Network: c.KubeNetworkPlugin, APIProxy: c.LoadBalancerAPIServer == nil, Helm: c.HelmEnabled,
		KubeVIP: c.KubeVIPEnabled}
	if !c.KubeProxyRemove {
		n.ProxyMode = c.KubeProxyMode
	}
	if c.KubeNetworkPluginMultus {
		n.MultusMode = c.MultusMode
		n.Whereabouts = slices.ContainsFunc(c.MultusNetworks, func(network networkspec.Network) bool {
			config, err := network.CNI() // A network with no valid config is refused by Load.
			return err == nil && networkspec.UsesWhereabouts(config)
		})
	}
	return n
}

// Catalog says what this host takes from the catalogue, but for an engine.
func (h Host) Catalog() catalog.Node {
	n := h.Cluster.Catalog()
	n.Downloads, n.ControlPlane, n.Chrony, n.EtcdOnly = h.Downloads, h.ControlPlane, h.NTPEnabled, h.EtcdOnly()
	n.SRIOV = h.OffersVFs()
	return n
}

// CatalogWith is Catalog for a host that runs this engine.
func (h Host) CatalogWith(engine string) catalog.Node {
	n := h.Catalog()
	if h.DeployContainerEngine {
		n.Engine = engine
	}
	return n
}

// KeepKubeVersion gives an unset kube_version the value that the cluster has. Jinja has put the default into the URLs.
func (h *Host) KeepKubeVersion(version string) {
	for _, address := range []*string{&h.KubeadmDownloadURL, &h.KubeletDownloadURL, &h.KubectlDownloadURL} {
		*address = strings.ReplaceAll(*address, h.KubeVersion, version)
	}
	h.KubeVersion = version
}
