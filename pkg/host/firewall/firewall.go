// Package firewall opens a cluster's ports in the firewall that a host runs. The rules are in that firewall's own files,
// so they outlast its reloads and the host's reboots.
package firewall

import (
	"embed"
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
)

//go:embed templates
var templates embed.FS

// state has the rules, from before their first file until after their last.
const state = "firewall"

// Rules say what may come in. A port is NUMBER/PROTOCOL or FIRST-LAST/PROTOCOL, and a whole IP protocol is its number.
type Rules struct {
	// Peers are the addresses of the cluster's hosts, which reach PeerPorts and the pods.
	Peers     []string `json:"peers"`
	PeerPorts []string `json:"peer_ports"`
	// Clients are networks that reach APIPort.
	Clients []string `json:"clients"`
	APIPort string   `json:"api_port"`
	// PublicPorts are open to all.
	PublicPorts []string `json:"public_ports"`
	// Pods are subnets that reach anything, and Bridged those whose traffic only crosses a bridge on the host.
	Pods    []string `json:"pods"`
	Bridged []string `json:"bridged"`
	// Late is true where the host was a node under its firewall before it had rules of Pinion's.
	Late bool `json:"late"`
}

// backend is one firewall.
type backend struct {
	// on is true too of one that is stopped until the next boot.
	on func(*host.Host) bool
	// write removes Pinion's rules where there are none.
	write  func(*host.Host, *Rules) error
	reload func(*host.Host) error
	// files is no unit. Its record says with which inputs the firewall was last reloaded.
	files host.Service
}

var backends = []backend{firewalld, ufw}

// On reports whether the host has a firewall that Pinion knows, or rules of Pinion's.
func On(h *host.Host) bool {
	_, had := Stored(h)
	return had || slices.ContainsFunc(backends, func(b backend) bool { return b.on(h) })
}

// Stored returns the rules that the host was last given.
func Stored(h *host.Host) (r Rules, found bool) {
	found, _ = h.LoadState(state, &r) // Apply replaces a damaged record.
	return r, found
}

// Check refuses a firewall that cannot take the rules.
func Check(h *host.Host) (problems problem.List) {
	if firewalld.on(h) && !h.Exists("/usr/lib/firewalld/policies") {
		problems.Add("manage_firewall", "update firewalld, or set this to false and open the ports yourself", "firewalld is older than 0.9, and has no policies")
	}
	return problems
}

// Apply gives the rules to each firewall that is on, or has had them.
func Apply(h *host.Host, r Rules) error {
	if err := h.SaveState(state, r); err != nil {
		return err
	}
	for _, b := range backends {
		if b.on(h) || h.HasRun(b.files.Unit) {
			if err := b.apply(h, &r); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove closes what Apply has opened.
func Remove(h *host.Host) error {
	for _, b := range backends {
		if h.HasRun(b.files.Unit) {
			if err := b.apply(h, nil); err != nil {
				return err
			}
			if err := h.DropState("services/" + b.files.Unit); err != nil {
				return err
			}
		}
	}
	return h.DropState(state)
}

func (b backend) apply(h *host.Host, r *Rules) error {
	if !h.HasRun(b.files.Unit) {
		if err := h.SaveState("services/"+b.files.Unit, ""); err != nil {
			return err
		}
	}
	if err := errors.Join(h.KeepStale(b.files), b.write(h, r)); err != nil {
		return err
	}
	if stale, err := h.Stale(b.files); err != nil || !stale {
		return err
	}
	if b.on(h) {
		if err := b.reload(h); err != nil {
			return err
		}
	}
	return h.MarkFresh(b.files)
}

// port has no Numbers where it is a whole protocol.
type port struct{ Numbers, Protocol string }

func ports(texts []string) (list []port) {
	for _, text := range ordered.Unique(texts) {
		if numbers, protocol, found := strings.Cut(text, "/"); found {
			list = append(list, port{numbers, protocol})
		} else if text != "" {
			list = append(list, port{Protocol: text})
		}
	}
	return list
}

// family is the part of the rules for ipv4 or ipv6, as the templates take it.
type family struct {
	Name                          string
	Peers, Clients, Pods, Bridged []string
	PeerPorts, API, Public        []port
}

func (r Rules) families() (both []family) {
	for _, name := range []string{"ipv4", "ipv6"} {
		only := func(addresses []string) []string {
			return slices.DeleteFunc(ordered.Unique(addresses), func(address string) bool { return strings.Contains(address, ":") != (name == "ipv6") })
		}
		both = append(both, family{Name: name, Peers: only(r.Peers), Clients: only(r.Clients), Pods: only(r.Pods), Bridged: only(r.Bridged),
			PeerPorts: ports(append([]string{r.APIPort}, r.PeerPorts...)), API: ports([]string{r.APIPort}), Public: ports(r.PublicPorts)})
	}
	return both
}
