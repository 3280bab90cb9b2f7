package defaultnet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
)

func TestTheInventoryCanChooseEachNetworkAndBuildThoseThatPinionInstalls(t *testing.T) {
	for _, d := range All {
		s := settingstest.Host(t, map[string]any{"kube_network_plugin": d.Name})
		if buildable := d.Manifests != nil || d.ByOperator; buildable != (len(s.AdoptOnly) == 0) {
			t.Errorf("%s: its driver can build it: %t, but the settings say %v", d.Name, buildable, s.AdoptOnly)
		}
	}
}

func TestOnlyVXLANNeedsItsPort(t *testing.T) {
	for want, vars := range map[bool]map[string]any{true: nil, false: {"flannel_backend_type": "host-gw"}} {
		if ports := UDPPorts(settingstest.Host(t, vars).Cluster); slices.Contains(ports, 8472) != want {
			t.Errorf("%v: got %v", vars, ports)
		}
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
