//go:build vm

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/pkg/network/attachment"
	"pinion/test/labtest"
)

type sriovGuest struct {
	*isolationGuest
	n *pinningNode
	// barePorts is what ports said before Pinion.
	barePorts string
}

func newSRIOVGuest(t *testing.T) *sriovGuest {
	// The extra changes the guest's hardware, for as long as the lab is up.
	if labtest.Down(t); os.Getenv("PINION_LAB_KEEP") == "" {
		t.Cleanup(func() { labtest.Down(t) })
	}
	g := &sriovGuest{isolationGuest: &isolationGuest{Cluster: labtest.FreshWith(t, []string{parts.ExtraSRIOV}, "cp1", guestNode)}}
	g.awaitPorts(t)
	g.bootID, g.originalCmdline, g.originalGRUB, g.barePorts = g.currentBootID(t), g.cmdline(t), g.grubFiles(t), g.ports(t)
	return g
}

func (g *sriovGuest) awaitPorts(t *testing.T) {
	g.SSH(t, guestNode, "until [ -e /sys/class/net/pf0 -a -e /sys/class/net/pf1 ]; do sleep 1; done")
}

// ports asks the kernel, and nothing of Pinion's, for each port's state and its VFs' drivers.
func (g *sriovGuest) ports(t *testing.T) string {
	return g.SSH(t, guestNode, `for port in pf0 pf1; do cd /sys/class/net/$port; echo $port up=$(($(cat flags) & 1)) mtu=$(cat mtu) \
  $(for vf in device/virtfn*/driver; do [ ! -e $vf ] || basename $(readlink $vf); done); done | paste -sd';'`)
}

// setPools gives pf0 kernel VFs, and pf1 two of each kind.
func (g *sriovGuest) setPools(onPF0 int) {
	g.SetHostVars(guestNode, labtest.Vars{"sriov_pools": []labtest.Vars{
		{"name": "oam", "interfaces": []string{"pf0"}, "vfs": onPF0},
		{"name": "fronthaul", "interfaces": []string{"pf1"}, "vfs": 4, "range": "0-1", "driver": "vfio-pci"},
		{"name": "probe", "interfaces": []string{"pf1"}, "vfs": 4, "range": "2-3", "mtu": 2000},
	}})
}

func (g *sriovGuest) wantPorts(t *testing.T, onPF0 int) {
	t.Helper()
	g.wantEqual(t, "the ports", g.ports(t), "pf0 up=1 mtu=1500"+strings.Repeat(" igbvf", onPF0)+";pf1 up=1 mtu=2000 vfio-pci vfio-pci igbvf igbvf")
}

// TestVFsInGuest needs no device plugin.
func TestVFsInGuest(t *testing.T) {
	g := newSRIOVGuest(t)
	g.SetHostVars(guestNode, labtest.Vars{"sriov_device_plugin_enabled": false})
	g.MustPlaybook(t, "sriov-ports.yml").RequireText(t, "pf1", "8086:10c9", "0 of 7", "interfaces: ['pf0'], vfs: 4}", "No port has SR-IOV.")
	g.SetHostVars(guestNode, labtest.Vars{"sriov_pools": []labtest.Vars{{"name": "a", "interfaces": []string{"pf0", "pf9", "eth0"}, "vfs": 8}}})
	g.Playbook(t, "cluster.yml").RequireText(t, "a: asks for 8 VFs, and pf0 can have 7", "the host has no port pf9", "eth0 has no SR-IOV")
	g.wantEqual(t, "the ports", g.ports(t), g.barePorts)

	// Debian's kernel turns the IOMMU on by itself, and others do not.
	g.RebootWithKernelArgs(t, guestFastBoot+" intel_iommu=off")
	g.bootID = g.currentBootID(t)
	g.awaitPorts(t)
	// In the next boot, udev is late to name the ports.
	g.WriteFile(t, guestNode, "/etc/udev/rules.d/10-slow.rules", `SUBSYSTEM=="net", ACTION=="add", DRIVERS=="igb", PROGRAM=="/bin/sleep 20"`+"\n")
	g.setPools(2)
	g.play(t, 1)
	g.wantEqual(t, "the ports that the boot switched on",
		g.SSH(t, guestNode, `journalctl --boot --unit=pinion-sriov --output=cat | sed -n 's/.* dev \(.*\) up$/\1/p' | sort | xargs`), "pf0 pf1")
	g.wantEqual(t, "the command line", g.addedArgs(t), "intel_iommu=on iommu=pt")
	g.wantPorts(t, 2)
	g.wantEqual(t, "the interfaces that are kept from NetworkManager",
		g.SSH(t, guestNode, "for link in /sys/class/net/*; do udevadm info $link; done | grep -c NM_UNMANAGED=1"), "4")
	g.wantEqual(t, "the order of the boot", g.SSH(t, guestNode, `[ $(systemctl show --value -p ExecMainExitTimestampMonotonic pinion-sriov) -gt 0 ] &&
		systemctl show --value -p After kubelet | grep -o pinion-sriov.service`), "pinion-sriov.service")
	g.play(t, 0).RequireUnchanged(t)

	const vf = "$(ls /sys/class/net/pf0/device/virtfn1/net)"
	g.SSH(t, guestNode, "ip address add 192.0.2.7/24 dev "+vf+"; ip link set "+vf+" up")
	g.setPools(3)
	g.Playbook(t, "cluster.yml").RequireText(t, "this change would cut off VF 1 of pf0", "has the address 192.0.2.7")
	g.wantPorts(t, 2)
	g.SSH(t, guestNode, "ip address del 192.0.2.7/24 dev "+vf)

	g.SetHostVars(guestNode, labtest.Vars{"sriov_pools": nil})
	g.play(t, 0)
	g.wantBare(t)
}

