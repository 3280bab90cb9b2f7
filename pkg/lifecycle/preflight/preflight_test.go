package preflight

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/lifecycle/facts"
)

func TestSwapSELinuxAndCgroupV1AreReportedTogether(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/proc/swaps": "Filename Type\n/swap.img file", "/sys/fs/selinux/enforce": "1"})
	s := settings.Defaults()
	s.KubeVersion = "1.35.0"
	got := checkKernel(h, s)
	for _, want := range []string{"3 problems", "/swap.img", "SELinux", "kubelet_fail_cgroup_v1"} {
		if !strings.Contains(got.Error(), want) {
			t.Errorf("no %q in %v", want, got)
		}
	}
	s.KubeletFailSwapOn, s.KubeletFailCgroupV1 = false, false
	if got := checkKernel(h, s); len(got) != 1 {
		t.Errorf("with both allowed: %v", got)
	}
}

func TestFirewalldsClosedPortsAreNamed(t *testing.T) {
	h := hosttest.New(t, nil)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if slices.Contains(c.Argv, "--query-port=8472/udp") {
			return "no", errors.New("exit status 1")
		}
		return "ActiveState=active", nil
	}
	if got := checkFirewall(h, settings.Defaults()); len(got) != 1 || got[0].Fix != "run firewall-cmd --permanent --add-port=8472/udp; firewall-cmd --reload" {
		t.Errorf("got %v", got)
	}
}

func TestAHostIsCheckedForAnImpliedNetworkAndForTheDefaultOne(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/os-release": "ID=debian\n", "/run/systemd/system/unit": ""})
	h.Exec = func(context.Context, host.Command) (string, error) { return "", nil }
	f := checkEitherNetwork(h, settingstest.Host(t, map[string]any{"calico_mtu": 1400}), facts.Gather(h))
	for want, got := range map[string]string{"needs nft_queue": f.KeptNetworkProblems.Error(), "needs ip_set": f.Problems.Error()} {
		if !strings.Contains(got, want) || strings.Contains(got, "nft_queue") == strings.Contains(got, "ip_set") {
			t.Errorf("want only %q in %s", want, got)
		}
	}
}
