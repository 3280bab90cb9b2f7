package firewall

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
)

const (
	firewalldUnit              = "firewalld.service"
	zoneDir, ownZone           = "/etc/firewalld/zones", zoneDir + "/pinion.xml"
	inputPolicy, forwardPolicy = "/etc/firewalld/policies/pinion-input.xml", "/etc/firewalld/policies/pinion-forward.xml"
)

func peerSet(family string) string { return "/etc/firewalld/ipsets/pinion-" + family + ".xml" }

// firewalld gets policies, which hold whatever zone an interface or a peer is in. The peers stay in their own zones.
var firewalld = backend{
	on: func(h *host.Host) bool {
		if !h.Exists("/etc/firewalld") {
			return false
		}
		state := h.Unit(firewalldUnit)
		return state.Active || state.Enabled
	},
	write: writePolicies, reload: reloadFirewalld,
	files: host.Service{Unit: "firewall-firewalld", Inputs: []string{ownZone, inputPolicy, forwardPolicy, peerSet("ipv4"), peerSet("ipv6")}},
}

func writePolicies(h *host.Host, r *Rules) error {
	if h = h.As("firewalld"); r == nil {
		_, err := h.Undo()
		return err
	}
	for _, f := range r.families() {
		if err := rendered.Write(h, templates, map[string]string{peerSet(f.Name): "ipset.xml"}, f); err != nil {
			return err
		}
	}
	if err := rendered.Write(h, templates, map[string]string{ownZone: "zone.xml"}, unbound(h, slices.Concat(r.Pods, r.Bridged))); err != nil {
		return err
	}
	return rendered.Write(h, templates, map[string]string{inputPolicy: "input.xml", forwardPolicy: "forward.xml"}, r.families())
}

// unbound returns the subnets that are in no zone of the operator's. firewalld 2 applies no policy to forwarded packets
// unless one end is bound to a zone, and refuses a source that is in two.
func unbound(h *host.Host, subnets []string) []string {
	var others string
	for _, file := range h.List(zoneDir, "*.xml") {
		if file != ownZone {
			others += ruleText.ReplaceAllString(h.Text(file), "")
		}
	}
	return slices.DeleteFunc(ordered.Unique(subnets), func(subnet string) bool { return strings.Contains(others, `<source address="`+subnet+`"`) })
}

var ruleText = regexp.MustCompile(`(?s)<rule.*?</rule>`)

// reloadFirewalld puts back what the operator has added without --permanent.
func reloadFirewalld(h *host.Host) error {
	if !h.Unit(firewalldUnit).Active {
		return nil
	}
	return h.Log.Do("reload firewalld", func() error {
		if _, err := h.Query("firewall-cmd", "--check-config"); err != nil {
			return fmt.Errorf("firewalld was not reloaded, since it refuses its files. Fix: correct the one that it names\n%w", err)
		}
		before, err := zoneSettings(h)
		if err != nil {
			return err
		}
		if _, err := h.Query("firewall-cmd", "--reload"); err != nil {
			return err
		}
		after, err := zoneSettings(h)
		for _, flags := range before {
			if err == nil && !slices.Contains(after, flags) {
				if _, err := h.Query("firewall-cmd", flags[0], flags[1]); err != nil {
					h.Log.Warn("a setting that was not permanent has gone with firewalld's reload: %v", err)
				}
			}
		}
		return err
	})
}

// zoneSettings returns the flags that would add each setting in force.
func zoneSettings(h *host.Host) (all [][2]string, err error) {
	listing, err := h.Query("firewall-cmd", "--list-all-zones")
	var zone string
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case !strings.ContainsAny(line[:1], " \t"):
			zone = "--zone=" + words[0]
		case words[0] == "rule":
			all = append(all, [2]string{zone, "--add-rich-rule=" + strings.TrimSpace(line)})
		case slices.Contains([]string{"sources:", "services:", "ports:", "protocols:", "source-ports:"}, words[0]):
			for _, item := range words[1:] {
				all = append(all, [2]string{zone, "--add-" + strings.TrimSuffix(words[0], "s:") + "=" + item})
			}
		case strings.HasPrefix(words[0], "port="):
			all = append(all, [2]string{zone, "--add-forward-port=" + words[0]})
		}
	}
	return all, err
}