func (g *sriovGuest) wantBare(t *testing.T) {
	g.wantEqual(t, "the ports", g.ports(t), g.barePorts)
	g.wantEqual(t, "GRUB's files", g.grubFiles(t), g.originalGRUB)
	g.wantEqual(t, "what is left", g.SSH(t, guestNode, "find /etc /usr/local /opt /var/lib/pinion -name '*sriov*' ! -path '*/cache/*' 2>/dev/null; true"), "")
}

// TestSRIOVInGuest runs upstream's device plugin and sriov-cni. pf1 is on NUMA node 1, which has the CPUs 4-7.
func TestSRIOVInGuest(t *testing.T) {
	needsImage(t, catalog.SRIOVPlugin)
	g := newSRIOVGuest(t)
	addresses := func(subnet string) labtest.Vars { return labtest.Vars{"type": "host-local", "range": subnet} }
	g.SetVars("all", labtest.Vars{"multus_networks": []labtest.Vars{
		{"name": "oam", "type": "sriov", "pool": "oam", "vlan": 100, "ipam": addresses("192.0.2.0/24")},
		{"name": "fh", "type": "sriov", "pool": "fronthaul", "trust": true, "spoofchk": false},
		{"name": "probe", "type": "sriov", "pool": "probe", "ipam": addresses("198.51.100.0/24")},
	}})
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cpus": "2-3,6-7", "cpu_isolation_hugepages": map[string]any{"2M": 256},
		"cpu_pinning_local_memory": true, "kubelet_topology_manager_policy": "single-numa-node"})
	g.setPools(2)
	g.play(t, 1)
	g.wantOffered(t, "oam=2 fronthaul=2 probe=2")
	g.n = newPinningNode(t, g.Cluster, guestNode)
	t.Run("two pods meet on a VLAN", g.kernelVFs)
	t.Run("a killed change of count evicts only that port's pods", g.changeCount)
	t.Run("doctor names each fault", g.faults)
	t.Run("testpmd counts another pod's packets in agent mode", func(t *testing.T) { g.testpmd(t, "agent") })
	t.Run("a Deployment is back after a reboot", g.reboot)
	t.Run("testpmd in kubelet mode", g.kubeletMode)
	t.Run("a reset puts the ports back", g.reset)
}

// reset has testpmd still on its VF.
func (g *sriovGuest) reset(t *testing.T) {
	g.MustPlaybook(t, "reset.yml", "--limit="+guestNode, "--extra-vars=reset_confirmation=yes")
	g.wantBare(t)
	g.Kubectl(t, "delete", "node", guestNode, "--ignore-not-found")
	g.n.kubectl(t, "delete", "deployments,pods", "--all", "--force")
}

func (g *sriovGuest) wantOffered(t *testing.T, want string) {
	t.Helper()
	g.wantEqual(t, "on offer", g.Kubectl(t, "get", "node", guestNode, "--output=go-template={{with .status.allocatable}}"+
		`oam={{index . "pinion.io/oam"}} fronthaul={{index . "pinion.io/fronthaul"}} probe={{index . "pinion.io/probe"}}{{end}}`), want)
}

// withVF returns a pod or a workload on the network whose pool has the same name.
func (g *sriovGuest) withVF(kind, name, network string) pinningObject {
	spec := g.n.spec(g.n.container("c", "pinion.io/"+network, "1"))
	object := pinningPod(name, spec)
	pod := object
	if kind != "Pod" {
		object = pinningWorkload(kind, name, spec)
		pod = object["spec"].(pinningObject)["template"].(pinningObject)
	}
	pod["metadata"].(pinningObject)["annotations"] = pinningObject{attachment.NetworksKey: "default/" + network}
	return object
}

