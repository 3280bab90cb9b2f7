package node

import (
	"net/netip"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/hostsetup"
)

type firewallInput struct {
	Peers     []string `json:"peers" required:"true" doc:"The addresses of the cluster's hosts."`
	PeersOnly bool     `json:"peers_only" doc:"Change only those, and only on a host that has Pinion's rules. It is for a host outside the run."`

	Settings settings.Host
	Facts    facts.Facts
}

var firewallModule = protocol.Define(protocol.Spec{
	Name:        "firewall",
	Summary:     "Open the cluster's ports in firewalld or ufw",
	Description: []string{"Writes the rules to the firewall's own files, and reloads it if they have changed."},
}, locked(func(h *host.Host, _ *protocol.Call, in firewallInput) (none protocol.None, err error) {
	for _, peer := range in.Peers {
		if _, err := netip.ParseAddr(peer); err != nil {
			return none, err
		}
	}
	if in.PeersOnly {
		return none, hostsetup.AdmitPeers(h, in.Peers)
	}
	return none, hostsetup.OpenFirewall(h, in.Settings, in.Facts, in.Peers)
}))
