package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/network/resolver"
)

var hostResolverModule = protocol.Define(protocol.Spec{
	Name:        "host_resolver",
	Summary:     "Let a host resolve the cluster's names",
	Description: []string{"Under resolvconf_mode host_resolvconf, waits until the cluster's DNS answers, and then puts it before the host's own servers."},
}, locked(func(h *host.Host, _ *protocol.Call, in struct{ Settings settings.Host }) (none protocol.None, err error) {
	if !in.Settings.HostAsksCluster() {
		return none, nil
	}
	return none, resolver.AskCluster(h, in.Settings)
}))
