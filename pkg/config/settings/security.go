package settings

import "slices"

// Security holds what Pinion does about the guards that a host has of its own.
type Security struct {
	SELinuxState       string   `json:"preinstall_selinux_state,omitzero" choices:"enforcing,permissive,disabled" doc:"SELinux's mode, now and at each boot. Unset, the host keeps its own."`
	ManageFirewall     bool     `json:"manage_firewall" default:"true" doc:"Open the cluster's ports where firewalld or ufw is on. false leaves that to you."`
	FirewallAPISources Networks `json:"firewall_api_sources,omitzero" doc:"The networks, beside the cluster, from which a firewall lets clients reach the API server. Unset, any may, unless the host was a node before Pinion saw its firewall."`
}

func (s Security) validateSecurity(r *report) {
	if slices.Contains(s.FirewallAPISources, "primary") {
		r.refuse("firewall_api_sources", "primary is not a network", "write it like 192.0.2.0/24")
	}
}
