package settings

import (
	"encoding/base64"
	"slices"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/networkspec"
)

// Downloads says which files and images to fetch, and from where.
type Downloads struct {
	catalog.Images
	catalog.Downloads
}

// Catalog says what this host takes from the catalogue, but for an engine.
func (h Host) Catalog() catalog.Node {
	n := catalog.Node{Images: h.Images, Downloads: h.Downloads.Downloads, KubeVersion: h.KubeVersion, Network: h.KubeNetworkPlugin,
		ControlPlane: h.ControlPlane, KubeProxy: !h.KubeProxyRemove, APIProxy: h.LoadBalancerAPIServer == nil}
	n.WhereaboutsVersion = h.WhereaboutsVersion
	if h.KubeNetworkPluginMultus {
		n.MultusMode = h.MultusMode
		n.Whereabouts = slices.ContainsFunc(h.MultusNetworks, func(network networkspec.Network) bool {
			config, err := network.CNI() // A network with no valid config is refused by Load.
			return err == nil && networkspec.UsesWhereabouts(config)
		})
	}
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

// Logins maps each registry host that has a login to base64 of "user:password".
func (h Host) Logins() map[string]string {
	logins := map[string]string{}
	encode := func(user, password string) string {
		return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	}
	if h.RegistryHost != "" && h.RegistryUsername != "" {
		logins[catalog.RegistryOf(h.RegistryHost)] = encode(h.RegistryUsername, h.RegistryPassword)
	}
	for _, auth := range h.ContainerdRegistryAuth {
		registry := catalog.RegistryOf(auth.Registry)
		if logins[registry] = auth.Auth; auth.Auth == "" {
			logins[registry] = encode(auth.Username, auth.Password)
		}
	}
	return logins
}
