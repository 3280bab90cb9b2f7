package kubelet

import (
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host/hosttest"
)

var testNode = Node{IPs: []string{"192.0.2.1"}, Engine: names.CRIO, Endpoint: "unix:///run/crio/crio.sock", ResolvConf: "/etc/resolv.conf",
	EngineUnits: []string{"containerd.service", "crio.service", "cri-dockerd.service"}}

func TestWhatIsConfiguredIsFound(t *testing.T) {
	h, s := hosttest.New(t, nil), settings.Defaults()
	s.Name, s.SystemMemoryReserved = "w1", "1Gi"
	s.KubeletConfigExtraArgs = map[string]any{"maxOpenFiles": float64(2000000), "systemReserved": map[string]any{"pid": "9"}}
	if _, err := Configure(h, s, testNode, true); err != nil {
		t.Fatal(err)
	}
	if _, err := Overlay(h, "pools", map[string]any{"systemReserved": map[string]any{"cpu": "2"}}); err != nil {
		t.Fatal(err)
	}
	live := Find(h)
	reserved, _ := live.Config["systemReserved"].(map[string]any)
	if endpoint, _ := live.Setting("container-runtime-endpoint", "containerRuntimeEndpoint"); endpoint != testNode.Endpoint ||
		live.Flags["hostname-override"] != "w1" || live.Config["maxOpenFiles"] != 2000000 || len(reserved) != 3 {
		t.Errorf("found %+v", live)
	}
	if !h.Exists(names.StateDir + "/" + restartOwed + ".json") {
		t.Error("no restart is owed")
	}
}

func TestAFlagStaysTextInTheUnit(t *testing.T) {
	h, s := hosttest.New(t, nil), settings.Defaults()
	s.KubeletCustomFlags = []string{"--x=%h $(id) \"a\"\nExecStartPre=/bin/evil"}
	if _, err := Configure(h, s, testNode, true); err != nil {
		t.Fatal(err)
	}
	if unit := h.Text(unitFile); !strings.Contains(unit, `"--x=%%h $$(id) \"a\"\nExecStartPre=/bin/evil"`) {
		t.Errorf("the unit is:\n%s", unit)
	}
}

func TestAChangeOfCPUPolicyWaitsForADrain(t *testing.T) {
	h, s := hosttest.New(t, nil), settings.Defaults()
	if _, err := Configure(h, s, testNode, true); err != nil {
		t.Fatal(err)
	}
	s.KubeletCPUManagerPolicy = "static"
	joined := hosttest.Again(h, false)
	if pending, err := Configure(joined, s, testNode, false); len(pending) != 1 || joined.Log.Changed() {
		t.Errorf("pending %v, changes %v, error %v", pending, joined.Log.Entries(), err)
	}
}

func TestOverlayEditsKubespraysLiveFile(t *testing.T) {
	const live, original = "/etc/kubernetes/kubelet-config.yaml", "maxPods: 110"
	h := hosttest.New(t, map[string]string{names.KubeletKubeconfig: "", live: original, kubeadmConfig: original,
		"/etc/kubernetes/kubelet.env": "KUBELET_ARGS=\"--v=2 \\\n--config=" + live + " \\\n \"\n"})
	if _, err := Overlay(h, "pools", map[string]any{"maxPods": 9}); err != nil || h.Text(live) != "maxPods: 9" || h.Text(kubeadmConfig) != original {
		t.Errorf("the live file is %q and kubeadm's %q (%v)", h.Text(live), h.Text(kubeadmConfig), err)
	}
	if _, err := Overlay(h, "pools", nil); err != nil || h.Text(live) != original {
		t.Errorf("the live file is %q (%v)", h.Text(live), err)
	}
}
