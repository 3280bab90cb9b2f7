package kubelet

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/host/hosttest"
)

func TestAnotherInstallersKubeletKeepsItsOverlay(t *testing.T) {
	const file = "/etc/kubernetes/kubelet-config.yaml"
	h := hosttest.New(t, map[string]string{
		"/etc/kubernetes/kubelet.conf": "", "/etc/kubernetes/kubelet.env": `KUBELET_ARGS="--config=` + file + ` --v=2 --cloud-provider=external"`,
		file: "{maxPods: 110, clusterDomain: cluster.local, clusterDNS: [169.254.25.10], cgroupDriver: systemd, resolvConf: /etc/resolv.conf, systemReserved: {cpu: 500m}}",
	})
	if _, err := Overlay(h, "pools", map[string]any{"systemReserved": map[string]any{"cpu": "2500m"}}); err != nil {
		t.Fatal(err)
	}
	s, node := settings.Defaults(), Node{ResolvConf: "/etc/resolv.conf"}
	found, err := Compare(h, s, node)
	report := live.Gather(map[string]live.Differences{"w1": found}, nil, nil)
	if got := fmt.Sprint(report.Variables); err != nil ||
		got != "map[enable_nodelocaldns:true kubelet_custom_flags:[--cloud-provider=external] nodelocaldns_ip:169.254.25.10 system_cpu_reserved:500m]" {
		t.Errorf("it keeps %s (%v) of %q", got, err, report.Lines)
	}
	if err := Claim(h, s, node); err != nil {
		t.Fatal(err)
	}
	if moved := h.Text(overlayFile(dropInDir, "pools")); !strings.Contains(moved, "2500m") || strings.Contains(h.Text(file), "2500m") {
		t.Errorf("the drop-in has %q, and the former file %q", moved, h.Text(file))
	}
}
