package distro

import (
	"maps"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/host/hosttest"
)

func TestAResetTurnsForwardingOffUnlessSomethingElseNeedsIt(t *testing.T) {
	const redirects = "/proc/sys/net/ipv4/conf/all/accept_redirects"
	for name, c := range map[string]struct {
		since map[string]string
		want  string
	}{
		"nothing":           {map[string]string{"/sys/class/net/eth0/mtu": "", "/etc/sysctl.conf": "#net.ipv4.ip_forward=1"}, "0 1"},
		"a bridge":          {map[string]string{"/sys/class/net/virbr0/bridge/stp_state": ""}, "1 0"},
		"a file of its own": {map[string]string{"/etc/sysctl.d/50-router.conf": "net.ipv4.ip_forward = 1"}, "1 0"},
	} {
		files := map[string]string{sysctlPath(forwarding): "0\n", redirects: "1\n"}
		maps.Copy(files, c.since)
		h := hosttest.New(t, files)
		values := func() string { return h.Text(sysctlPath(forwarding)) + " " + h.Text(redirects) }
		if dry := h.DryRun(); PrepareKernel(dry, settings.Host{}) != nil || values() != "0 1" || h.Owners() != nil {
			t.Errorf("%s: check mode left %s, and the ledgers %q", name, values(), h.Owners())
		}
		for range 2 {
			if err := PrepareKernel(h, settings.Host{}); err != nil || values() != "1 0" {
				t.Fatalf("%s: got %s, %v", name, values(), err)
			}
		}
		if err := LeaveSysctlsInUse(h); err != nil {
			t.Fatal(err)
		}
		if _, err := h.As(sysctlOwner).Undo(); err != nil || values() != c.want || h.Exists(sysctlPath((settings.Families{}).NeededSysctls()[1])) {
			t.Errorf("%s: got %s, %v; want %s", name, values(), err, c.want)
		}
	}
}

func TestTheLimitOfInotifyInstancesOnlyRises(t *testing.T) {
	const limit = "/proc/sys/fs/inotify/max_user_instances"
	own := settings.Host{Kernel: settings.Kernel{AdditionalSysctl: []settings.Sysctl{{Name: "fs.inotify.max_user_instances", Value: "512"}}}}
	for _, c := range []struct {
		s          settings.Host
		have, want string
	}{{settings.Host{}, "128", "8192"}, {settings.Host{}, "65536", "65536"}, {own, "512", "512"}} {
		h := hosttest.New(t, map[string]string{limit: c.have})
		for range 2 {
			if err := PrepareKernel(h, c.s); err != nil || h.Text(limit) != c.want || strings.Contains(h.Text(sysctlFile), "inotify") != (c.have != c.want) {
				t.Errorf("from %s: got %s, %v, and at boot:\n%s", c.have, h.Text(limit), err, h.Text(sysctlFile))
			}
		}
	}
}
