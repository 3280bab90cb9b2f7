package hostsetup

import (
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/lifecycle/facts"
)

func TestWhoReachesTheAPIServerThroughUFW(t *testing.T) {
	const rules, own = "/etc/ufw/after.rules", "*filter\n-A ufw-after-input -p udp --dport 137 -j ufw-skip-to-policy-input\nCOMMIT"
	const anyone, office = "input -p tcp --dport 6443 ", "input -s 198.51.100.0/24 -p tcp --dport 6443 "
	for name, c := range map[string]struct {
		vars      map[string]any
		joined    bool
		has, lack string
	}{
		"a new host":       {nil, false, anyone, office},
		"a node":           {nil, true, "input -s 192.0.2.2 -p tcp --dport 6443 ", anyone},
		"chosen networks":  {map[string]any{"firewall_api_sources": "198.51.100.0/24"}, false, office, anyone},
		"ipvs's NodePorts": {map[string]any{"kube_proxy_mode": "ipvs"}, false, "input -p udp --dport 30000:32767 ", "input -p tcp --dport 10250"},
		"Calico's IPIP":    {map[string]any{"kube_network_plugin": "calico", "calico_network_backend": "bird", "calico_ipip_mode": "Always", "calico_vxlan_mode": "Never"}, false, "-s 192.0.2.2 -p 4 -j", "8472"},
	} {
		m := newMachine(t, files{"/etc/ufw/ufw.conf": "ENABLED=yes\n", "/usr/sbin/ufw": "", rules: own + "\n"})
		for _, joined := range []bool{c.joined, true} {
			if err := OpenFirewall(m.Host, settingstest.Host(t, c.vars), facts.Facts{Joined: joined}, []string{"192.0.2.2"}); err != nil {
				t.Fatal(err)
			}
		}
		if got := m.Text(rules); !strings.HasPrefix(got, own) || !strings.Contains(got, c.has) || strings.Contains(got, c.lack) || len(m.ran) != 1 {
			t.Errorf("%s: it ran %q, on:\n%s", name, m.ran, got)
		}
		if err := OpenFirewall(m.Host, settingstest.Host(t, map[string]any{"manage_firewall": false}), facts.Facts{}, nil); err != nil || m.Text(rules) != own || len(m.ran) != 2 {
			t.Errorf("%s: turned off, it ran %q (%v), on:\n%s", name, m.ran, err, m.Text(rules))
		}
	}
}
