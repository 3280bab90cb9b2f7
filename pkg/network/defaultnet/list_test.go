package defaultnet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
)

func TestTheInventoryCanChooseEachNetworkAndBuildThoseThatPinionInstalls(t *testing.T) {
	for _, d := range All {
		s := settingstest.Host(t, map[string]any{"kube_network_plugin": d.Name})
		if buildable := d.Installed() || d.ByOperator; buildable != (len(s.AdoptOnly) == 0) {
			t.Errorf("%s: its driver can build it: %t, but the settings say %v", d.Name, buildable, s.AdoptOnly)
		}
	}
}

func TestEachNetworkNamesThePortsThatItUses(t *testing.T) {
	for want, vars := range map[string]map[string]any{
		"[8472/udp]": nil, "[]": {"flannel_backend_type": "host-gw"},
		"[4789/udp]": {"kube_network_plugin": "calico"}, "[179/tcp 4 5473/tcp]": {"calico_ipip_mode": "Always", "typha_enabled": true},
		"[4240/tcp 6081/udp 4244/tcp]": {"kube_network_plugin": "cilium", "cilium_tunnel_mode": "geneve", "cilium_enable_hubble": true},
	} {
		if got := fmt.Sprint(Ports(settingstest.Host(t, vars).Cluster)); got != want {
			t.Errorf("%v: got %s", vars, got)
		}
	}
}

func TestANodesOwnASGoesOnItsNode(t *testing.T) {
	s := settingstest.Host(t, map[string]any{"kube_network_plugin": "calico", "peer_with_router": true, "local_as": 4200000000})
	if got := fmt.Sprint(Named("calico").NodeAnnotations(s)); got != "map[projectcalico.org/ASNumber:4200000000]" {
		t.Errorf("got %s", got)
	}
}

func TestAHostThatRegistersAgainLosesItsSubnetAndBridge(t *testing.T) {
	root := t.TempDir()
	h := host.New(t.Context(), root, &change.Log{Check: true})
	h.Exec = func(context.Context, host.Command) (string, error) { return "", errors.New("check mode ran a command") }
	add := func(file string) {
		if err := os.MkdirAll(filepath.Dir(root+file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root+file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	add("/sys/class/net/cni0")
	if err := ForgetSubnet(h); err != nil || h.Log.Changed() {
		t.Errorf("another network's bridge: %v, %v", h.Log.Entries(), err)
	}
	add("/run/flannel/subnet.env")
	if err := ForgetSubnet(h); err != nil || len(h.Log.Entries()) != 2 {
		t.Errorf("got %v, %v", h.Log.Entries(), err)
	}
}
