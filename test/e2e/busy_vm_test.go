//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/test/labtest"
)

// busyHost gives a guest what a server's installer does. NetworkManager takes its address over from the next boot.
const busyHost = hostInstall + `network-manager irqbalance tuned systemd-resolved
systemctl disable --quiet systemd-networkd.service systemd-networkd.socket
umask 077
cat >/etc/NetworkManager/system-connections/eth0.nmconnection <<END
[connection]
id=eth0
type=ethernet
interface-name=eth0
[ipv4]
method=manual
address1=%s/24,%s
dns=%[2]s
END
tuned-adm profile throughput-performance
dd if=/dev/zero of=/swapfile bs=1M count=64 status=none && mkswap -q /swapfile && echo '/swapfile none swap sw 0 0' >>/etc/fstab`

// The control plane is a container: an emulated API server answers more slowly than Multus waits.
func TestABusyHostInGuest(t *testing.T) {
	c := labtest.Fresh(t, "cp1", guestNode)
	c.SSH(t, guestNode, fmt.Sprintf(busyHost, labtest.Address(t, guestNode), lab.Gateway))
	c.Reboot(t, guestNode)
	const services = "systemctl is-active NetworkManager irqbalance tuned systemd-resolved"
	c.SSH(t, guestNode, "systemctl is-system-running --wait; grep -q swapfile /proc/swaps && grep -q 127.0.0.53 /etc/resolv.conf && ! command -v apparmor_parser")

	c.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cores": 1})
	c.MustPlaybook(t, "cluster.yml")
	networkCheck(t, c, "default", guestNode, guestNode)
	networkCheckLookup(t, c, "default", "client-"+guestNode, "w4.", labtest.Address(t, "w4"))
	labtest.Result{Output: c.SSH(t, guestNode, services+` | xargs; nmcli -t -f DEVICE,STATE device; tuned-adm active; cat /proc/cmdline
		echo swaps=$(wc -l </proc/swaps) inotify=$(cat /proc/sys/fs/inotify/max_user_instances)`)}.RequireText(t,
		"active active active active", "eth0:connected", "cni0:unmanaged", "flannel.1:unmanaged", "throughput-performance", "nohz_full=", "swaps=1 inotify=8192")
	if profile := c.Exec(t, "default", "client-"+guestNode, "cat /proc/1/attr/current"); !strings.Contains(profile, "(enforce)") {
		t.Errorf("a pod has the AppArmor profile %s", profile)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func TestSystemdBootInGuest(t *testing.T) {
	const node = lab.UEFIGuestName
	c := labtest.Fresh(t, "cp1", node)
	c.SSH(t, node, "bootctl status | grep 'Product: systemd-boot'")
	c.SetHostVars(node, labtest.Vars{"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cpus": "6-7"})
	const args = "isolcpus=managed_irq,6-7 nohz_full=6-7 rcu_nocbs=6-7 irqaffinity=0-5 systemd.cpu_affinity=0-5"
	clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "systemd-boot", args)
	// As docs/kernel-arguments.md says.
	c.SSH(t, node, `sed -i '$s/$/ `+args+`/' /etc/kernel/cmdline && kernel-install add "$(uname -r)" "/boot/vmlinuz-$(uname -r)" "/boot/initrd.img-$(uname -r)"`)
	c.Reboot(t, node)
	c.MustPlaybook(t, "cluster.yml")
	labtest.Result{Output: c.SSH(t, node, "cat /proc/cmdline")}.RequireText(t, "root=/dev/vda1", "nohz_full=6-7")
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, node))
	clusterCheckWorkload(t, c, "default", node)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}
