package kubelet

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

func TestHardeningReachesKubeletsConfig(t *testing.T) {
	in := settingstest.Input(t, map[string]any{"kubelet_seccomp_default": true, "kubelet_protect_kernel_defaults": true, "kubelet_static_pod_path": "",
		"kubelet_rotate_server_certificates": true, "tls_min_version": "VersionTLS13",
		"kubeadm_patches": []any{map[string]any{"target": "kubeletconfiguration", "patch": map[string]any{"maxPods": 7}}}})
	in.Hosts["w1"], in.Groups["kube_node"] = in.Hosts[settingstest.Name], []string{"w1"}
	loaded, problems := settings.Load(in)
	if problems != nil {
		t.Fatal(problems)
	}
	// A control plane cannot do without its static pods.
	for name, want := range map[string]string{"w1": `true true true VersionTLS13 7 ""`, settingstest.Name: "true true true VersionTLS13 7 <nil>"} {
		c := Config(loaded.Hosts[name], Node{})
		got := fmt.Sprintf("%v %v %v %v %v %#v", c["seccompDefault"], c["protectKernelDefaults"], c["serverTLSBootstrap"], c["tlsMinVersion"], c["maxPods"], c["staticPodPath"])
		if got != want || len(loaded.Hosts[name].Sysctls()) != 6 {
			t.Errorf("%s has %s, and the sysctls %v", name, got, loaded.Hosts[name].Sysctls())
		}
	}
}

func TestKubeletsFirewallAlwaysLetsItsOwnHostThrough(t *testing.T) {
	for given, want := range map[string]string{
		"":                           "any 10.233.64.0/18 192.0.2.1 192.0.2.2 link-local localhost",
		"198.51.100.0/24, multicast": "any 10.233.64.0/18 192.0.2.1 192.0.2.2 198.51.100.0/24 localhost multicast",
	} {
		h, s := hosttest.New(t, nil), settingstest.Host(t, map[string]any{"kubelet_systemd_hardening": true, "kubelet_secure_addresses": given})
		if _, err := Configure(h, s, Node{IPs: []string{"192.0.2.1"}, Peers: []string{"192.0.2.2"}}, true); err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(h.Text(unitFile)) {
			if _, value, _ := strings.Cut(line, "="); strings.HasPrefix(line, "IPAddress") {
				got = append(got, strings.TrimSpace(value))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q", given, got)
		}
	}
}
