//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/test/labtest"
)

// A container node has the host's clock and may not set it, so chrony only follows its server here.
// Its /dev/kmsg leads to /dev/null, which ProtectKernelLogs would take away.
func TestAClockIsKeptByNTP(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w4")
	c.RemoveHost("w4")
	c.SetGroup("kube_node", "cp1")
	for _, node := range c.Nodes() {
		c.WriteFile(t, node, "/etc/systemd/system/chrony.service.d/lab.conf", "[Unit]\nConditionCapability=\n[Service]\nProtectKernelLogs=no\nExecStart=\nExecStart=!/usr/sbin/chronyd -x\n")
	}
	c.SSH(t, "w4", `apt-get update -qq && apt-get install -qq -y --no-install-recommends chrony >/dev/null 2>&1 &&
		printf 'local stratum 8\nallow\n' >/etc/chrony/chrony.conf && systemctl restart chrony`)
	c.SetVars("all", labtest.Vars{"ntp_enabled": true, "ntp_manage_config": true, "ntp_servers": []string{labtest.Address(t, "w4") + " iburst"}, "kube_network_plugin_multus": false})
	c.MustPlaybook(t, "cluster.yml")
	labtest.Eventually(t, time.Minute, "chrony to follow the server", func() error {
		if got := c.SSH(t, "cp1", "chronyc -n sources"); !strings.Contains(got, "^* "+labtest.Address(t, "w4")) {
			return fmt.Errorf("it has:\n%s", got)
		}
		return nil
	})
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.SSH(t, "cp1", "apt-get install -qq -y --no-install-recommends linuxptp >/dev/null 2>&1 && systemctl enable --quiet ptp4l@eth0")
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "ntp_enabled", "ptp4l keeps this host")
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, "cp1", "grep -rs Pinion /etc/chrony; pidof chronyd; true"); left != "" {
		t.Errorf("the reset left %s", left)
	}
}