func secondAttachment(t *testing.T, pod corev1.Pod) attachment.Status {
	var statuses []attachment.Status
	if err := json.Unmarshal([]byte(pod.Annotations[attachment.StatusKey]), &statuses); err != nil || len(statuses) != 2 {
		t.Fatalf("%s has %v: %v", pod.Name, statuses, err)
	}
	return statuses[1]
}

func (g *sriovGuest) wantStatus(t *testing.T, texts ...string) {
	t.Helper()
	var page string
	labtest.Eventually(t, guestPatience, "the node's page", func() error {
		page = g.Run(t, labtest.Binary(t, "pinion"), "status", guestNode).Output
		for _, text := range texts {
			if !regexp.MustCompile(text).MatchString(page) {
				time.Sleep(3 * time.Second)
				return fmt.Errorf("it lacks %q:\n%s", text, page)
			}
		}
		return nil
	})
	t.Log(page)
}

func (g *sriovGuest) kernelVFs(t *testing.T) {
	n := g.n
	n.apply(t, g.withVF("Deployment", "a", "oam"), g.withVF("Deployment", "b", "oam"))
	a, b := n.readyPod(t, "a", nil), n.readyPod(t, "b", nil)
	const onVLAN = "ip link show pf0 | grep -c 'vlan 100'; ls /sys/class/net/pf0/device/virtfn*/net | grep -c ^eth; true"
	g.wantEqual(t, "VFs on the VLAN, and on the host", g.SSH(t, guestNode, onVLAN), "2\n0")
	labtest.Eventually(t, time.Minute, "an answer through the VFs", func() error {
		out, err := g.TryKubectl("--namespace="+n.namespace, "exec", a.Name, "--", "ping", "-c3", "-W5", "-I", "net1", secondAttachment(t, b).IPs[0])
		t.Log(out)
		return err
	})
	g.wantStatus(t, `port pf0: 2 VFs, 2 held\nNUMA node 1`, `pinion.io/oam +igbvf +`+n.namespace+"/a-", `pf1 +1 +0-1 +pinion.io/fronthaul +vfio-pci +-`)
	n.kubectl(t, "delete", "deployments", "a", "b", "--cascade=foreground")
	g.wantEqual(t, "VFs on the VLAN, and on the host", g.SSH(t, guestNode, onVLAN), "0\n2")
}

var received = regexp.MustCompile(`RX-packets: (\d+)`)

func (g *sriovGuest) testpmd(t *testing.T, mode string) {
	example, err := os.ReadFile(filepath.Join(labtest.Root(t), "examples", "dpdk-"+mode+"-mode.yaml"))
	labtest.Must(t, err)
	// The test's namespace is not the network's.
	g.Apply(t, strings.NewReplacer("registry.example.com/dpdk:24.11", lab.RegistryHost+"/"+parts.DPDKImage, "networks: fh", "networks: default/fh").Replace(string(example)), "--namespace="+g.n.namespace)
	g.n.apply(t, g.withVF("Deployment", "sender", "probe"))
	g.wantPackets(t)
}

// wantPackets has a pod send frames to testpmd's VF, whose count must rise by that many.
func (g *sriovGuest) wantPackets(t *testing.T) {
	n := g.n
	pod, sender := n.readyPod(t, "testpmd", nil), n.readyPod(t, "sender", nil)
	count := func(least int) (packets int) {
		labtest.Eventually(t, guestPatience, fmt.Sprint("testpmd to count ", least, " packets"), func() error {
			log, err := g.TryKubectl("--namespace="+n.namespace, "logs", pod.Name)
			if counts := received.FindAllStringSubmatch(log, -1); counts != nil {
				if _, err = fmt.Sscan(counts[len(counts)-1][1], &packets); packets >= least {
					return err
				}
			}
			time.Sleep(2 * time.Second)
			return errors.Join(err, errors.New(log[max(0, len(log)-1500):]))
		})
		return packets
	}
	before := count(0)
	g.Exec(t, n.namespace, sender.Name, "arping -c 20 -w 25 -I net1 198.51.100.200; true")
	t.Logf("testpmd has counted %d packets, and had %d", count(before+20), before)
	labtest.Result{Output: n.kubectl(t, "logs", pod.Name)}.RequireText(t, "Cpus_allowed_list: 6-7", "Mems_allowed_list: 1", "socket 1")
	g.wantEqual(t, "the NUMA nodes of its hugepages", g.SSH(t, guestNode, `grep huge /proc/$(pgrep -o dpdk-testpmd)/numa_maps | grep -o ' N[0-9]=' | sort -u | xargs`), "N1=")
}

