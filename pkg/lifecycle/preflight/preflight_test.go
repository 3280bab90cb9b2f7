package preflight

import (
	"context"
	"maps"
	"strings"
	"testing"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/lifecycle/facts"
)

func TestWhatAHostLacksIsRefusedBeforeItChanges(t *testing.T) {
	sound := map[string]string{"/etc/os-release": "ID=debian\nVERSION_ID=13\n", "/etc/resolv.conf": "nameserver 192.0.2.1", "/etc/ssl/certs/ca-certificates.crt": ""}
	problems := func(files map[string]string) string {
		all := maps.Clone(sound)
		maps.Copy(all, files)
		maps.DeleteFunc(all, func(_, text string) bool { return text == "gone" })
		h := hosttest.New(t, all)
		h.Exec = func(context.Context, host.Command) (string, error) { return "ActiveState=active", nil }
		f := facts.Gather(h)
		f.Arch, f.Built = "amd64", true
		return checkBuild(h, settingstest.Host(t, map[string]any{"ip": "127.0.0.1", "enable_network_policy": false, "flannel_backend_type": "host-gw"}), f, "containerd").Error()
	}
	usual := problems(nil)
	for want, files := range map[string]map[string]string{
		"debian 10 is too old":       {"/etc/os-release": "ID=debian\nVERSION_ID=10\n"},
		"ca-certificates":            {"/etc/ssl/certs/ca-certificates.crt": "gone"},
		"CoreDNS would not run":      {"/etc/resolv.conf": "search example.org"},
		"older than 0.9":             {"/etc/firewalld/firewalld.conf": ""},
		"needs 2 CPUs":               {"/sys/devices/system/cpu/online": "0"},
		"needs 1700 MiB":             {"/proc/meminfo": "MemTotal:  1048576 kB"},
		"lacks br_netfilter":         {"/proc/sys/kernel/osrelease": "6.1", "/lib/modules/6.1/modules.dep": "kernel/fs/overlayfs/overlay.ko:"},
		"knows no containers":        {"/sys/fs/selinux/enforce": "1", "/etc/selinux/config": ""},
		"memory has too little room": {"/proc/swaps": "Filename\n/swap.img", "/proc/meminfo": "MemAvailable: 4096 kB\nSwapTotal: 9216 kB\nSwapFree: 1024 kB"},
	} {
		if got := problems(files); !strings.Contains(got, want) || strings.Contains(usual, want) {
			t.Errorf("want %q in %s", want, got)
		}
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
