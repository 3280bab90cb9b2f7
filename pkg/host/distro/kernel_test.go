package distro

import (
	"maps"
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
		if dry := h.DryRun(); PrepareKernel(dry, settings.Families{}) != nil || values() != "0 1" || h.Owners() != nil {
			t.Errorf("%s: check mode left %s, and the ledgers %q", name, values(), h.Owners())
		}
		for range 2 {
			if err := PrepareKernel(h, settings.Families{}); err != nil || values() != "1 0" {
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