func (g *sriovGuest) changeCount(t *testing.T) {
	n := g.n
	n.apply(t, g.withVF("Deployment", "sender", "probe"), g.withVF("Deployment", "moves", "oam"), g.withVF("DaemonSet", "daemon", "oam"), pinningWorkload("Deployment", "plain", n.spec(n.container("c"))))
	moves, _ := n.readyPod(t, "moves", nil), n.readyPod(t, "daemon", nil)
	others := func() (text string) {
		for _, app := range []string{"sender", "plain"} {
			text += n.readyPod(t, app, nil).Status.ContainerStatuses[0].ContainerID + " "
		}
		return text
	}
	before := others()
	g.setPools(3)
	run := g.StartPlaybook(t, "cluster.yml")
	run.WaitForOutput(t, "Make the changes that needed the drain")
	g.SSH(t, guestNode, `until [ $(cat /sys/class/net/pf0/device/sriov_numvfs) != 2 ]; do sleep 0.1; done; pkill -KILL -f 'pinion-nod[e].* node_setup'; true`)
	run.Kill(t)
	t.Log("after the kill: ", g.ports(t))

	g.play(t, 0)
	g.wantPorts(t, 3)
	g.wantOffered(t, "oam=3 fronthaul=2 probe=2")
	g.wantEqual(t, "the other pods' containers", others(), before)
	n.readyPod(t, "moves", func(pod corev1.Pod) bool { return pod.UID != moves.UID })
	g.wantStatus(t, "port pf0: 3 VFs, 2 held")
	g.Exec(t, n.namespace, n.readyPod(t, "daemon", nil).Name, "ip link show net1")
	n.kubectl(t, "delete", "deployment/moves", "deployment/plain", "daemonset/daemon", "--cascade=foreground")
	g.play(t, 0).RequireUnchanged(t)
}

func (g *sriovGuest) faults(t *testing.T) {
	n := g.n
	forgets, split := g.withVF("Pod", "forgets", "oam"), g.withVF("Pod", "split", "probe")
	forgets["spec"] = n.spec(n.container("c"))
	split["spec"] = n.spec(n.container("c", "pinion.io/probe", "1"), n.pinned("far"))
	n.apply(t, forgets, split)
	n.log(t, "split", "far", 1)
	g.SSH(t, guestNode, `cd /sys/class/net/pf0/device; echo 0 >sriov_numvfs; echo 2 >sriov_numvfs; basename $(readlink virtfn1) >virtfn1/driver/unbind; ip link set pf0 down`)
	wants := []string{"device-not-requested", "/forgets", "pinion.io/oam: 1", "vfs-lost", "pf0 has lost VF 2", "vf-driver", "VF 1 of pinion.io/oam has no driver", "port-down", "numa-split", "pinion.io/probe on 1"}
	var said string
	labtest.Eventually(t, guestPatience, "doctor's findings", func() error {
		said = g.Run(t, labtest.Binary(t, "pinion"), "doctor").Output
		for _, want := range wants {
			if !strings.Contains(strings.Join(strings.Fields(said), " "), want) {
				time.Sleep(3 * time.Second)
				return fmt.Errorf("%q is not in:\n%s", want, said)
			}
		}
		return nil
	})
	t.Log(said)
	n.kubectl(t, "delete", "pods", "forgets", "split")
}

// reboot also mends what faults has broken.
func (g *sriovGuest) reboot(t *testing.T) {
	before := g.n.readyPod(t, "testpmd", nil).Status.ContainerStatuses[0].ContainerID
	sender := g.n.readyPod(t, "sender", nil).Status.ContainerStatuses[0].ContainerID
	g.Reboot(t, guestNode)
	g.waitForKubelet(t)
	g.wantPorts(t, 3)
	g.n.readyPod(t, "testpmd", func(pod corev1.Pod) bool { return pod.Status.ContainerStatuses[0].ContainerID != before })
	g.n.readyPod(t, "sender", func(pod corev1.Pod) bool { return pod.Status.ContainerStatuses[0].ContainerID != sender })
	g.wantPackets(t)
	t.Log(g.n.kubectl(t, "get", "pods"))
	g.wantOffered(t, "oam=3 fronthaul=2 probe=2")
}

func (g *sriovGuest) kubeletMode(t *testing.T) {
	g.n.kubectl(t, "delete", "deployments", "--all", "--cascade=foreground")
	g.SetHostVars(guestNode, labtest.Vars{"cpu_pinning_mode": "kubelet", "cpu_pinning_strict_numa": true, "cpu_pinning_local_memory": nil})
	g.play(t, 0)
	g.testpmd(t, "kubelet")
}
