package distro

import (
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

func TestTheInventorysSysctlsComeAndGo(t *testing.T) {
	const ports, filter = "/proc/sys/net/ipv4/ip_local_port_range", "/proc/sys/net/ipv4/conf/eth0.7/rp_filter"
	h := hosttest.New(t, map[string]string{ports: "32768\t60999\n", filter: "2\n"})
	with := func(ignoreUnknown bool, pairs ...string) settings.Host {
		list := []any{}
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			list = append(list, map[string]any{"name": name, "value": value})
		}
		return settingstest.Host(t, map[string]any{"additional_sysctl": list, "sysctl_ignore_unknown_keys": ignoreUnknown})
	}
	for _, step := range []struct {
		s    settings.Host
		want string
	}{
		{with(true, "net.ipv4.ip_local_port_range=32768 60999", "net.ipv4.conf.eth0/7.rp_filter=0", "vm.none=1"),
			"32768\t60999|0|# Written by Pinion.\nnet.ipv4.ip_local_port_range = 32768 60999\nnet.ipv4.conf.eth0/7.rp_filter = 0"},
		{with(false, "net/ipv4/ip_local_port_range=1024 2048"), "1024 2048|2|# Written by Pinion.\nnet/ipv4/ip_local_port_range = 1024 2048"},
		{with(false), "32768\t60999|2|"},
	} {
		err := SetSysctls(h, step.s)
		if got := h.Text(ports) + "|" + h.Text(filter) + "|" + h.Text(ownSysctlFile); err != nil || got != step.want || CheckSysctls(h, step.s) != nil {
			t.Errorf("got %q (%v), want %q", got, err, step.want)
		}
		if again := hosttest.Again(h, false); SetSysctls(again, step.s) != nil || again.Log.Changed() {
			t.Errorf("a rerun makes %v", again.Log.Entries())
		}
	}
	if problems := CheckSysctls(h, with(false, "vm.none=1", "net.netfilter.nf_conntrack_max=9")); len(problems) != 1 || !strings.Contains(problems.Error(), "vm.none") {
		t.Errorf("got %v", problems)
	}
}
